"""Replaces generated folders whole, and only those that the kit made."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kit.errors import InputError
from kit.store.locks import project_lock

MARKER = ".evidence-kit"
_MARKER_TEXT = b"Made by `kit build`, which replaces this folder whole. Keep nothing of your own in it.\n"
_STAGE = ".kit-build"


def new_output(folder: Path) -> Path:
    folder.mkdir()
    (folder / MARKER).write_bytes(_MARKER_TEXT)
    return folder


def refuse_links_out(root: Path, folder: Path) -> None:
    """A link out of the project could put any file of the machine on a public site."""
    entries = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    for path in (folder, *entries):
        if path.is_symlink() and not path.resolve().is_relative_to(root.resolve()):
            raise InputError("this is a link out of the project; put the file itself here", path)


@contextmanager
def staged(root: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """A folder in which to make `names`. They replace the project's only if the block ends well."""
    stage = root / _STAGE
    with project_lock(root, "_write"):
        for path in (stage, *(root / name for name in names)):
            if path.is_symlink():
                raise InputError("this is a link, and `kit build` writes through none; remove it", path)
        _clear(root, names)
        for name in names:
            _refuse_foreign(root / name)
        stage.mkdir()
        try:
            yield stage
            _swap(root, names)
        finally:
            _clear(root, names)


def _refuse_foreign(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or (any(folder.iterdir()) and not (folder / MARKER).is_file())):
        raise InputError("`kit build` did not make this, so it will not replace it; move it away", folder)


def _swap(root: Path, names: tuple[str, ...]) -> None:
    for name in names:
        if (root / name).exists():
            (root / name).rename(root / _STAGE / f"old-{name}")
        (root / _STAGE / name).rename(root / name)


def _clear(root: Path, names: tuple[str, ...]) -> None:
    """Removes the stage, first putting back any folder that a build stopped in mid-swap had moved aside."""
    stage = root / _STAGE
    for name in names:
        if (stage / f"old-{name}").exists() and not (root / name).exists():
            (stage / f"old-{name}").rename(root / name)
    if stage.exists():
        shutil.rmtree(stage)
