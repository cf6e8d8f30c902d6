"""The daily cap on calls, shared by all of a user's processes and projects."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from filelock import FileLock
from msgspec import Struct
from platformdirs import user_state_path

from kit.errors import InputError
from kit.running.chat.settings import Settings
from kit.store.files import pretty_json, read_json, replace_file

COUNT_FILE = "calls-today.json"


class _Count(Struct, frozen=True):
    day: date
    calls: int


@dataclass(frozen=True)
class DailyCap:
    folder: Path
    most: int

    @classmethod
    def of(cls, settings: Settings, root: Path) -> "DailyCap":
        named = settings.get("KIT_STATE_DIR")
        folder = root / Path(named).expanduser() if named else user_state_path("evidence-kit", appauthor=False)
        return cls(folder, settings.whole_number("MAX_CALLS_PER_DAY", 0, 10**9))

    def take(self, today: date) -> bool:
        """Counts a call before it is made, so that one which is killed in flight still counts."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / COUNT_FILE
        with FileLock(path.with_suffix(".lock")):
            count = _Count(today, 0)
            # A caller that read the clock just before midnight must not set the new day's count back.
            if path.exists() and (saved := _read(path)).day >= today:
                count = saved
            if count.calls >= self.most:
                return False
            replace_file(path, pretty_json(_Count(count.day, count.calls + 1)))
        return True


def _read(path: Path) -> _Count:
    try:
        return read_json(path, _Count)
    except InputError as error:
        raise InputError("the day's count of calls is unreadable; delete it to start from 0", path) from error
