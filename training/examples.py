"""Turns wordings into questions with known answers."""

import random
import re
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path

import msgspec
from msgspec import Struct

from kit.payapp.notes.events import Effect, Question, Subject

ROOT = Path(__file__).parent.parent
NOTES = ROOT / "training" / "notes"
VALIDATION = [*sorted((ROOT / "training").glob("validation*.jsonl")), ROOT / "kit/payapp/corpus/wordings/open.jsonl"]

_AS_AT = date(2026, 9, 30)
_DAY = date(2026, 9, 21)
_RECORDS = {
    Subject.CO_PENDING: ("CO-02", "CO-05", "CO-07"),
    Subject.CO_EXECUTED: ("CO-02", "CO-05", "CO-07"),
    Subject.PROGRESS: ("PR-10432", "PR-10871", "PR-10990"),
    Subject.TICKET: ("DT-20518", "DT-20764", "DT-20811"),
}
_VAGUE_DAYS = ("yesterday", "last week", "this morning", "on Tuesday", "last Friday", "recently", "today")
_UNDATED_SHARE = 0.12
_ALREADY = {Effect.EXECUTED: Subject.CO_EXECUTED, Effect.RESCINDED: Subject.CO_PENDING}
_ALREADY_SHARE = 0.08
_PLAIN_DATE = re.compile(r"\bon \{date\}")


class Wording(Struct, frozen=True):
    """`{other}` is a record to which nothing happens; `{twin}` is one that shares the fate of `{id}`."""

    text: str
    subject: str
    effect: Effect
    style: str


class Example(Struct, frozen=True):
    question: Question
    effect: Effect
    day: date | None


def read_wordings(paths: Iterable[Path]) -> list[Wording]:
    decoder = msgspec.json.Decoder(Wording)
    wordings = [wording for path in paths for wording in decoder.decode_lines(path.read_bytes())]
    return [wording for wording in wordings if wording.subject != "none"]


def examples(wordings: Iterable[Wording], *, varied: bool = False) -> list[Example]:
    """One example for each record that a wording names.

    With `varied`, a few events lose their date, and a few are also asked about a change order that the log
    already prints that way, for which they change nothing.
    """
    made = []
    for wording in wordings:
        # Seeded by the text, so that adding a wording changes no other example.
        chance = random.Random(wording.text)
        text = wording.text
        if varied and chance.random() < _UNDATED_SHARE:
            text = _PLAIN_DATE.sub(chance.choice(_VAGUE_DAYS), text)
        subject = Subject(wording.subject)
        record, other, twin = _RECORDS[subject]
        note = text.format(
            id=record,
            other=other,
            twin=twin,
            foreign="SC-7617",
            date=_DAY,
            earlier=_DAY - timedelta(6),
            later=_DAY + timedelta(5),
        )
        day = _DAY if wording.effect is not Effect.NONE and "{date}" in text else None
        made.append(Example(Question(1, note, record, subject, _AS_AT), wording.effect, day))
        if "{twin}" in text:
            made.append(Example(Question(1, note, twin, subject, _AS_AT), wording.effect, day))
        if "{other}" in text:
            made.append(Example(Question(1, note, other, subject, _AS_AT), Effect.NONE, None))
        if varied and wording.effect in _ALREADY and chance.random() < _ALREADY_SHARE:
            made.append(Example(Question(1, note, record, _ALREADY[wording.effect], _AS_AT), Effect.NONE, None))
    return made
