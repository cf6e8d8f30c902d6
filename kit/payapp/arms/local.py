"""The `local` arm: a small model on the CPU reads each note, and code does the rest."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from kit.payapp.local.reader import LocalReader, load
from kit.payapp.notes.apply import answer_from_readings, questions
from kit.payapp.notes.events import Effect, Question, Reading, Subject
from kit.store.items import Item, ItemSet
from kit.store.runs import Answer, Call, Setup

_OPPOSITE = {Subject.CO_PENDING: Subject.CO_EXECUTED, Subject.CO_EXECUTED: Subject.CO_PENDING}


class LocalArm:
    def __init__(self, reader: LocalReader) -> None:
        self.reader = reader
        self.setup = Setup(model=reader.model, weights=reader.weights_digest)

    def answer(self, item: Item, log: Callable[[Call], None]) -> Answer:
        asked = questions(item.context.pack)
        pairs = list(zip(asked, self.reader.read(asked), strict=True))
        return Answer(item=item.id, value=answer_from_readings(item.context, self._reversals(pairs)))

    def _reversals(self, pairs: list[tuple[Question, Reading]]) -> list[tuple[Question, Reading]]:
        """Once one note has changed a change order, its other notes may change it back, so ask them that."""
        changed = Counter(question.record for question, reading in pairs if reading.effect is not Effect.NONE)
        for at, (question, reading) in enumerate(pairs):
            if question.subject in _OPPOSITE and reading.effect is Effect.NONE and changed[question.record]:
                again = replace(question, subject=_OPPOSITE[question.subject])
                [second] = self.reader.read([again])
                if second.effect is not Effect.NONE:
                    pairs[at] = again, replace(second, sure=False)
        return pairs


def open_reader(root: Path, item_set: ItemSet | None) -> LocalArm:
    return LocalArm(load())
