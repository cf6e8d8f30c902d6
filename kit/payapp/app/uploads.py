"""Uploaded files. A page cannot fill a file field again, so the app holds the bytes and the page names them."""

from collections.abc import Sequence
from dataclasses import dataclass

from werkzeug.datastructures import FileStorage

from kit.payapp.app.recent import Recent
from kit.payapp.sources import MOST_FILE_BYTES, is_litter, is_read
from kit.store.files import digest

MOST_HELD_BYTES = 400_000_000
_OVERHEAD = 1000  # So that empty files are forgotten too.


@dataclass
class Upload:
    digest: str
    name: str
    omitted: bool = False  # It stays on the page, and is left out of the check.

    @property
    def value(self) -> str:
        """As the page carries it."""
        return f"{self.digest} {self.name}"

    @classmethod
    def sent(cls, value: str, omitted: Sequence[str]) -> "Upload":
        held, _, name = value.partition(" ")
        return cls(held, name, value in omitted)


class Uploads:
    def __init__(self) -> None:
        self._held: Recent[bytes] = Recent(MOST_HELD_BYTES, lambda data: len(data) + _OVERHEAD)

    def hold(self, name: str, data: bytes) -> Upload:
        upload = Upload(digest(data), name)
        self._held.put(upload.digest, data)
        return upload

    def data(self, upload: Upload) -> bytes | None:
        return self._held.get(upload.digest)

    def take(self, sent: Sequence[FileStorage]) -> tuple[str, list[Upload]]:
        """What to call the files together, and each as `kit check` would have it from their folder."""
        paths = {tuple(file.filename.split("/")): file for file in sent if file.filename}
        tops = {parts[0] if len(parts) > 1 else "" for parts in paths}
        folder = tops.pop() if len(tops) == 1 else ""
        alone = len(paths) == 1 and not folder
        files = {"/".join(parts[bool(folder) :]): file for parts, file in paths.items()}
        taken = [
            self.hold(name, file.read(MOST_FILE_BYTES + 1) if alone or is_read(name) else b"")
            for name, file in sorted(files.items())
            if alone or not is_litter(name)
        ]
        return folder or (taken[0].name if len(taken) == 1 else "the uploaded files"), taken
