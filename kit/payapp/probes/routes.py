"""The ways in which a user gets a pack checked, driven as a user drives them."""

import re
from collections.abc import Callable, Mapping
from html import unescape
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kit.payapp.arms.table import ARMS
from kit.payapp.checking import check_pack
from kit.payapp.items import REGISTER_FILES
from kit.payapp.money import plain
from kit.payapp.parser import read_pack_text
from kit.payapp.register import read_register
from kit.payapp.sheet import FIELDS, READINGS
from kit.plugins.probes import Route
from kit.store.items import Item, ItemSet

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


def _on_page(html: str) -> dict[str, Any]:
    """The verdict, amount and readings as the app prints them. A page without a verdict shows nothing."""
    verdict = re.search(r'<span class="figure verdict[^>]*>([^<]*)', html)
    amount = re.search(r"Supportable to date <span[^>]*>(-?[\d,]+\.\d\d)<", html)
    if verdict is None or amount is None:
        return {"unchecked_verdict": unescape(verdict[1]), "verdict": None} if verdict else {}
    shown: dict[str, Any] = {
        "verdict": unescape(verdict[1]),
        "supportable_to_date": amount[1].replace(",", ""),
    }
    for name, label in zip(READINGS, ("Schedule rows", "Measurements", "Tickets"), strict=True):
        ids = re.search(rf"<dt>{label}</dt>\s*<dd[^>]*>([^<]*)", html)
        shown[name] = ids and [one for one in unescape(ids[1]).split(", ") if one != "none"]
    return shown


def _app(root: Path, item_set: ItemSet, arm: str) -> Ask | None:
    if find_spec("flask") is None:
        return None
    # By name, because the app is built on this task and the task must load without it.
    client = import_module("kit.payapp.app.server").create_app(root).test_client()

    def ask(item: Item) -> Mapping[str, Any]:
        registered = item.context.registered
        form = {"text": item.input, "previous": "" if registered is None else plain(registered), "arm": arm}
        return _on_page(client.post("/", data=form).text)

    return ask


ROUTES = (Route("kit check", _command), Route("the app", _app))
