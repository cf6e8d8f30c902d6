"""Rewrites a note so that the model sees roles and order, never an id or a date's spelling."""

import re
from datetime import date

from msgspec import Struct

from kit.payapp.notes.dates import DateMention, find_dates
from kit.payapp.notes.events import Question, Subject
from kit.payapp.notes.mentions import RecordMention, find_records, same_record

CLAIMS = {
    Subject.CO_PENDING: "Change order X is fully signed.",
    Subject.CO_EXECUTED: "Change order X was cancelled.",
    Subject.PROGRESS: "Measurement X was voided.",
    Subject.TICKET: "The ticket X load was returned or installed.",
}
"""What the base model, trained on entailment, is asked to test against the note."""

_NOUNS = {"CO": "change order", "PR": "measurement", "DT": "ticket", "SV": "item", "SC": "job", "PJ": "job"}
_ASKED_NOUNS = {
    Subject.CO_PENDING: "change order",
    Subject.CO_EXECUTED: "change order",
    Subject.PROGRESS: "measurement",
    Subject.TICKET: "ticket",
}
_DESK = re.compile(r"\A\s*(?:(?:contracts|field engineering|materials) desk|project accounting)\s*:", re.I)
_LAST_DAY = 30
_MAX_CHARACTERS = 2000  # Well past what the model takes in; it bounds the work on a huge note.


class MaskedDate(Struct, frozen=True):
    """`at` is the offset, in the masked text, of the last character that stands for `mention`."""

    at: int
    mention: DateMention


class MaskedNote(Struct, frozen=True):
    text: str
    claim: str
    dates: tuple[MaskedDate, ...]
    names_record: bool
    cut: bool


def mask(question: Question) -> MaskedNote:
    """Call the record asked about X, its siblings Y, any other job Z, and the dates days of one June."""
    note = " ".join(_DESK.sub("", question.text[:_MAX_CHARACTERS]).split())
    # A pack may print an id in a shape of its own, such as CO-02-R1, so look for it letter for letter too.
    printed = re.finditer(rf"(?<![\w-]){re.escape(question.record)}(?!\w|-\d)", note, re.IGNORECASE)
    records = [RecordMention(*found.span(), question.record) for found in printed] + find_records(note)
    dates = find_dates(note, question.as_at)
    ranks = {day: rank for rank, day in enumerate(sorted({_sort_day(each, question) for each in dates}))}
    mentions: list[RecordMention | DateMention] = [*records, *dates]

    text, done, masked_dates = "", 0, []
    for mention in sorted(mentions, key=lambda each: each.start):
        if mention.start < done:
            continue
        text += note[done : mention.start].lower()
        done = mention.end
        if isinstance(mention, DateMention):
            day = min(4 + 5 * ranks[_sort_day(mention, question)], _LAST_DAY)
            text = _append(text, f"June {day}")
            masked_dates.append(MaskedDate(len(text) - 1, mention))
        else:
            noun, letter = _role(mention.record, question)
            text = _append(text.removesuffix(f"{noun} "), f"{noun} {letter}")
    return MaskedNote(
        text=text + note[done:].lower(),
        claim=CLAIMS[question.subject],
        dates=tuple(masked_dates),
        names_record=any(same_record(each.record, question.record) for each in records),
        cut=len(question.text) > _MAX_CHARACTERS,
    )


def _role(record: str, question: Question) -> tuple[str, str]:
    if same_record(record, question.record):
        return _ASKED_NOUNS[question.subject], "X"
    noun = _NOUNS.get(record[:2], "record")
    return noun, "Z" if noun == "job" else "Y"


def _sort_day(mention: DateMention, question: Question) -> date:
    return min(mention.options, key=lambda day: abs(day - question.as_at), default=question.as_at)


def _append(text: str, words: str) -> str:
    # The space keeps the stand-in's tokens the same after "(" or "=" as after a word.
    return text + words if not text or text.endswith(" ") else f"{text} {words}"
