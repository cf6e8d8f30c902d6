"""An answer as the page shows it: plain records of words, so that the template computes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from kit import display
from kit.payapp.app.answers import Entry
from kit.payapp.checking import Check
from kit.payapp.field_graders import GRADERS
from kit.payapp.money import grouped, parse_cents
from kit.payapp.sheet import FIELDS, NO_EXCEPTION, READINGS
from kit.payapp.station import sheet_of
from kit.payapp.tallies import event_summary, flag_figures, shown_verdict
from kit.store.runs import REASON_MEANINGS

_FIELD_WORDS = dict(
    zip(FIELDS, ("schedule rows", "measurements", "tickets", "amount", "exceptions", "verdict"), strict=True)
)


class FlagRow(Struct, frozen=True):
    exception: str
    says: str


class LineRow(Struct, frozen=True):
    item: str
    description: str
    claimed: str
    supported: str
    difference: str
    flags: tuple[FlagRow, ...]


class NoteRow(Struct, frozen=True):
    text: str | None  # None for a referral that no note raised.
    events: tuple[str, ...]
    questions: tuple[str, ...]


class ArmRow(Struct, frozen=True):
    name: str
    arm: str
    source: str
    verdict: str
    amount: str
    referred: int
    wrong: str | None  # The fields that differ from the key. None with no key.


class Result(Struct, frozen=True, kw_only=True):
    check: Check
    shown: ArmRow
    clear: bool
    missing: str | None  # Why nothing was computed.
    lines: tuple[LineRow, ...]
    total: LineRow | None
    notes: tuple[NoteRow, ...]
    readings: dict[str, str]
    arms: tuple[ArmRow, ...]
    key: ArmRow | None


def result_of(shown: Entry, entries: Sequence[Entry], key: Any) -> Result:
    check, result = shown.check, shown.check.result
    lines, total = _lines(check) if "flags" in result else ((), None)
    return Result(
        check=check,
        shown=_arm_row(shown, key),
        clear=result.get("verdict") == NO_EXCEPTION,
        missing=_missing(check),
        lines=lines,
        total=total,
        notes=_notes(check),
        readings={_FIELD_WORDS[name]: ", ".join(result[name]) or "none" for name in READINGS if name in result},
        arms=tuple(_arm_row(entry, key) for entry in entries),
        key=ArmRow("key", "The key", "", key["verdict"], _amount(key), 0, None) if key else None,
    )


def wrong_fields(result: dict[str, Any], key: Any) -> list[str]:
    graders = (grader for grader in GRADERS if grader.name in FIELDS)
    return [_FIELD_WORDS[grader.name] for grader in graders if not grader.grade(result, key)]


def _amount(fields: dict[str, Any]) -> str:
    given = fields.get("supportable_to_date")
    return grouped(parse_cents(given)) if given else "not computed"


def _arm_row(entry: Entry, key: Any) -> ArmRow:
    result = entry.check.result
    wrong = None
    if key:
        wrong = display.listed(wrong_fields(result, key)) if "flags" in result else "nothing computed"
    return ArmRow(
        name=entry.name,
        arm=entry.arm,
        source=f"run {entry.run}" if entry.run else "live",
        verdict=shown_verdict(result) or "No answer",
        amount=_amount(result),
        referred=len(result["referred"]),
        wrong=wrong,
    )


def _missing(check: Check) -> str | None:
    if reason := check.answer.reason:
        return f"There is no answer: {(check.answer.detail or REASON_MEANINGS[reason]).rstrip('.')}."
    if "flags" not in check.result:
        return "This arm did not give three usable readings, so nothing was computed. Any verdict is its own."
    return None


def _lines(check: Check) -> tuple[tuple[LineRow, ...], LineRow]:
    """The station keeps only the total, so its readings are computed again for each line's share."""
    pack, result = check.case.pack, check.result
    sheet = sheet_of(check.case, result)
    assert sheet is not None
    flags: defaultdict[str | None, list[FlagRow]] = defaultdict(list)
    for flag in result["flags"]:
        claimed, supported, _ = flag_figures(flag)
        says = f"{flag['what'].capitalize()}: {claimed} against {supported}. Ask {flag['desk']}."
        flags[flag["item"]].append(FlagRow(flag["exception"], says))
    descriptions = {row.item: row.description for row in reversed(pack.schedule)}

    def line_row(item: str | None, claimed: int, supported: int) -> LineRow:
        figures = grouped(claimed), grouped(supported), grouped(claimed - supported)
        return LineRow(item or "", descriptions.get(item or "", ""), *figures, tuple(flags[item]))

    lines = tuple(line_row(each.line.item, each.line.total, each.amount) for each in sheet.support)
    return lines, line_row(None, pack.claimed, sheet.supportable or 0)


def _notes(check: Check) -> tuple[NoteRow, ...]:
    """Every note of the pack, with those that the answer rests on or refers first."""
    events: defaultdict[str | None, list[str]] = defaultdict(list)
    questions: defaultdict[str | None, list[str]] = defaultdict(list)
    for event in check.result["events"]:
        events[str(event["note"])].append(event_summary(event))
    for entry in check.result["referred"]:
        questions[str(entry["note"]) if entry["note"] else None].append(str(entry["question"]))
    texts = dict.fromkeys([*events, *questions, *check.case.pack.notes])
    return tuple(NoteRow(text, tuple(events[text]), tuple(questions[text])) for text in texts)
