"""Sets the amounts in a note against the record's own, which the model never sees."""

from datetime import date

from msgspec.structs import replace

from kit.payapp.notes.amounts import (
    counts_some,
    gives_own_value,
    is_part,
    is_revision,
    is_whole,
    other_figures,
    value_after,
)
from kit.payapp.notes.events import REVALUING, Effect, Reading, Subject
from kit.payapp.notes.records import LoggedRecord


def valued(reading: Reading, text: str, record: LoggedRecord, as_at: date) -> Reading:
    """The reading with the record's new value, or with a doubt where the amounts in `text` do not fit it."""
    if reading.effect is Effect.NONE:
        return reading
    figures, value = other_figures(text, record), value_after(text, record)
    if reading.effect in (Effect.RETURNED, Effect.INSTALLED, Effect.RESCINDED) and not reading.undoing:
        if any(is_part(text, figure) and figure.value < record.value for figure in figures):
            reading = replace(reading, effect=Effect.PARTIAL if record.subject is Subject.TICKET else Effect.REVISED)
        elif figures and not gives_own_value(text, record):
            reading = replace(reading, sure=False, doubt=f"The note's amount is not that of {record.id}.")
            if record.subject is Subject.TICKET and figures[0].value < record.value and not is_whole(text):
                reading = replace(reading, effect=Effect.PARTIAL)
        elif record.subject is Subject.TICKET and counts_some(text) and not gives_own_value(text, record):
            return replace(reading, sure=False, doubt="The note gives a quantity, which may be only a part.")
    if reading.effect is Effect.EXECUTED and figures:
        if is_revision(text) and value is not None:
            return replace(reading, value=value)
        if is_revision(text) or not gives_own_value(text, record):
            return replace(reading, sure=False, doubt=f"The note's amount is not that of {record.id}.")
    if reading.effect not in REVALUING:
        return reading
    if value is None and reading.day and reading.day > as_at:
        return replace(reading, effect=Effect.NONE, day=None)
    if value == 0 and reading.effect is Effect.PARTIAL:
        return replace(reading, effect=Effect.RETURNED)
    doubt = f"The note changes a part of {record.id} or its amount, and gives no one figure for it."
    return replace(reading, value=value, doubt=reading.doubt if value is not None else doubt)
