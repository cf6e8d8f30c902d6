"""The ways in which a user gets a pack checked, driven as a user drives them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kit.payapp.arms.table import ARMS
from kit.payapp.checking import check_pack
from kit.payapp.items import REGISTER_FILES
from kit.payapp.parser import read_pack_text
from kit.payapp.register import read_register
from kit.payapp.sheet import FIELDS
from kit.probes import Route
from kit.records.corpus import Item, ItemSet

Ask = Callable[[Item], Mapping[str, Any]]


def _fields(shown: Mapping[str, Any]) -> dict[str, Any]:
    """Under the station's names: a verdict that it could not recompute is the arm's own."""
    fields = {name: shown[name] for name in (*FIELDS, "referred")}
    if not shown["recomputed"]:
        fields["unchecked_verdict"] = fields.pop("verdict")
    return fields


def _command(root: Path, item_set: ItemSet, arm: str) -> Ask:
    folder = root / "corpus" / item_set.name
    registers = [read_register(folder / name) for name in REGISTER_FILES if name in item_set.read]
    files = {Path(name).stem: name for name in item_set.read}
    reader = ARMS[arm].open(root, None)

    def ask(item: Item) -> Mapping[str, Any]:
        text = read_pack_text(folder / files[item.id])
        return _fields(check_pack(text, files[item.id], reader, next(iter(registers), None)).as_json())

    return ask


ROUTES = (Route("kit check", _command),)
