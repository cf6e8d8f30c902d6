"""The rows of JSON Lines, or of a JSON array."""

from collections.abc import Iterator
from pathlib import Path

from kit.importers.decoding import records
from kit.importers.tables.paths import Row


def rows(path: Path, encoding: str) -> Iterator[tuple[int, Row]]:
    return ((line, row) for line, row in records(path, Row, encoding) if row)
