"""Replaces generated folders whole, and only those that the kit made."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from kit.errors import InputError
from kit.store.files import refuse_link
from kit.store.locks import WRITER, project_lock

OUTPUTS = ("build", "site")
MARKER = ".evidence-kit"
IMPORT_STAGE = ".kit-import"
_MARKER_TEXT = b"Made by `kit build`, which replaces this folder whole. Keep nothing of your own in it.\n"
_STAGE = ".kit-build"


def new_output(folder: Path) -> Path:
    folder.mkdir()
    (folder / MARKER).write_bytes(_MARKER_TEXT)
    return folder


@contextmanager
def staged(root: Path) -> Iterator[Path]:
    """A folder in which to make `build/` and `site/`. They replace the project's only if the block ends well."""
    stage = root / _STAGE
    with project_lock(root, WRITER):
        for path in (stage, *(root / name for name in OUTPUTS)):
            refuse_link(path)
        _clear(root)
        for name in OUTPUTS:
            _refuse_foreign(root / name)
        stage.mkdir()
        try:
            yield stage
            _swap(root)
        finally:
            _clear(root)


def clear_leftovers(root: Path) -> None:
    """Clears what a killed writer left. While another is at work, what is there is that one's, and stays."""
    stages = [path for path in (root / _STAGE, root / IMPORT_STAGE) if path.exists() and not path.is_symlink()]
    if stages:
        with suppress(Timeout, OSError), project_lock(root, WRITER).acquire(timeout=0):
            _clear(root)
            for stage in stages:
                shutil.rmtree(stage, ignore_errors=True)


def _refuse_foreign(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or (any(folder.iterdir()) and not (folder / MARKER).is_file())):
        raise InputError("`kit build` did not make this, so it will not replace it; move it away", folder)


def _swap(root: Path) -> None:
    for name in OUTPUTS:
        if (root / name).exists():
            (root / name).rename(root / _STAGE / f"old-{name}")
        (root / _STAGE / name).rename(root / name)


def _clear(root: Path) -> None:
    """Removes the stage, first putting back any folder that a build stopped in mid-swap had moved aside."""
    stage = root / _STAGE
    for name in OUTPUTS:
        if (stage / f"old-{name}").exists() and not (root / name).exists():
            (stage / f"old-{name}").rename(root / name)
    if stage.exists():
        shutil.rmtree(stage)
