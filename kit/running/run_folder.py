"""Puts a run's folder in place. Other commands see all of a new folder or none of it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kit.errors import InputError
from kit.store.files import read_json
from kit.store.run_files import ANSWERS_FILE, RUN_FILE, run_folders, write_header
from kit.store.runs import Run


class _Sequenced(Struct):
    sequence: int = 0


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder beside `folder`, with an empty file of answers."""
    stage = folder.with_name(f".{folder.name}.new")
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir(parents=True)
    (stage / ANSWERS_FILE).touch()
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def put_in_place(run: Run, stage: Path, folder: Path) -> Run:
    """Numbers the run, and moves `stage` to `folder` unless they are one. The caller holds the write lock."""
    run = replace(run, sequence=_highest_sequence(folder.parent) + 1)
    write_header(stage, run)
    if stage != folder:
        old = folder.with_name(f".{folder.name}.old")
        shutil.rmtree(old, ignore_errors=True)
        if folder.exists():
            folder.rename(old)
        stage.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    return run


def _highest_sequence(runs: Path) -> int:
    highest = 0
    for folder in run_folders(runs):
        with suppress(InputError):  # A damaged run stops only what needs it.
            highest = max(highest, read_json(folder / RUN_FILE, _Sequenced).sequence)
    return highest


def mend_last_line(path: Path) -> None:
    """A kill can leave half a line, and the next record must not be glued to it."""
    data = path.read_bytes() if path.exists() else b""
    if not data or data.endswith(b"\n"):
        return
    start = data.rfind(b"\n") + 1
    with path.open("ab") as file:
        try:
            msgspec.json.decode(data[start:])
            file.write(b"\n")
        except (msgspec.DecodeError, UnicodeDecodeError):
            file.truncate(start)
