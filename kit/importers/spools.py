"""Changes to a draft's answers that can be made only once its set is known."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from kit.importers.draft import Draft
from kit.store.files import read_lines, write_lines
from kit.store.items import Item
from kit.store.runs import Answer, Reason


def add_metadata(draft: Draft, names: Collection[str]) -> None:
    """Gives each answer its own values of these columns. They are spliced in, as decoding costs far more."""
    new, encode = draft.spool.with_suffix(".new"), msgspec.json.Encoder().encode
    with draft.spool.open("rb") as lines, new.open("wb") as file:
        for line, metadata in zip(lines, draft.metadata(), strict=True):
            own = {name: value for name, value in metadata.items() if name in names}
            file.write(b'%s,"metadata":%s}\n' % (line[:-2], encode(own)) if own else line)
    new.replace(draft.spool)


def type_as_keys(draft: Draft, items: Mapping[str, Item]) -> None:
    """A log holds replies as text. Where a task's keys are objects or numbers, its graders expect the same."""
    answers = [answer for _, answer in read_lines(draft.spool, Answer)]
    typed = [_typed(answer.value, items[answer.item].key) for answer in answers]
    if all(value is None for value in typed):
        return
    for at, (answer, value) in enumerate(zip(answers, typed, strict=True)):
        if value is not None:
            answers[at] = replace(answer, value=value)
        elif answer.reason is None and isinstance(items[answer.item].key, dict | int | float):
            answers[at] = replace(answer, value=None, reason=Reason.UNPARSEABLE, reply=answer.value)
    write_lines(draft.spool, answers)


def _typed(reply: Any, key: Any) -> Any:
    if isinstance(reply, str) and key is not None and not isinstance(key, str):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(reply, type=int | float if type(key) in (int, float) else type(key))
    return None
