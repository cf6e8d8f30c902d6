"""Facts about single items: a line each of `build/items/<set>.jsonl`."""

from msgspec import Struct

from kit.store.runs import Reason


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """There may be 100,000 of these, so they leave out what they can."""


class Line(Row, frozen=True, kw_only=False):
    label: str
    text: str


class Attempt(Row, frozen=True, kw_only=True):
    """One repeat of an item."""

    score: float | None
    reason: Reason | None = None
    variant: str | None = None
    answer: str | None = None
    lines: tuple[Line, ...] = ()  # What differed from the key, or the scorer's explanation.
    remarks: tuple[Line, ...] = ()  # The task's own account of the answer.
    reply: str | None = None  # The raw reply, where the answer was read out of it.
    messages: tuple[Line, ...] = ()


class ItemResult(Row, frozen=True, kw_only=True):
    score: float | None  # By the headline grader, averaged over repeats. None: no gradable answer.
    grades: dict[str, float | None] = {}  # Those of the other graders that differ from it.
    attempts: tuple[Attempt, ...]
    more_attempts: int = 0


class ItemRow(Row, frozen=True, kw_only=True):
    """Text is None when it is not published. Text that was cut says so at its end."""

    id: str
    input: str | None = None
    key: tuple[Line, ...] = ()
    slices: dict[str, str] = {}
    results: dict[str, ItemResult] = {}  # By run.
