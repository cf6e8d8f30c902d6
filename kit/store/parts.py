"""A file that would be too large to publish, written as several: `name.csv`, `name~2.csv` and so on."""

from collections.abc import Iterable
from itertools import count, takewhile
from pathlib import Path

MOST_FILE_BYTES = 19_000_000
"""Under the 25 MiB at which some static hosts refuse a file, and far under git hosts' limits."""


def _part(path: Path, number: int) -> Path:
    return path if number == 1 else path.with_stem(f"{path.stem}~{number}")


def write_parts(path: Path, records: Iterable[bytes], head: bytes = b"") -> None:
    """No record is split, and each part starts with `head`."""
    waiting = iter(records)
    record = next(waiting, None)
    for number in count(1):
        with _part(path, number).open("wb") as file:
            size = file.write(head)
            while record is not None and (size == len(head) or size + len(record) <= MOST_FILE_BYTES):
                size += file.write(record)
                record = next(waiting, None)
        if record is None:
            return


def parts_of(path: Path) -> list[Path]:
    return list(takewhile(Path.is_file, (_part(path, number) for number in count(1))))
