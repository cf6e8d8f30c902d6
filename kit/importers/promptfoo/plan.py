"""Which of promptfoo's rows are one item, and which of its repeats each is."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import msgspec

from kit.importers.draft import Draft
from kit.importers.naming import counted
from kit.importers.promptfoo import rows
from kit.importers.promptfoo.schema import Provider, Row
from kit.store.files import digest

LONGEST_NAME = 60


@dataclass
class Column:
    """One provider with one prompt."""

    draft: Draft
    index: int | None
    provider: Provider
    prompt: str
    rows: defaultdict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    judges: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    measured: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # A metric's items.
    scored: bool = False  # Whether any score is more than its pass or fail.
    unchecked: int = 0
    stripped: bool = False  # Whether the replies were left out of the file.


@dataclass(frozen=True)
class Case:
    """A test, as its first row tells of it."""

    place: int
    name: str
    variables: str  # A digest.
    for_all: bool  # False where the test names the providers or prompts that it is for.
    repeats: int | None  # Where the test sets its own.
    stripped: bool  # Its prompt has variables and its row has none, so equal rows need not be one test.

    @classmethod
    def of(cls, row: Row, place: int) -> "Case":
        given, some = rows.variables(row), row.test_case and (row.test_case.providers or row.test_case.prompts)
        stripped = not given and "{{" in (row.prompt.label or row.prompt.display or "")
        variables = digest(msgspec.json.encode(given, order="sorted"))
        return cls(place, rows.given_name(row), variables, not some, rows.own_repeats(row), stripped)


Slots = dict[int, tuple[Column, str, int]]
"""Each row's column, item and repeat."""


def plan(columns: list[Column], tests: dict[str, Case], metrics: dict[str, set[str]], declared: int | None) -> Slots:
    """A test written twice, among others written once, is two items."""
    usual = _usual_repeats(columns, tests, declared)
    names = Counter(test.name for test in tests.values())
    taken: Counter[str] = Counter()
    slots: Slots = {}
    planned: dict[str, int] = {}
    for key, test in sorted(tests.items(), key=lambda entry: entry[1].place):
        usable = 0 < len(test.name) <= LONGEST_NAME and names[test.name] == 1
        name = test.name if usable else f"test-{test.variables[:8]}"
        repeats, items = test.repeats or usual, []
        for _ in range(math.ceil(max(len(column.rows.get(key, ())) for column in columns) / repeats)):
            items.append(counted(name, taken))
        planned |= dict.fromkeys(items, repeats)
        for column in columns:
            found = sorted(column.rows.get(key, ()))
            if found or test.for_all:
                column.draft.plan(items, repeats)
                for metric in metrics[key]:
                    column.measured[metric] += items
            for place, (_, number) in enumerate(found):
                slots[number] = (column, items[place // repeats], place % repeats)
    for draft in (column.draft for column in columns):
        draft.fewer_repeats = {item: planned[item] for item in draft.questions if planned[item] < draft.repeats}
    return slots


def _usual_repeats(columns: list[Column], tests: dict[str, Case], declared: int | None) -> int:
    """Older files do not record `--repeat`, and then it is what every test's count of rows shares."""
    counts = [(tests[key], len(found)) for column in columns for key, found in column.rows.items()]
    if declared:
        return min(declared, max((count for _, count in counts), default=1))
    return math.gcd(*(count for test, count in counts if not test.repeats and not test.stripped)) or 1
