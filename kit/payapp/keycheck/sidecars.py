"""Reads the files beside the packs: the key, the events and the register."""

import csv
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from .events import Effect, Event
from .outcome import Outcome
from .pack import hundredths, iso_day
from .readings import Readings

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class KeyRow:
    readings: Readings
    outcome: Outcome


@dataclass(frozen=True)
class Sidecar(Generic[_T]):
    """The rows that could be read, by name, and a message for each that could not."""

    rows: dict[str, _T]
    faults: list[str]


def read_key(path: Path) -> Sidecar[KeyRow]:
    return _read(path, _numbered, _key_row)


def read_events(path: Path) -> Sidecar[list[Event]]:
    return _read(path, _numbered, _events_row)


def read_register(path: Path) -> Sidecar[int]:
    return _read(path, _register_records, _register_row)


def _read(
    path: Path,
    records: Callable[[str], Iterator[tuple[int, Any]]],
    read: Callable[[Any], tuple[str, _T]],
) -> Sidecar[_T]:
    rows: dict[str, _T] = {}
    faults = []
    try:
        for number, record in records(path.read_text(encoding="utf-8-sig", errors="replace")):
            try:
                name, row = read(record)
                if not name:
                    raise ValueError("the row names no pack or application")
                if name in rows:
                    raise ValueError(f"{name} already has a row")
                rows[name] = row
            except ValueError as error:
                faults.append(f"{path.name} line {number}: {error}")
    except OSError as error:
        faults.append(f"{path.name}: {error.strerror}")
    except csv.Error as error:
        faults.append(f"{path.name}: {error}")
    return Sidecar(rows, faults)


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _register_records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(text.split("\n"))
    names: list[str] = []
    for record in reader:
        cells = [cell.strip() for cell in record]
        if not names:
            headings = [cell.lower().replace(" ", "_") for cell in cells]
            names = headings if {"application", "previously_certified"} <= set(headings) else []
        elif any(cells[len(names) :]):
            # An unquoted 175,385.00 would otherwise be read as 175.
            raise csv.Error(f"line {reader.line_num} has more cells than headings; quote amounts with commas")
        elif any(cells):
            yield reader.line_num, dict(zip(names, cells, strict=False))
    if not names:
        raise csv.Error("no line has the comma-separated headings application and previously_certified")


def _json(line: str) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON at column {error.colno} ({error.msg})") from None


def _field(record: object, name: str, kind: type[_T]) -> _T:
    value = record.get(name) if isinstance(record, dict) else None
    if isinstance(value, kind):
        return value
    raise ValueError(f"{name} is missing or is not a {'list' if kind is list else 'string'}")


def _names(record: object, name: str) -> tuple[str, ...]:
    values = _field(record, name, list)
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f"{name} is not a list of strings")
    return tuple(values)


def _key_row(line: str) -> tuple[str, KeyRow]:
    record = _json(line)
    ids = (_names(record, name) for name in ("sov_rows", "progress_rows", "stored_tickets"))
    readings = Readings(*(frozenset(map(str.upper, reading)) for reading in ids))
    supportable = hundredths(_field(record, "supportable_to_date", str))
    outcome = Outcome(supportable, _names(record, "exceptions"), _field(record, "verdict", str))
    return _field(record, "file", str), KeyRow(readings, outcome)


def _events_row(line: str) -> tuple[str, list[Event]]:
    record = _json(line)
    return _field(record, "file", str), [_event(event) for event in _field(record, "events", list)]


def _event(record: object) -> Event:
    effect = Effect(_field(record, "effect", str))
    valued = isinstance(record, dict) and record.get("value") is not None
    value = hundredths(_field(record, "value", str)) if valued else None
    return Event(_field(record, "record", str).upper(), effect, iso_day(_field(record, "day", str)), value)


def _register_row(record: dict[str, str]) -> tuple[str, int]:
    return _field(record, "application", str).upper(), hundredths(_field(record, "previously_certified", str))
