"""What the user typed or uploaded, and the pack and previous total that it comes to."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from werkzeug.datastructures import FileStorage

from kit.display import upper_first
from kit.errors import InputError
from kit.payapp.items import pack_item
from kit.payapp.money import grouped, parse_cents
from kit.payapp.parser import MAX_PACK_BYTES, parse_pack, read_pack_text
from kit.payapp.register import read_register
from kit.store.items import Item

T = TypeVar("T")


class FieldError(Exception):
    """Bad input, and the form field beside which to say so."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass
class Form:
    """It is shown again as it was sent, so that an error loses nothing."""

    text: str = ""
    previous: str = ""
    checked: str = ""  # The application and previous total of the last check.
    notices: list[str] = field(default_factory=list)

    @classmethod
    def sent(cls, fields: Mapping[str, str]) -> "Form":
        text = fields.get("text", "").replace("\r\n", "\n")  # Browsers send every line end as CR LF.
        return cls(text, fields.get("previous", "").strip(), fields.get("checked", ""))

    def fill(self, item: Item) -> None:
        registered = item.context.registered
        self.text, self.previous = item.input, "" if registered is None else grouped(registered)
        self.checked = f"{item.context.pack.application} {self.previous}"

    def read(self, files: Mapping[str, FileStorage]) -> Item:
        """An uploaded pack or register replaces what was typed, once it has been read without fault."""
        source = "upload" if files.get("upload") else "text"
        text = _read_upload(files, "upload", read_pack_text) if source == "upload" else self.text
        if not text.strip():
            cause = "The file is empty." if source == "upload" else "Paste a pack here, or choose a file."
            raise FieldError(source, cause)
        if len(text.encode()) > MAX_PACK_BYTES:
            raise FieldError(source, f"This is over {MAX_PACK_BYTES // 1_000_000} MB, the limit for a pack.")
        try:
            application = parse_pack(text).application
        except InputError as error:
            raise FieldError(source, _placed(error)) from error
        self.text = text
        item = pack_item(text, "pack", self._register(application, files))
        self.fill(item)
        return item

    def _register(self, application: str, files: Mapping[str, FileStorage]) -> dict[str, int]:
        if files.get("register"):
            register = _read_upload(files, "register", read_register)
            if application in register:
                return register
            self.notices.append(f"The register has no row for {application}.")
        if not self.previous:
            return {}
        earlier, _, total = self.checked.partition(" ")
        if total == self.previous and earlier != application:
            self.notices.append(f"The previous total, {total}, was for {earlier}, so it was cleared.")
            return {}
        try:
            return {application: parse_cents(self.previous)}
        except ValueError as error:
            raise FieldError("previous", f"{error}.") from error


def _read_upload(files: Mapping[str, FileStorage], name: str, read: Callable[[Path], T]) -> T:
    """Through a file, so that the app accepts and refuses exactly what `kit check` does."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        files[name].save(path)
        try:
            return read(path)
        except InputError as error:
            raise FieldError(name, f"{files[name].filename}: {_placed(error)}") from error


def _placed(error: InputError) -> str:
    if error.line:
        return f"Line {error.line}: {error.cause}."
    return f"{upper_first(error.cause)}."
