"""Evidence that needs a clock or a browser. A command records it under `runs/_evidence/`; replay only reads it."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta

from kit.store.run_files import read_versioned
from kit.store.runs import Record

SHOTS_FOLDER = "shots"
SHOTS_FILE = "shots.json"
BENCHMARK_FILE = "benchmark.json"


class Shot(Record, frozen=True, kw_only=True):
    file: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9-]*\.png\Z")]  # Beside `shots.json`.
    shows: Literal["success", "limit"]
    title: str
    caption: str
    alt: str
    width: int
    height: int
    set: str | None = None  # The item and run that it shows, if it shows one,
    item: str | None = None
    run: str | None = None
    fields: dict[str, Any] = {}  # and that answer's fields after the station. When they move it is stale.


class Shots(Record, frozen=True, kw_only=True):
    format: int
    taken: str
    browser: str
    shots: tuple[Shot, ...]


class Timing(Record, frozen=True, kw_only=True):
    """One whole process: the median of several runs."""

    job: str
    seconds: float
    megabytes: float
    aim: str


class Benchmark(Record, frozen=True, kw_only=True):
    format: int
    taken: str
    machine: str
    method: str
    timings: tuple[Timing, ...]


Stored = TypeVar("Stored", Shots, Benchmark)


def read_evidence(path: Path, shape: type[Stored]) -> Stored | None:
    return read_versioned(path, shape) if path.exists() else None
