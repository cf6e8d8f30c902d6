"""The station: it keeps an arm's three readings, and recomputes everything that follows from them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from msgspec.structs import asdict

from kit.payapp import doubts
from kit.payapp.money import parse_cents, plain
from kit.payapp.notes.events import Effect
from kit.payapp.pack import Case, Happened, once_a_case
from kit.payapp.procedure import compute, six_fields
from kit.payapp.record_doubts import about_records
from kit.payapp.sheet import DESKS, READINGS, Flag, Sheet


def station(case: Case, answer: Any) -> dict[str, Any]:
    """The answer as a user would get it.

    Besides the six fields it has `flags`, `referred`, `events` and `dropped` (ids that are not on the pack).
    An applied event with a `value`, in dollars or for a measurement in percent, gives its record that value.
    If a reading is absent, or has two measurements for one item, nothing is computed; any verdict of the
    arm's own is then kept apart as `unchecked_verdict`.
    """
    given = answer if isinstance(answer, dict) else {}
    pack = case.pack
    printed = {
        "sov_rows": {row.id for row in pack.schedule},
        "progress_rows": {row.id for row in pack.progress},
        "stored_tickets": {ticket.id for ticket in pack.tickets},
    }
    kept: dict[str, set[str]] = {}
    dropped: list[str] = []
    for name, records in printed.items():
        ids = given.get(name)
        if isinstance(ids, list) and all(isinstance(entry, str) for entry in ids):
            kept[name] = set(ids) & records
            dropped += sorted(set(ids) - kept[name])
    result: dict[str, Any] = {name: sorted(ids) for name, ids in kept.items()}
    referred = _records(given.get("referred"), ("note", "record", "question"))
    events = _records(given.get("events"), ("note", "record", "effect", "day", "applied"))
    events = [event | {"late": str(event["day"] or "") > pack.as_at.isoformat()} for event in events]
    asked = {doubts.topic(entry["note"], entry["record"]) for entry in referred}
    doubted = doubts.about_notes(case, events)
    referred += [entry for entry in doubted if doubts.topic(entry["note"], entry["record"]) not in asked]
    result |= {"referred": referred, "events": events, "dropped": dropped}

    sheet = sheet_of(case, result)
    if sheet is None:
        if isinstance(given.get("verdict"), str):
            result["unchecked_verdict"] = given["verdict"]
        return result
    referred += about_records(sheet)
    return result | six_fields(sheet) | {"flags": [_flag(flag) for flag in sheet.flags]}


def sheet_of(case: Case, result: dict[str, Any]) -> Sheet | None:
    """All that follows from the three readings in `result`, or None if they cannot be used."""
    if any(name not in result for name in READINGS):
        return None
    rows, progress, tickets = (frozenset(result[name]) for name in READINGS)
    return _sheet(case, rows, progress, tickets, tuple(_new_values(result.get("events", []))))


@once_a_case
def _sheet(
    case: Case, rows: frozenset[str], progress: frozenset[str], tickets: frozenset[str], values: tuple[Happened, ...]
) -> Sheet | None:
    sheet = Sheet.start(case, values)
    sheet.rows = [row for row in sheet.rows if row.id in rows]
    sheet.progress = [row for row in sheet.progress if row.id in progress]
    sheet.tickets = [ticket for ticket in sheet.tickets if ticket.id in tickets]
    return compute(sheet) if len(sheet.standing()) == len(sheet.progress) else None


def _new_values(events: list[dict[str, Any]]) -> Iterator[Happened]:
    for event in events:
        if event["applied"] and event.get("value") is not None:
            with suppress(ValueError):  # The printed value then stands.
                day = date.fromisoformat(str(event["day"]))
                yield Happened(str(event["record"]), Effect.PARTIAL, day, parse_cents(str(event["value"])))


def _records(given: Any, fields: tuple[str, ...]) -> list[dict[str, Any]]:
    entries = given if isinstance(given, list) else []
    return [entry for entry in entries if isinstance(entry, dict) and all(name in entry for name in fields)]


def _flag(flag: Flag) -> dict[str, Any]:
    return {
        "exception": flag.exception.value,
        "desk": DESKS[flag.exception],
        "item": flag.item,
        "what": flag.what,
        "claimed": plain(flag.claimed),
        "supported": plain(flag.supported),
        "difference": plain(flag.claimed - flag.supported),
    } | (asdict(flag.place) if flag.place else {})
