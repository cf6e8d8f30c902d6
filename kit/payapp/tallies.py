"""Errors by direction, and what an item's page says under an answer."""

from typing import Any

from kit.excerpts import as_text
from kit.payapp.field_graders import all_six
from kit.payapp.money import grouped, parse_cents
from kit.payapp.sheet import NO_EXCEPTION
from kit.plugins.task import Remark, Tally


def shown_verdict(answer: Any) -> str | None:
    """The verdict that a user would see: the station's, or the arm's own where the station has none."""
    found = (answer.get("verdict") or answer.get("unchecked_verdict")) if isinstance(answer, dict) else None
    return found if isinstance(found, str) else None


def shown_amount(fields: dict[str, Any]) -> str:
    given = fields.get("supportable_to_date")
    return grouped(parse_cents(given)) if given else "not evaluated"


def _overstated(answer: Any, key: Any) -> int | None:
    if "supportable_to_date" not in answer:
        return None
    return parse_cents(answer["supportable_to_date"]) - parse_cents(key["supportable_to_date"])


def _beyond(sign: int, answer: Any, key: Any) -> int | None:
    difference = _overstated(answer, key)
    return None if difference is None else max(0, sign * difference)


def _cleared(answer: Any) -> bool | None:
    verdict = shown_verdict(answer)
    return None if verdict is None else verdict == NO_EXCEPTION


TALLIES = (
    Tally(
        "false_clearances",
        "Faulty packs cleared",
        among=lambda key: bool(key["exceptions"]),
        amount=lambda answer, key: _cleared(answer),
    ),
    Tally(
        "false_flags",
        "Clean packs flagged",
        among=lambda key: not key["exceptions"],
        amount=lambda answer, key: None if _cleared(answer) is None else not _cleared(answer),
    ),
    Tally("overstated", "Overstated", lambda key: True, lambda answer, key: _beyond(1, answer, key), cents=True),
    Tally(
        "understated",
        "Understated",
        lambda key: True,
        lambda answer, key: _beyond(-1, answer, key),
        cents=True,
    ),
    Tally(
        "silent_errors",
        "Wrong with nothing referred",
        among=lambda key: True,
        amount=lambda answer, key: not all_six(answer, key) and not answer["referred"],
    ),
    Tally(
        "referrals",
        "Packs with a note referred",
        among=lambda key: True,
        amount=lambda answer, key: any(entry["note"] for entry in answer["referred"]),
    ),
)


def differences(answer: dict[str, Any], key: dict[str, Any]) -> list[Remark]:
    lines = []
    for field, right in key.items():
        given = answer.get(field, right)
        if given == right:
            continue
        text = f"gave {as_text(given)}; the key has {as_text(right)}"
        if isinstance(given, list) and isinstance(right, list) and set(given) != set(right):
            extra, lacking = [id for id in given if id not in right], [id for id in right if id not in given]
            parts = (("wrongly includes", extra), ("leaves out", lacking))
            text = "; ".join(f"{verb} {as_text(ids)}" for verb, ids in parts if ids)
        lines.append(Remark(field, text))
    if absent := [field for field in key if field not in answer]:
        lines.append(Remark("Not given", ", ".join(absent)))
    return lines


def remarks(answer: Any) -> list[Remark]:
    """The notes behind an answer after the station, and the lines that it flags."""
    lines = [Remark("Note read", f"{event_summary(event)}: “{event['note']}”") for event in answer["events"]]
    lines += [Remark("Referred", str(entry["question"])) for entry in answer["referred"]]
    lines += [Remark("Flagged", flag_summary(flag)) for flag in answer.get("flags", ())]
    if answer["dropped"]:
        lines.append(Remark("Dropped", f"Not on this pack: {', '.join(answer['dropped'])}"))
    if "unchecked_verdict" in answer:
        own = answer["unchecked_verdict"]
        lines.append(Remark("Own verdict", f"{own}, without the three usable readings that the station needs"))
    return lines


def event_summary(event: dict[str, Any]) -> str:
    day = f"on {event['day']}" if event["day"] else "on no usable date"
    fate = "" if event["applied"] else ", after AS AT, so it does not count" if event["late"] else ", not applied"
    value = f", which leaves it at {event['value']}" if event.get("value") is not None else ""
    return f"{event['record']} {event['effect']} {day}{value}{fate}"


def flag_summary(flag: dict[str, Any]) -> str:
    place = f"Item {flag['item']}" if flag["item"] else "Summary"
    claimed, supported, difference = flag_figures(flag)
    return f"{place}, {flag['what']}: claimed {claimed}, supported {supported}, difference {difference}"


def is_in_percent(flag: dict[str, Any]) -> bool:
    """Whether its figures are percents, and not money."""
    return str(flag["what"]).endswith("percent")


def flag_figures(flag: dict[str, Any]) -> list[str]:
    unit = "%" if is_in_percent(flag) else ""
    return [grouped(parse_cents(flag[name])) + unit for name in ("claimed", "supported", "difference")]
