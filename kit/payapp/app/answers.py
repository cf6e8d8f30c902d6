"""Every answer that the app can show for a pack: recorded ones, and live ones."""

from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from kit import display
from kit.errors import InputError
from kit.payapp.app.asking import Asking
from kit.payapp.arms.table import ARMS
from kit.payapp.checking import Check, check_answer, check_item
from kit.running.chat.settings import ENV_FILE, load_settings
from kit.store.items import Item
from kit.store.run_files import StoredRun
from kit.store.runs import Answer, Kind

FLOORS = tuple(name for name, arm in ARMS.items() if arm.kind is Kind.FLOOR)

_EXTRAS = {
    "local": ("numpy", "huggingface_hub", "safetensors", "tokenizers"),
    "models": ("httpx", "httpx_sse", "platformdirs"),
}


class Entry(Struct, frozen=True):
    arm: str
    run: str | None  # None for a live answer.
    check: Check

    @property
    def name(self) -> str:
        return f"run:{self.run}" if self.run else f"live:{self.arm}"


def lacking(arm: str, root: Path) -> str | None:
    """What this arm needs and does not have, in a sentence."""
    if arm in FLOORS:
        return None
    extra = "models" if ARMS[arm].calls else "local"
    steps = [] if all(map(find_spec, _EXTRAS[extra])) else [f'run pip install ".[{extra}]" in the repository']
    try:
        missing = load_settings(root).missing if ARMS[arm].calls else ()
    except InputError as error:
        return f"{ENV_FILE}: {error.cause}."
    if missing:
        steps.append(f"set {display.listed(list(missing))} in the environment or in {ENV_FILE}")
    return f"To use this, {', then '.join(steps)}." if steps else None


def entries(item: Item, recorded: list[tuple[StoredRun, Answer]], asking: Asking, shown: str) -> list[Entry]:
    """In the arms' order. Floors are answered afresh, and one that a run agrees with is listed once."""
    found = [
        Entry(stored.run.arm, stored.run.id, check_answer(item.id, item.context, answer)) for stored, answer in recorded
    ]
    for arm in ARMS:
        if arm not in FLOORS:
            if kept := asking.kept(arm, item):
                found.append(Entry(arm, None, kept))
            continue
        live = Entry(arm, None, check_item(item, item.id, ARMS[arm].open(asking.root, None)))
        same = [each for each in found if each.arm == arm and each.check.result == live.check.result]
        if live.name == shown or not same:
            found = [each for each in found if each not in same] + [live]
    order = {arm: place for place, arm in enumerate(ARMS)}
    return sorted(found, key=lambda each: order.get(each.arm, len(order)))
