"""Every answer that the app can show for a pack: recorded ones, and live ones."""

import threading
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from kit import display
from kit.payapp.app.project_packs import ProjectPacks
from kit.payapp.arms.table import ARMS
from kit.payapp.checking import Check
from kit.payapp.station import station
from kit.plugins.task import Reader
from kit.running.chat.settings import ENV_FILE, load_settings
from kit.store.items import Item
from kit.store.runs import Answer, Kind

FLOORS = tuple(name for name, arm in ARMS.items() if arm.kind is Kind.FLOOR)

_MOST_KEPT = 200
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
    if ARMS[arm].calls and (missing := load_settings(root).missing):
        steps.append(f"set {display.listed(list(missing))} in the environment or in {ENV_FILE}")
    return f"To use this, {', then '.join(steps)}." if steps else None


class Answers:
    """A model's live answers are kept in memory, so that looking at one again costs nothing."""

    def __init__(self, root: Path, packs: ProjectPacks) -> None:
        self.root = root
        self.packs = packs
        self._readers: dict[str, Reader] = {}
        self._kept: dict[tuple[str, str], Answer] = {}
        self._asking = threading.Lock()  # One at a time: no reader promises to be safe across threads.

    def ask(self, arm: str, item: Item) -> None:
        """The only step that runs a model. Floors are answered afresh whenever they are shown."""
        if arm in FLOORS:
            return
        with self._asking:
            reader = self._readers.get(arm) or ARMS[arm].open(self.root, None)
            if not ARMS[arm].calls:  # It is slow to load. The others read their settings anew each time.
                self._readers[arm] = reader
            self._kept[arm, item.digest] = reader.answer(item, lambda call: None)
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]

    def entries(self, item: Item, picked: str | None, shown: str) -> list[Entry]:
        """In the arms' order. A floor that a run agrees with is listed once."""

        def entry(arm: str, run: str | None, answer: Answer) -> Entry:
            return Entry(arm, run, Check(item.id, item.context, answer, station(item.context, answer.value)))

        recorded = self.packs.answers(picked) if picked else []
        found = [entry(stored.run.arm, stored.run.id, answer) for stored, answer in recorded]
        for arm in ARMS:
            if arm not in FLOORS:
                if kept := self._kept.get((arm, item.digest)):
                    found.append(entry(arm, None, kept))
                continue
            live = entry(arm, None, ARMS[arm].open(self.root, None).answer(item, lambda call: None))
            same = [each for each in found if each.arm == arm and each.check.result == live.check.result]
            if live.name == shown or not same:
                found = [each for each in found if each not in same] + [live]
        order = {arm: place for place, arm in enumerate(ARMS)}
        return sorted(found, key=lambda each: order.get(each.arm, len(order)))
