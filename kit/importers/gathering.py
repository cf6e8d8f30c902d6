"""Reads the files and folders that the user named."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kit.errors import InputError
from kit.importers import lm_eval
from kit.importers.columns import NoRepliesError
from kit.importers.draft import Draft, Intake, Origin, file_digest
from kit.importers.formats import KNOWN, LM_EVAL, LM_EVAL_RESULTS, Format, OtherKindError, format_of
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
    gathered = Gathered()
    own = {(project / name).resolve() for name in _OWN_FOLDERS}
    done: set[Path] = set()
    for given in paths:
        named = not given.is_dir()
        if named and not given.is_file():
            raise InputError("not a plain file" if given.exists() else "no such file or folder", given)
        base = given.parent if named else given
        for path in [given] if named else list(_files(given, own, gathered.unopened)):
            try:
                for log, kind in _logs(path, intake):
                    if log.resolve() not in done:
                        gathered.runs += _read(log, kind, _shown(log, base), intake)
                        done.add(log.resolve())
            except (OtherKindError, NoRepliesError) as error:
                if named:
                    raise
                intake.tell(f"skipped {error}")
                gathered.skipped.append(_shown(path, base))
    if not gathered.runs:
        raise InputError(f"no log to import; {KNOWN}", ", ".join(map(str, paths)) or None)
    return gathered


def _shown(path: Path, base: Path) -> str:
    return path.relative_to(base).as_posix().encode(errors="replace").decode()


def _files(top: Path, own: set[Path], unopened: list[str]) -> Iterator[Path]:
    """Every plain file, in order of name. Hidden ones, linked folders and the project's own stay unopened."""

    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(top, onerror=refuse):
        inside = sorted(folders)
        folders.clear()
        for name in sorted(files) + inside:
            path = Path(folder, name)
            if not name.startswith(".") and path.is_file():
                yield path
            elif name.startswith(".") or not path.is_dir() or path.is_symlink() or path.resolve() in own:
                unopened.append(_shown(path, top))
            else:
                folders.append(name)


def _logs(path: Path, intake: Intake) -> list[tuple[Path, Format]]:
    """The file itself, or the samples files that an lm-eval results file stands for."""
    if (kind := format_of(path, intake.options)) is not LM_EVAL_RESULTS:
        return [(path, kind)]
    beside = [other for other in sorted(path.parent.glob("*.jsonl")) if other.is_file() and other.stat().st_size]
    logs = [log for log in beside if lm_eval.results_for(log)[0] == path and _is_samples(log, intake)]
    if not logs:
        raise OtherKindError("lm-eval totals with no samples file beside them; run it with --log_samples", path)
    return [(log, LM_EVAL) for log in logs]


def _is_samples(path: Path, intake: Intake) -> bool:
    try:
        return format_of(path, intake.options) is LM_EVAL
    except OtherKindError:
        return False


def _read(path: Path, kind: Format, shown: str, intake: Intake) -> list[Logged]:
    intake.tell(f"reading {path} ({kind.name})")
    found = [(draft, origin) for draft, origin in kind.read(path, intake) if draft.questions]
    if not found:
        raise OtherKindError("it holds no item", path)
    content = file_digest(path)
    mapped = sorted(intake.options.columns.items()) if kind.name == "table" else []
    for draft, _ in found:
        draft.flush()
    return [Logged(draft, origin, shown, digest(f"{content}{mapped}{origin.part}")) for draft, origin in found]
