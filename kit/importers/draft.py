"""A run while it is being read. Its answers go to disk as they come; only its questions stay in memory."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

import msgspec

from kit.errors import InputError
from kit.qa.items import Question
from kit.store.runs import Answer, Setup, SourceGrader

MOST_ITEMS = 1_000_000
MOST_REPEATS = 1_000
MOST_TRIALS = 5_000_000
MOST_GRADERS = 200
MOST_RUNS = 1_000
LONGEST_ID = 1_000
PROGRESS_EVERY = 5_000

_BUFFER = 2**16


@dataclass(frozen=True)
class Options:
    columns: Mapping[str, str] = field(default_factory=dict)  # A role, such as "input", to a table's column.
    set: str | None = None
    model: str | None = None  # Names the arm, in place of what the log says.
    encoding: str = "utf-8-sig"  # Of CSV and TSV files.


@dataclass(frozen=True)
class Origin:
    """What a log says about one of its runs."""

    tool: str
    arm: str
    dataset: str
    declared: bool = False  # Whether the tool named the dataset, so that the name can be trusted.
    part: str = ""  # Tells apart the runs of one file.
    short: str = ""  # For the run's id, where the arm is too long.
    version: str | None = None
    started: str | None = None
    setup: Setup = field(default_factory=Setup)
    graders: tuple[SourceGrader, ...] = ()
    has_replies: bool = True
    how: str = "Every item in the log."
    available: int | None = None
    beside: tuple[str, ...] = ()  # Names of other files that were read for it.


class Draft:
    def __init__(self, file: Path, spool: Path, counted: Callable[[], None]) -> None:
        self.file = file
        self.spool = spool
        self.questions: dict[str, Question | None] = {}  # In planned order. None: planned, and never seen.
        self.repeats = 1
        self.ranges: dict[str, tuple[float, float] | None] = {}  # Each grader's lowest and highest score.
        self._lines: dict[tuple[str, int], int | None] = {}
        self._buffer = bytearray()
        self._encode = msgspec.json.Encoder().encode_into
        self._counted = counted

    def plan(self, items: Iterable[str], repeats: int = 1) -> None:
        for item in items:
            self.questions.setdefault(item, None)
        self.repeats = max(self.repeats, repeats)
        self._within(len(self.questions), MOST_ITEMS, "items")
        self._within(self.repeats, MOST_REPEATS, "repeats")
        self._within(len(self.questions) * self.repeats, MOST_TRIALS, "planned answers")

    def plan_up_to(self, total: int, first: int) -> None:
        """For a log that counts its items and does not list them. Tools number them from `first`."""
        self._within(total, MOST_ITEMS, "items")
        unused = (str(place) for place in count(first) if str(place) not in self.questions)
        self.plan(list(islice(unused, max(0, total - len(self.questions)))))

    def add(self, question: Question, answer: Answer, line: int | None = None, *, hint: str = "") -> None:
        item, trial = answer.item, (answer.item, answer.repeat)
        if not 0 < len(item) <= LONGEST_ID:
            raise InputError(f"an id must have 1 to {LONGEST_ID:,} characters", self.file, line)
        if trial in self._lines:
            where = f"is on line {self._lines[trial]} and again on line {line}" if line else "comes twice"
            raise InputError(f"the id {item!r} {where}; give each item its own id{hint}", self.file, line)
        self._lines[trial] = line
        if self.questions.get(item) is None:
            self.questions[item] = question
        self.plan((), answer.repeat + 1)
        for name, grade in answer.grades.items():
            seen, score = self.ranges.setdefault(name, None), grade.score
            if score is not None and not (seen and seen[0] <= score <= seen[1]):
                self.ranges[name] = (min(seen[0], score), max(seen[1], score)) if seen else (score, score)
        self._within(len(self.ranges), MOST_GRADERS, "graders")
        self._encode(answer, self._buffer, -1)
        self._buffer += b"\n"
        if len(self._buffer) > _BUFFER:
            self.flush()
        self._counted()

    @property
    def answered(self) -> int:
        return len(self._lines)

    def flush(self) -> None:
        with self.spool.open("ab") as spool:
            spool.write(self._buffer)
        self._buffer.clear()

    def _within(self, number: int, most: int, what: str) -> None:
        if number > most:
            raise InputError(f"a run has more {what} than the limit of {most:,}", self.file)


Found = list[tuple[Draft, Origin]]


class Intake:
    """What a format's reader is given: the user's options, fresh drafts, and a way to say something."""

    def __init__(self, staging: Path, options: Options, tell: Callable[[str], None]) -> None:
        self.options = options
        self.tell = tell
        self._staging = staging
        self._drafts: dict[Path, int] = {}
        self._spools = count()
        self._records = 0

    def draft(self, file: Path) -> Draft:
        self._drafts[file] = self._drafts.get(file, 0) + 1
        if self._drafts[file] > MOST_RUNS:
            raise InputError(f"the file holds more runs than the limit of {MOST_RUNS:,}", file)
        return Draft(file, self._staging / f"answers-{next(self._spools)}", self._counted)

    def _counted(self) -> None:
        self._records += 1
        if self._records % PROGRESS_EVERY == 0:
            self.tell(f"  {self._records:,} answers so far")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
