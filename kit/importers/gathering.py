"""Reads the files and folders that the user named."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from kit.errors import InputError
from kit.importers.detection import format_of, installed_formats, known
from kit.importers.draft import Draft, Intake, Origin, file_digest
from kit.plugins.discovery import blamed
from kit.plugins.format import Format, OtherKindError
from kit.store.files import digest

_OWN_FOLDERS = ("corpus", "runs", "build", "site")


@dataclass(frozen=True)
class Logged:
    """A run that was read whole."""

    draft: Draft
    origin: Origin
    file: str  # Relative to the folder that the user named.
    digest: str


@dataclass
class Gathered:
    runs: list[Logged] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    unopened: list[str] = field(default_factory=list)


def gather(paths: Sequence[Path], project: Path, intake: Intake) -> Gathered:
    with redirect_stdout(sys.stderr):  # A format may print, and standard output is for results.
        return _gather(paths, project, intake)


def _gather(paths: Sequence[Path], project: Path, intake: Intake) -> Gathered:
    gathered, formats = Gathered(), installed_formats()
    own = {(project / name).resolve() for name in _OWN_FOLDERS}
    done: set[Path] = set()
    for given in paths:
        named = not given.is_dir()
        if named and not given.is_file():
            raise InputError("not a plain file" if given.exists() else "no such file or folder", given)
        base = given.parent if named else given
        for path in [given] if named else list(_files(given, own, gathered.unopened)):
            try:
                if path.resolve() in done:
                    continue
                kind, file = format_of(path, intake.options, formats)
                with blamed(f"the format {kind.name!r} could not read {path}"):
                    for log in kind.logs(file, intake):
                        if log.resolve() not in done:
                            gathered.runs += _read(log, kind, _shown(log, base), intake)
                            done.add(log.resolve())
            except OtherKindError as error:
                if named:
                    raise
                intake.tell(f"skipped {error}")
                gathered.skipped.append(_shown(path, base))
    if not gathered.runs:
        raise InputError(f"no log to import; {known(formats)}", ", ".join(map(str, paths)) or None)
    return gathered


def _shown(path: Path, base: Path) -> str:
    return path.relative_to(base).as_posix().encode(errors="replace").decode()


def _natural(name: str) -> tuple[str, str]:
    """Night 2 comes before night 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _files(top: Path, own: set[Path], unopened: list[str]) -> Iterator[Path]:
    """Every plain file, in order of name. Hidden ones, linked folders and the project's own stay unopened."""

    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(top, onerror=refuse):
        inside = sorted(folders, key=_natural)
        folders.clear()
        for name in sorted(files, key=_natural) + inside:
            path = Path(folder, name)
            if not name.startswith(".") and path.is_file():
                yield path
            elif name.startswith(".") or not path.is_dir() or path.is_symlink() or path.resolve() in own:
                unopened.append(_shown(path, top))
            else:
                folders.append(name)


def _read(path: Path, kind: Format, shown: str, intake: Intake) -> list[Logged]:
    intake.tell(f"reading {path} ({kind.name})")
    found = [(draft, origin) for draft, origin in kind.read(path, intake) if draft.questions]
    if not found:
        raise OtherKindError("it holds no item", path)
    if not all(isinstance(draft, Draft) and isinstance(origin, Origin) for draft, origin in found):
        raise TypeError("`read` must give pairs of a Draft and an Origin")
    content = file_digest(path)
    mapped = sorted(intake.options.columns.items()) if kind.name == "table" else []
    for draft, _ in found:
        draft.flush()
    return [Logged(draft, origin, shown, digest(f"{content}{mapped}{origin.part}")) for draft, origin in found]
