"""Lock files, which keep two processes from writing the same thing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock

from kit.store.files import refuse_link, refuse_links_out

WRITER = "_write"
"""The lock that every command holds while it changes the project. No run id can have this name."""


def project_lock(root: Path, name: str) -> BaseFileLock:
    """A lock under `.kit/`, a folder that keeps itself out of git."""
    locks = root / ".kit" / "locks"
    for path in (locks.parent, locks, locks / ".gitignore"):
        refuse_link(path)
    locks.mkdir(parents=True, exist_ok=True)
    (locks / ".gitignore").write_bytes(b"*\n")
    return FileLock(locks / f"{name}.lock")


@contextmanager
def changing(root: Path, folder: Path) -> Iterator[None]:
    """Holds the write lock while the block changes `folder`, in which no link may lead out of the project."""
    with project_lock(root, WRITER):
        refuse_links_out(root, folder)
        yield
