"""One question, start to finish: mask, encode, score, and judge whether to refer."""

from msgspec.structs import replace

from kit.payapp.local.base import Array, Base, Tokens
from kit.payapp.local.encoder import Encoder
from kit.payapp.local.heads import decide, pool
from kit.payapp.local.masking import mask
from kit.payapp.local.tuning import Tuning
from kit.payapp.notes.events import Question, Reading, Subject

SURE = 0.8
"""The confidence below which a reading is referred."""

_SURE_OF_NOTHING = 0.6  # The same, for a passage that is tied to no record.
_DIGITS = 3  # Later digits vary with the processor and its thread count.


class Model:
    def __init__(self, base: Base, tuning: Tuning, encoder: Encoder) -> None:
        self._base = base
        self._encoder = encoder
        self._effect_head = tuning.tensors["effect_head"]
        self._date_head = tuning.tensors["date_head"]

    def scores(self, tokens: Tokens) -> tuple[Array, Array]:
        claim, dates = pool(self._encoder.encode(tokens), tokens.claim_start, tokens.dates)
        return self._effect_head @ claim, dates @ self._date_head

    def answer(self, question: Question) -> Reading:
        note = mask(question)
        tokens = self._base.tokenize(note)
        reading = decide(question, note, *self.scores(tokens))
        confidence = reading.confidence or 0.0
        # "The 5th" and "the week of the 28th" may lie on either side of AS AT.
        open_days = {
            each.mention.day
            for each in note.dates
            if len({day > question.as_at for day in each.mention.options}) > 1 and each.mention.day
        }
        doubt = ""
        if tokens.cut:
            doubt = "The passage is too long to read whole."
        elif open_days & {reading.day, reading.undoing and reading.undoing.day}:
            doubt = "The date may lie on either side of AS AT."
        least = _SURE_OF_NOTHING if question.subject is Subject.ANY else SURE
        sure = confidence >= least and note.names_record and not doubt
        return replace(reading, sure=sure, confidence=round(confidence, _DIGITS), doubt=doubt)
