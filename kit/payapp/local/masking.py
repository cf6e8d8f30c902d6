"""Rewrites a note so that the model sees roles and order, never an id or a date's spelling."""

import re
from datetime import date

from msgspec import Struct

from kit.payapp.local.marking import THIS_JOB
from kit.payapp.notes.dates import DateMention, find_dates
from kit.payapp.notes.events import NOUNS, Mark, Question, Subject
from kit.payapp.notes.mentions import RecordMention, find_records, same_record
from kit.payapp.notes.messages import DESK

CLAIMS = {
    Subject.CO_PENDING: "Change order X is fully signed.",
    Subject.CO_EXECUTED: "Change order X was cancelled.",
    Subject.PROGRESS: "Measurement X was voided.",
    Subject.TICKET: "The ticket X load was returned or installed.",
    Subject.ANY: "A change order, measurement or stored load changed.",
}
"""What the base model, trained on entailment, is asked to test against the note."""

_NAMED_CLAIMS = {
    Subject.CO_PENDING: "The change order for {} is fully signed.",
    Subject.CO_EXECUTED: "The change order for {} was cancelled.",
    Subject.PROGRESS: "The {} measurement was voided.",
    Subject.TICKET: "The {} load was returned or installed.",
}
_LONGEST_NAME = 60
_PREFIX_NOUNS = {"CO": "change order", "PR": "measurement", "DT": "ticket", "SV": "item", "SC": "job", "PJ": "job"}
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
    note, marks = (question.text, question.marks) if question.marks is not None else _marked(question)
    days = sorted({_sort_day(each, question) for each in marks if isinstance(each, DateMention)})
    ranks = {day: rank for rank, day in enumerate(days)}

    text, done, masked_dates = "", 0, []
    for mention in sorted(marks, key=lambda each: each.start):
        if mention.start < done:
            continue
        text += note[done : mention.start].lower()
        done = mention.end
        if isinstance(mention, DateMention):
            day = min(4 + 5 * ranks[_sort_day(mention, question)], _LAST_DAY)
            text = _append(text, f"June {day}")
            masked_dates.append(MaskedDate(len(text) - 1, mention))
        else:
            noun, letter = _role(mention, question)
            if mention.start == mention.end:
                text = _append(text, f"( {noun} {letter})")
            else:
                text = _append(text.removesuffix(f"{noun} "), f"{noun} {letter}".strip())
    records = [each.record for each in marks if isinstance(each, RecordMention)]
    is_unmarked = question.subject is Subject.ANY or bool(question.name)
    return MaskedNote(
        text=text + note[done:].lower(),
        claim=_claim(question),
        dates=tuple(masked_dates),
        names_record=is_unmarked or any(same_record(each, question.record) for each in records),
        cut=len(question.text) > _MAX_CHARACTERS,
    )


def _claim(question: Question) -> str:
    if question.name:
        return _NAMED_CLAIMS[question.subject].format(question.name[:_LONGEST_NAME].lower())
    return CLAIMS[question.subject]


def _marked(question: Question) -> tuple[str, tuple[Mark, ...]]:
    """The note and its marks, for a question that comes with no pack to find them by."""
    note = " ".join(DESK.sub("", question.text[:_MAX_CHARACTERS]).split())
    # A pack may print an id in a shape of its own, such as CO-02-R1, so look for it letter for letter too.
    printed = re.finditer(rf"(?<![\w-]){re.escape(question.record)}(?!\w|-\d)", note, re.IGNORECASE)
    records = [RecordMention(*found.span(), question.record) for found in printed if question.record]
    return note, (*records, *find_records(note), *find_dates(note, question.as_at))


def _role(mention: RecordMention, question: Question) -> tuple[str, str]:
    if question.subject in NOUNS and same_record(mention.record, question.record):
        return NOUNS[question.subject], "X"
    noun = mention.noun or _PREFIX_NOUNS.get(mention.record[:2], "record")
    return noun, {"job": "Z", THIS_JOB: ""}.get(noun, "Y")


def _sort_day(mention: DateMention, question: Question) -> date:
    return mention.day or min(mention.options, key=lambda day: abs(day - question.as_at), default=question.as_at)


def _append(text: str, words: str) -> str:
    # The space keeps the stand-in's tokens the same after "(" or "=" as after a word.
    return text + words if not text or text.endswith(" ") else f"{text} {words}"
