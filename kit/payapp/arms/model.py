"""The `model` arm: a chat model reads the whole pack, unsummarised, and gives all six fields."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kit.payapp.forbidden import check_shape
from kit.payapp.money import parse_cents, plain
from kit.payapp.prompt import END_MARK, PARTS, SCHEMA, pack_message
from kit.payapp.sheet import FIELDS
from kit.running.chat.endpoint import Shape
from kit.running.chat.for_arms import ShapeError, messages, open_chat
from kit.store.items import Item, ItemSet
from kit.store.runs import Answer, Call

SHAPE = Shape(most_tokens=1024, schema=SCHEMA, end_mark=END_MARK)


class ModelArm:
    def __init__(self, root: Path) -> None:
        check_shape(SCHEMA)
        self._client = open_chat(root, SHAPE)
        self.setup = self._client.setup(PARTS)

    def answer(self, item: Item, log: Callable[[Call], None]) -> Answer:
        asked = messages(PARTS, pack_message(item.input, item.context.registered))
        return self._client.ask(item.id, asked, read_answer, log)


def open_reader(root: Path, item_set: ItemSet | None) -> ModelArm:
    return ModelArm(root)


def read_answer(reply: dict[str, Any]) -> dict[str, Any]:
    """The fields that were given, with only their spelling mended. Any other field stays in the raw reply."""
    value = {name: _spelled(name, reply[name]) for name in FIELDS if reply.get(name) is not None}
    if not value:
        raise ShapeError("the object has none of the six fields")
    if isinstance(reply.get("why"), str):
        value["why"] = reply["why"]
    with suppress(TypeError, ValueError):
        if 0 <= (confidence := float(reply.get("confidence", ""))) <= 1:
            value["confidence"] = confidence
    return value


def _spelled(name: str, given: Any) -> Any:
    if isinstance(given, list):
        return [_label(entry) if isinstance(entry, str) else entry for entry in given]
    if isinstance(given, str) and name == "supportable_to_date":
        with suppress(ValueError):
            return plain(parse_cents(given))
    return _label(given) if isinstance(given, str) and name == "verdict" else given


def _label(text: str) -> str:
    return re.sub(r"[\s_]+", "-", text.strip().upper())
