"""The question put to a reader about one note and one record, and its reply."""

from datetime import date
from enum import StrEnum

from msgspec import Struct


class Subject(StrEnum):
    """The kind of record that a note names."""

    CO_EXECUTED = "co_executed"
    CO_PENDING = "co_pending"
    PROGRESS = "progress"
    TICKET = "ticket"


class Effect(StrEnum):
    NONE = "none"
    EXECUTED = "executed"
    RESCINDED = "rescinded"
    VOIDED = "voided"
    RETURNED = "returned"
    INSTALLED = "installed"
    PARTIAL = "partial"  # Part of a load was drawn. That is outside PAC-2026, so it is referred.


EFFECTS: dict[Subject, tuple[Effect, ...]] = {
    Subject.CO_EXECUTED: (Effect.RESCINDED,),
    Subject.CO_PENDING: (Effect.EXECUTED,),
    Subject.PROGRESS: (Effect.VOIDED,),
    Subject.TICKET: (Effect.RETURNED, Effect.INSTALLED, Effect.PARTIAL),
}
"""What can happen to each kind of record, besides nothing."""


class Question(Struct, frozen=True):
    """What happened to `record` according to `text`, the pack's note number `note` (from 1)?"""

    note: int
    text: str
    record: str
    subject: Subject
    as_at: date


class Reading(Struct, frozen=True):
    """A reader's reply. An event with no usable date has `day` None."""

    effect: Effect
    day: date | None = None
    sure: bool = True
    confidence: float | None = None


class Event(Struct, frozen=True):
    """A reading kept with its note, so that a reviewer sees the sentence behind every change."""

    note: str
    record: str
    effect: Effect
    day: date | None
    applied: bool
    confidence: float | None = None
