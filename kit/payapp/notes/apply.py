"""From a pack to the questions that its notes raise, and from their readings to an answer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import msgspec

from kit.payapp.notes.events import Effect, Event, Question, Reading, Subject
from kit.payapp.notes.mentions import find_records, plain_id
from kit.payapp.pack import Case, Happened, Pack
from kit.payapp.procedure import apply_procedure, six_fields

_ID_LIKE = re.compile(r"\b(?:SV|CO|PR|DT)(?:-[A-Z0-9]+)+", re.IGNORECASE)
_ASKS = {
    Subject.CO_PENDING: "Was {record} executed on or before {as_at}?",
    Subject.CO_EXECUTED: "Was {record} rescinded, withdrawn, voided or superseded on or before {as_at}?",
    Subject.PROGRESS: "Was {record} voided, withdrawn or rejected on or before {as_at}?",
    Subject.TICKET: "Was the material on {record} rejected, returned, removed or installed on or before {as_at}?",
    None: "Does this note change the schedule row {record} as at {as_at}?",
}


def referral(note: str | None, record: str, question: str) -> dict[str, Any]:
    """Something that a person must read before relying on the answer."""
    return {"note": note, "record": record, "question": question}


def _named(pack: Pack) -> Iterator[tuple[int, str, str, Subject | None]]:
    """Each note's number and text with each record of this pack that it names. A schedule row has no subject."""
    subjects: dict[str, Subject | None] = {row.id: None for row in pack.schedule}
    for row in pack.schedule:
        if row.order:
            subjects[row.order] = Subject.CO_PENDING if row.pending else Subject.CO_EXECUTED
    subjects |= {row.id: Subject.PROGRESS for row in pack.progress}
    subjects |= {ticket.id: Subject.TICKET for ticket in pack.tickets}
    printed = {plain_id(record): record for record in subjects}
    for number, text in enumerate(pack.notes, 1):
        typed = [mention.record for mention in find_records(text)] + _ID_LIKE.findall(text)
        for record in dict.fromkeys(printed[name] for name in map(plain_id, typed) if name in printed):
            yield number, text, record, subjects[record]


def questions(pack: Pack) -> list[Question]:
    """One question for each note and each change order, measurement or ticket of this pack that it names."""
    return [Question(n, text, record, subject, pack.as_at) for n, text, record, subject in _named(pack) if subject]


def _ask(text: str, record: str, subject: Subject | None, as_at: date, doubt: str = "") -> dict[str, Any]:
    return referral(text, record, f"{doubt} {_ASKS[subject].format(record=record, as_at=as_at)}".strip())


def answer_unread(case: Case) -> dict[str, Any]:
    """The answer from columns and dates alone, with every note that names a record referred."""
    pack = case.pack
    referred = [_ask(text, record, subject, pack.as_at) for _, text, record, subject in _named(pack)]
    return six_fields(apply_procedure(case)) | {"referred": referred}


def answer_from_readings(case: Case, readings: Iterable[tuple[Question, Reading]]) -> dict[str, Any]:
    """The answer when the events read are applied in date order, up to AS AT.

    A doubtful reading is applied and referred. An event with no date, a partial draw and two events that
    disagree about one day are referred and not applied.
    """
    pack, pairs = case.pack, list(readings)
    on_day: defaultdict[tuple[str, date | None], set[Effect]] = defaultdict(set)
    for question, reading in pairs:
        if reading.effect is not Effect.NONE:
            on_day[question.record, reading.day].add(reading.effect)

    happened, events = [], []
    referred = [_ask(text, record, None, pack.as_at) for _, text, record, subject in _named(pack) if not subject]
    for question, reading in pairs:
        obstacle = _obstacle(reading, on_day[question.record, reading.day], pack.as_at)
        if doubt := obstacle or ("" if reading.sure else "The reader is unsure of this note."):
            referred.append(_ask(question.text, question.record, question.subject, pack.as_at, doubt))
        if reading.effect is Effect.NONE:
            continue
        if reading.day and not obstacle:
            happened.append(Happened(question.record, reading.effect, reading.day))
        applied = not obstacle and reading.day is not None and reading.day <= pack.as_at
        events.append(Event(question.text, question.record, reading.effect, reading.day, applied, reading.confidence))
    fields = six_fields(apply_procedure(case, tuple(happened)))
    return fields | {"referred": referred, "events": msgspec.to_builtins(events)}


def _obstacle(reading: Reading, same_day: set[Effect], as_at: date) -> str:
    """Why an event cannot be applied, or nothing."""
    if reading.effect is Effect.NONE:
        return ""
    if reading.effect is Effect.PARTIAL:
        return "The note reports a partial draw from storage, which is outside PAC-2026."
    if reading.day is None:
        return f"The note seems to have it {reading.effect}, and gives no usable date."
    if reading.day <= as_at and {Effect.EXECUTED, Effect.RESCINDED} <= same_day:
        return f"Two notes disagree about what happened on {reading.day}."
    return ""
