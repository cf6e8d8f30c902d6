"""The facts as CSV, safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from kit.analysis.measures import Comparison
from kit.analysis.summaries import Results
from kit.site.items import Listed

_FORMULA_STARTS = ("=", "+", "-", "@")
_RATE_COLUMNS = ("passed", "items", "errors", "rate", "low", "high", "decided_rate", "coverage")


def cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return value


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        # With every text quoted, a spreadsheet that splits on semicolons still finds no formula inside a cell.
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([cell(value) for value in row] for row in rows)


def score_rows(results: Results) -> Iterable[Sequence[object]]:
    yield ("run", "arm", "set", "kind", "grader", *_RATE_COLUMNS)
    for run in results.runs.values():
        for name, grade in run.grades.items():
            yield (
                run.id,
                run.arm,
                run.set,
                run.kind.value,
                name,
                *(getattr(grade.final, c) for c in _RATE_COLUMNS),
            )


def comparison_rows(results: Results) -> Iterable[Sequence[object]]:
    columns = Comparison.__struct_fields__[1:]
    yield columns
    for pair in results.comparisons:
        yield [getattr(pair, column) for column in columns]


def item_rows(items: list[Listed]) -> Iterable[Sequence[object]]:
    labels = list(dict.fromkeys(label for item in items for label in item.slices))
    yield ("item", "run", "score", "missing", *labels)
    for item in items:
        slices = [item.slices.get(label) for label in labels]
        for run, mark in item.marks.items():
            yield (item.id, run, mark.score, mark.reason if mark.score is None else None, *slices)
