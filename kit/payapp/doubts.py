"""The notes that the station refers to a person whichever arm answered, because the pack alone gives cause."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from kit.payapp.notes.apply import referral
from kit.payapp.notes.mentions import find_records
from kit.payapp.notes.records import records_of
from kit.payapp.notes.typed_ids import IdFinder
from kit.payapp.pack import Case, Pack, once_a_case


def topic(note: Any, record: Any) -> str:
    """What an event or a referral is about, as a key for a set. A stored answer may hold any JSON in either place."""
    return repr((note, record))


def about_notes(case: Case, events: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """`events` are those that the arm read. Each note is read alone, so it takes this to set one against another."""
    yield from _about_dates(case.pack, events)
    read = {topic(event["note"], event["record"]) for event in events}
    # An attack or an equivalence run read other notes than these.
    notes = set(case.pack.notes)
    changed = {str(e["record"]) for e in events if e["applied"] and isinstance(e["note"], str) and e["note"] in notes}
    for note, named in _ids_in_notes(case):
        for record, question in named.items():
            if question:
                yield referral(note, record, question)
            elif record in changed and topic(note, record) not in read:
                yield referral(note, record, f"Another note changed {record}. Does this one correct it?")


@once_a_case
def _ids_in_notes(case: Case) -> list[tuple[str, dict[str, str | None]]]:
    """Each note with the ids in it. One that does not mean exactly one record of the pack has a question."""
    pack, found = case.pack, []
    ids = IdFinder(records_of(pack).values(), pack.as_at)
    for note in pack.notes:
        named: dict[str, str | None] = {}
        for link in ids.find(note):
            typed = note[link.start : link.end]
            if len(link.records) == 1:
                named[link.records[0]] = None
            elif link.records:
                named[" or ".join(link.records)] = f"{typed} fits more than one record. Which is meant?"
            elif not any(each.record[:2] == "SC" and each.record != pack.subcontract for each in find_records(note)):
                name = next((each.record for each in find_records(typed)), typed)
                named[name] = f"{name} is not on this pack. Was one of its records meant?"
        found.append((note, named))
    return found


def _about_dates(pack: Pack, events: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    began = _began(pack) if events else {}
    for event in events:
        record, day = str(event["record"]), str(event["day"] or "")
        said = f"This has {record} {event['effect']} on {event['day']}"
        if event["applied"] and record in began and str(event["day"]) < began[record].isoformat():
            yield referral(event["note"], record, f"{said}, before it existed. Is the date right?")
        elif pack.compiled and day > max(pack.compiled, pack.as_at).isoformat():
            yield referral(event["note"], record, f"{said}, after the pack was compiled. Is the date right?")


def _began(pack: Pack) -> dict[str, date]:
    """The first day on which something could happen to each record."""
    start = min(row.dated for row in pack.schedule)
    return (
        {row.order: start for row in pack.schedule if row.order}
        | {row.id: row.measured for row in pack.progress}
        | {ticket.id: ticket.received for ticket in pack.tickets}
    )
