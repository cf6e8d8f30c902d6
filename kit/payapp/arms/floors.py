"""The four floors: free arms that the others have to beat."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kit.payapp.notes.apply import answer_from_readings, answer_unread, questions
from kit.payapp.notes.events import Question
from kit.payapp.notes.vocabulary import read_by_vocabulary, read_with_negations
from kit.payapp.pack import Case, once_a_case
from kit.store.items import Item, ItemSet
from kit.store.runs import Answer, Call, Setup


@once_a_case
def questions_of(case: Case) -> list[Question]:
    return questions(case.pack)


def desk(case: Case) -> dict[str, Any]:
    return {"verdict": case.pack.desk_status}


def modal(case: Case) -> dict[str, Any]:
    return answer_unread(case)


def vocab(case: Case) -> dict[str, Any]:
    return answer_from_readings(case, [(asked, read_by_vocabulary(asked)) for asked in questions_of(case)])


def vocab_neg(case: Case) -> dict[str, Any]:
    return answer_from_readings(case, [(asked, read_with_negations(asked)) for asked in questions_of(case)])


@dataclass(frozen=True)
class Floor:
    decide: Callable[[Case], dict[str, Any]]

    @property
    def setup(self) -> Setup:
        return Setup()

    def open(self, root: Path, item_set: ItemSet | None) -> "Floor":
        return self

    def answer(self, item: Item, log: Callable[[Call], None]) -> Answer:
        return Answer(item=item.id, value=self.decide(item.context))
