"""Stands between a run and an arm, so that an arm's crash or nonsense is named and never reaches a run's files."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from kit.errors import InputError
from kit.plugins.discovery import blamed
from kit.plugins.task import Arm
from kit.store.items import Item, ItemSet
from kit.store.runs import Answer, Call, Setup

T = TypeVar("T")


class CheckedReader:
    def __init__(self, arm: Arm, root: Path, item_set: ItemSet) -> None:
        self._name = f"the arm {arm.name!r}"
        with blamed(what := f"{self._name} cannot be opened"):
            self._reader = arm.open(root, item_set)
            self.setup = _as_stored(self._reader.setup, Setup, what)

    def answer(self, item: Item, log: Callable[[Call], None]) -> Answer:
        with blamed(what := f"{self._name} failed on the item {item.id!r}"):
            answer = self._reader.answer(item, lambda call: log(_as_stored(call, Call, what)))
            return _as_stored(answer, Answer, what)


def _as_stored(record: object, shape: type[T], what: str) -> T:
    """The record as it would be read back. One line that cannot be would make the whole run unreadable."""
    if not isinstance(record, shape):
        raise InputError(f"{what}: it gave a {type(record).__name__} in place of its {shape.__name__}; mend it")
    try:
        return msgspec.json.decode(msgspec.json.encode(record), type=shape)
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{what}: its {shape.__name__} cannot be stored as JSON ({error}); mend it") from error
