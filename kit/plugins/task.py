"""The task protocol: all that the kit knows about a domain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

from kit.plugins.probes import Probes
from kit.store.items import Item, ItemSet
from kit.store.runs import Answer, Call, Kind, Run, Setup


class Unread(Enum):
    """Why no one answer could be read out of a reply. It fails, and is counted apart from a wrong answer."""

    NONE = "no answer found"
    SEVERAL = "several answers"


@dataclass(frozen=True)
class Grader:
    """A pure function of an answer and a key, with what its page says about it.

    `grade` returns a bool, a score from 0 to 1, or None when it cannot grade this pair.
    """

    name: str
    grade: Callable[[Any, Any], float | None]
    title: str = ""
    asks: str = ""
    fails: str = ""  # How it can fail, and what it does then.
    monitor: str = ""
    use: str = ""
    applies: Callable[[Any], bool] = lambda key: key is not None  # Whether it suits a key like this.
    read: Callable[[Any, Any], str | Unread] | None = None  # Given answer and key: the part that `grade` compares.
    cannot: str = ""  # What it cannot check.


class Reader(Protocol):
    """An arm that is ready to answer."""

    @property
    def setup(self) -> Setup: ...

    def answer(self, item: Item, log: Callable[[Call], None]) -> Answer:
        """Answers one item, and hands each attempt at a model call to `log` as soon as it ends."""


@dataclass(frozen=True)
class Arm:
    name: str
    kind: Kind
    about: str
    open: Callable[[Path, ItemSet | None], Reader]  # Given the project's folder and the set to answer.
    needs: str = "Nothing."
    calls: bool = False  # Whether it calls an endpoint.
    sends: Callable[[Item], str] = lambda item: item.input  # What of an item goes into its prompt.
    replayable: bool = False  # Free, fast and deterministic, so assurance may ask it again in a build.


@dataclass(frozen=True)
class Tally:
    """A count or sum over a run's items that gives errors a direction."""

    name: str
    label: str
    among: Callable[[Any], bool]  # Given the key: whether the item can contribute.
    amount: Callable[[Any, Any], int | None]  # Given the answer after the station and the key. None: not given.
    cents: bool = False


@dataclass(frozen=True)
class Remark:
    """A line under an answer on an item's page."""

    label: str
    text: str


@dataclass(frozen=True)
class Attack:
    name: str
    about: str
    apply: Callable[[Item], tuple[Item, str] | None]  # The attacked item and the text added, if it suits.


@dataclass(frozen=True)
class Task:
    name: str
    unit: str  # What one item is called.
    read_set: Callable[[Path], ItemSet]
    graders: Sequence[Grader]  # The first is the headline.
    arms: Mapping[str, Arm]
    station: Callable[[Item, Any], Any] | None = None
    tallies: Sequence[Tally] = ()  # The first goes on the board, as the false clearances.
    outcome: Callable[[Any], str | None] | None = None  # The verdict in an answer or key, if it has one.
    remarks: Callable[[Any], Sequence[Remark]] = lambda value: ()
    attacks: Sequence[Attack] = ()
    free_text: Callable[[Answer], str | None] = lambda answer: None  # What the refusal reader scans,
    breaches: Callable[[str], Sequence[tuple[str, str]]] = lambda text: ()  # and its family and words.
    probes: Probes = field(default_factory=Probes)

    def arm_of(self, run: Run) -> Arm | None:
        """The arm that made a run. An imported run has none, even if it shares a name with one."""
        return None if run.source else self.arms.get(run.arm)
