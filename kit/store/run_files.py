"""The `runs/` folder."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from kit.errors import InputError
from kit.store.files import CutLineError, pretty_json, read_json, read_lines, replace_file
from kit.store.runs import FORMAT_VERSION, NO_REPLY, Answer, Call, Run

T = TypeVar("T")

RUN_FILE = "run.json"
ANSWERS_FILE = "answers.jsonl"
CALLS_FILE = "calls.jsonl"
EVIDENCE_FOLDER = "_evidence"
"""Under `runs/`: screenshots, benchmarks and the frozen replay. No run id can have this name."""

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,119}")


class _Versioned(Struct):
    format: int


class StoredRun(Struct, frozen=True):
    run: Run
    answers: dict[tuple[str, int], Answer]  # By item and repeat.
    calls: tuple[Call, ...] = ()
    warnings: tuple[str, ...] = ()


def checked_name(name: str, what: str) -> str:
    """A run id or set name, which becomes a folder's name and part of a page's."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot be {what}: use up to 120 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit"
        )
    return name


def run_folders(runs: Path) -> list[Path]:
    if not runs.is_dir():
        return []
    return sorted(
        (path for path in runs.iterdir() if path.is_dir() and not path.name.startswith((".", "_"))),
        key=lambda path: path.name,
    )


def read_versioned(path: Path, shape: type[T]) -> T:
    """The version is read first, so that a newer file is named as such whatever else has changed in it."""
    version = read_json(path, _Versioned).format
    if version != FORMAT_VERSION:
        advice = "upgrade evidence-kit" if version > FORMAT_VERSION else "no release wrote that version"
        raise InputError(f"format version {version} is unknown; this kit reads {FORMAT_VERSION}: {advice}", path)
    return read_json(path, shape)


def read_header(folder: Path) -> Run:
    path = folder / RUN_FILE
    run = read_versioned(path, Run)
    if run.id != folder.name:
        raise InputError(f"the run's id is {run.id!r} but its folder is {folder.name!r}; make them agree", path)
    try:
        checked_name(run.id, "a run id")
    except InputError as error:
        raise InputError(error.cause, path) from error
    if not run.planned:
        raise InputError("the run plans no item", path)
    return run


def write_header(folder: Path, run: Run) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    replace_file(folder / RUN_FILE, pretty_json(run))


def read_run(folder: Path) -> StoredRun:
    """A run with every whole answer. A cut last line costs that line alone, and leaves a warning."""
    run = read_header(folder)
    warnings: list[str] = []
    answers: dict[tuple[str, int], Answer] = {}
    replaced = []
    for number, answer in _whole_lines(folder / ANSWERS_FILE, Answer, warnings):
        if answer.item not in run.planned or answer.repeat >= run.repeats:
            cause = f"item {answer.item!r}, repeat {answer.repeat}, is not in the run's plan"
            raise InputError(cause, folder / ANSWERS_FILE, number)
        earlier = answers.get((answer.item, answer.repeat))
        if earlier and earlier.reason not in NO_REPLY and earlier != answer:
            replaced.append(number)
        answers[answer.item, answer.repeat] = answer
    if replaced:
        warnings.append(
            f"runs/{run.id}/{ANSWERS_FILE}:{replaced[0]}: this item already had a reply, and `kit run` never asks "
            f"for a second; the later line counts (such lines: {len(replaced)})"
        )
    calls = tuple(call for _, call in _whole_lines(folder / CALLS_FILE, Call, warnings))
    if not run.source and (lost := len(unlisted(answers.values(), calls))):
        warnings.append(
            f"runs/{run.id}/{CALLS_FILE}: it lacks the calls of {lost} answers, whose own token counts stand in"
        )
    return StoredRun(run, answers, calls, tuple(warnings))


def unlisted(answers: Iterable[Answer], calls: Iterable[Call]) -> list[Answer]:
    """Answers that used tokens and have no line in the ledger."""
    listed = {(call.item, call.repeat) for call in calls}
    return [answer for answer in answers if answer.usage and (answer.item, answer.repeat) not in listed]


def _whole_lines(path: Path, shape: type[T], warnings: list[str]) -> list[tuple[int, T]]:
    records: list[tuple[int, T]] = []
    try:
        if path.exists():
            records.extend(read_lines(path, shape))
    except CutLineError as cut:
        place = f"runs/{path.parent.name}/{path.name}:{cut.line}"
        warnings.append(f"{place}: {cut.cause}; the {len(records)} whole records before it are kept")
    return records
