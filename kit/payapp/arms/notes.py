"""The `notes` arm: a chat model reads the notes, in one call a pack, and code does the rest."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kit.payapp.forbidden import check_shape
from kit.payapp.notes.apply import answer_from_readings, questions
from kit.payapp.notes.dates import find_dates
from kit.payapp.notes.events import EFFECTS, Effect, Question, Reading, Subject
from kit.payapp.notes.mentions import same_record
from kit.payapp.notes.prompt import OPENING, PARTS, SCHEMA, questions_message
from kit.payapp.prompt import END_MARK
from kit.running.chat.endpoint import Shape
from kit.running.chat.for_arms import ShapeError, open_chat
from kit.store.items import Item, ItemSet
from kit.store.runs import Answer, Call, Message

MOST_QUESTIONS = 40
"""As many as the reply has room for. Any after them are referred."""

SHAPE = Shape(most_tokens=2048, schema=SCHEMA, end_mark=END_MARK)

_UNREAD = Reading(Effect.NONE, sure=False)
_ORDERS = (Subject.CO_PENDING, Subject.CO_EXECUTED)


class NotesArm:
    def __init__(self, root: Path) -> None:
        check_shape(SCHEMA)
        self._client = open_chat(root, SHAPE)
        self.setup = self._client.setup(PARTS)

    def answer(self, item: Item, log: Callable[[Call], None]) -> Answer:
        asked = questions(item.context.pack)
        if not asked:
            return Answer(item=item.id, value=answer_from_readings(item.context, []))

        def read(reply: dict[str, Any]) -> dict[str, Any]:
            pairs = read_reply(reply, asked[:MOST_QUESTIONS])
            pairs += [(question, _UNREAD) for question in asked[MOST_QUESTIONS:]]
            return answer_from_readings(item.context, pairs)

        message = Message(role="user", text=questions_message(asked[:MOST_QUESTIONS]))
        return self._client.ask(item.id, [*OPENING, message], read, log)


def open_reader(root: Path, item_set: ItemSet | None) -> NotesArm:
    return NotesArm(root)


def read_reply(reply: dict[str, Any], asked: Sequence[Question]) -> list[tuple[Question, Reading]]:
    """Each question with its readings. One that the reply skips, or answers for another record, is unsure."""
    given = reply.get("answers")
    entries = [entry for entry in given if isinstance(entry, dict)] if isinstance(given, list) else []
    readings = [
        [_reading(entry, question) for entry in entries if _answers(entry, number, question)]
        for number, question in enumerate(asked, 1)
    ]
    if not any(readings):
        raise ShapeError("the object answers none of the questions")
    pairs = [
        # An event and "none" for one question contradict each other.
        (question, replace(reading, sure=False) if reading.effect is Effect.NONE and len(set(found)) > 1 else reading)
        for question, found in zip(asked, readings, strict=True)
        for reading in dict.fromkeys(found or [_UNREAD])
    ]
    rescinded = {question.record for question, reading in pairs if reading.effect is Effect.RESCINDED}
    return [(question, _as_news(question, reading, question.record in rescinded)) for question, reading in pairs]


def _answers(entry: dict[str, Any], number: int, question: Question) -> bool:
    record = str(entry.get("record", question.record)).strip()
    return entry.get("question") == str(number) and same_record(record, question.record)


def _reading(entry: dict[str, Any], question: Question) -> Reading:
    event = str(entry.get("event")).strip().lower()
    sure = str(entry.get("sure", True)).lower() == "true"
    if event == Effect.NONE:
        return Reading(Effect.NONE, sure=sure)
    if question.subject in _ORDERS and event == Effect.VOIDED:
        event = Effect.RESCINDED  # R-1 names both.
    possible = (Effect.EXECUTED, Effect.RESCINDED) if question.subject in _ORDERS else EFFECTS[question.subject]
    if event not in possible:
        return _UNREAD
    days = [found.day for found in find_dates(f"on {entry.get('day') or ''}", question.as_at)]
    day = days[0] if len(days) == 1 else None
    # A day that the note does not print was worked out or made up, and a person should see which.
    printed = day in [found.day for found in find_dates(question.text, question.as_at)]
    return Reading(Effect(event), day, sure and printed)


def _as_news(question: Question, reading: Reading, rescinded: bool) -> Reading:
    """That an executed change order was executed, with no day, only repeats the log."""
    repeats_log = question.subject is Subject.CO_EXECUTED and reading.effect is Effect.EXECUTED
    if repeats_log and reading.day is None and not rescinded:
        return replace(reading, effect=Effect.NONE, sure=True)
    return reading
