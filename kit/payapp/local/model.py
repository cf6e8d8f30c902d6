"""One question, start to finish: mask, encode, score, and judge whether to refer."""

from msgspec.structs import replace

from kit.payapp.local.base import Base
from kit.payapp.local.encoder import Encoder
from kit.payapp.local.heads import decide, pool
from kit.payapp.local.masking import mask
from kit.payapp.local.tuning import Tuning
from kit.payapp.notes.events import Effect, Question, Reading

_DIGITS = 3  # Later digits vary with the processor and its thread count.


class Model:
    def __init__(self, base: Base, tuning: Tuning) -> None:
        self._base = base
        self._encoder = Encoder(base, tuning)
        self._effect_head = tuning.tensors["effect_head"]
        self._date_head = tuning.tensors["date_head"]
        self._threshold = tuning.threshold

    def answer(self, question: Question) -> Reading:
        note = mask(question)
        tokens = self._base.tokenize(note)
        claim, dates = pool(self._encoder.encode(tokens), tokens.claim_start, tokens.dates)
        reading = decide(question, note, self._effect_head @ claim, dates @ self._date_head)
        confidence = reading.confidence or 0.0
        # "The 5th" is read as the nearest one, but the writer may have meant the month of the bill.
        guessed_days = {each.mention.day for each in note.dates if len(each.mention.options) > 1} - {None}
        read_in_full = note.names_record and not tokens.cut
        # An event that was later undone reads as none, and yet stands if the undoing came after AS AT.
        sides = {each.mention.day > question.as_at for each in note.dates if each.mention.day}
        may_stand = reading.effect is Effect.NONE and len(sides) == 2
        sure = confidence >= self._threshold and read_in_full and reading.day not in guessed_days and not may_stand
        return replace(reading, sure=sure, confidence=round(confidence, _DIGITS))
