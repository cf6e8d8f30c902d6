"""One pack's pre-check: an arm's answer, put through the station."""

from typing import Any

from msgspec import Struct

from kit.payapp.items import pack_item
from kit.payapp.pack import Case
from kit.payapp.sheet import FIELDS
from kit.payapp.station import station
from kit.plugins.task import Reader
from kit.store.runs import Answer, Call

DEFAULT_ARM = "modal"


class Check(Struct, frozen=True):
    file: str
    case: Case
    answer: Answer  # The arm's own.
    result: dict[str, Any]  # After the station.
    calls: tuple[Call, ...] = ()

    @property
    def assumptions(self) -> list[str]:
        if self.case.registered is not None:
            return []
        return [
            f"No register entry was given for {self.case.pack.application}, so the pack's own previous total "
            "stands in. Agreement with the register is NOT_EVALUATED; supply it with --register."
        ]

    def as_json(self) -> dict[str, Any]:
        """A line of `kit check --json`. A field that was not given is null, never empty."""
        fields = {name: self.result.get(name) for name in FIELDS}
        fields["verdict"] = fields["verdict"] or self.result.get("unchecked_verdict")
        return {
            "file": self.file,
            **fields,
            "referred": self.result["referred"],
            "flags": self.result.get("flags"),
            "events": self.result["events"],
            "dropped": self.result["dropped"],
            "recomputed": "flags" in self.result,
            "assumptions": self.assumptions,
            "missing": self.answer.reason,
        }


def check_pack(text: str, file: str, reader: Reader, register: dict[str, int] | None = None) -> Check:
    """Pre-checks the pack printed in `text`. Raises InputError if it is refused."""
    item = pack_item(text, file, register)
    calls: list[Call] = []
    answer = reader.answer(item, calls.append)
    return Check(file, item.context, answer, station(item.context, answer.value), tuple(calls))
