"""Lock files, which keep two processes from writing the same thing."""

from pathlib import Path

from filelock import BaseFileLock, FileLock

from kit.errors import InputError

WRITER = "_write"
"""The lock that every command holds while it changes the project. No run id can have this name."""


def project_lock(root: Path, name: str) -> BaseFileLock:
    """A lock under `.kit/`, a folder that keeps itself out of git."""
    locks = root / ".kit" / "locks"
    for path in (locks.parent, locks, locks / ".gitignore"):
        if path.is_symlink():
            raise InputError("this is a link, and the kit writes through none; remove it", path)
    locks.mkdir(parents=True, exist_ok=True)
    (locks / ".gitignore").write_bytes(b"*\n")
    return FileLock(locks / f"{name}.lock")
