"""What the station refers to a person whichever arm answered, because the pack alone gives cause."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from kit.payapp.money import plain
from kit.payapp.notes.apply import referral
from kit.payapp.notes.mentions import find_records, plain_id
from kit.payapp.pack import Pack
from kit.payapp.sheet import Sheet

_WHOLE = 10_000  # Hundredths of a percent.
_BARE_NUMBER = re.compile(r"(?<![\w$.,-])\d{4,}(?![\w%-]|[.,]\d)")


def topic(note: Any, record: Any) -> str:
    """What an event or a referral is about, as a key for a set. A stored answer may hold any JSON in either place."""
    return repr((note, record))


def about_measurements(sheet: Sheet) -> Iterator[dict[str, Any]]:
    for line in sheet.support:
        item = line.line.item
        if line.percent is None:
            question = f"No measurement stands for item {item}, so no work is supported. Is there one?"
            yield referral(None, f"item {item}", question)
        elif line.percent > _WHOLE:
            yield referral(None, f"item {item}", f"Item {item} is measured at {plain(line.percent)}%. Is that a slip?")


def about_notes(pack: Pack, events: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """`events` are those that the arm read. Each note is read alone, so it takes this to set one against another."""
    began = _began(pack)
    printed = {plain_id(record): record for record in began}
    by_number = {record.partition("-")[2]: record for record in began}
    applied = [event for event in events if event["applied"]]
    read = {topic(event["note"], event["record"]) for event in events}
    # An attack or an equivalence run read other notes than these.
    notes = set(pack.notes)
    changed = {str(event["record"]) for event in applied if isinstance(event["note"], str) and event["note"] in notes}
    for event in applied:
        record = str(event["record"])
        if record in began and str(event["day"]) < began[record].isoformat():
            question = f"This has {record} {event['effect']} on {event['day']}, before it existed. Is the date right?"
            yield referral(event["note"], record, question)
    for note in pack.notes:
        named = [mention.record for mention in find_records(note)]
        elsewhere = any(name[:2] == "SC" and name != pack.subcontract for name in named)
        for name in dict.fromkeys(named):
            record = printed.get(plain_id(name), "")
            if not record and name[:2] in ("CO", "PR", "DT") and not elsewhere:
                yield referral(note, name, f"{name} is not on this pack. Was one of its records meant?")
            elif topic(note, record) not in read and record in changed:
                yield referral(note, record, f"Another note changed {record}. Does this one correct it?")
        for number in _BARE_NUMBER.findall(note):
            if number in by_number and by_number[number] not in named:
                yield referral(note, by_number[number], f"Does {number} mean {by_number[number]}? It was not read so.")


def _began(pack: Pack) -> dict[str, date]:
    """The first day on which something could happen to each record."""
    start = min(row.dated for row in pack.schedule)
    return (
        {row.order: start for row in pack.schedule if row.order}
        | {row.id: row.measured for row in pack.progress}
        | {ticket.id: ticket.received for ticket in pack.tickets}
    )
