"""Runs a model beside the page that waits for it, once for each pack, and keeps what it answered."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from kit import display
from kit.errors import InputError
from kit.payapp.app.recent import Recent
from kit.payapp.arms.table import ARMS
from kit.payapp.checking import Check, check_answer
from kit.plugins.task import Reader
from kit.store.files import digest
from kit.store.items import Item
from kit.store.runs import Call

MOST_KEPT = 200


@dataclass
class Job:
    """One asking of one arm about one pack."""

    pages: set[str]  # Those whose button asked for it.
    doing: str = "Starting"
    began: float = field(default_factory=time.monotonic)
    done: threading.Event = field(default_factory=threading.Event)
    failure: str | None = None  # Why it left nothing new to show.

    @property
    def progress(self) -> str:
        return f"{self.doing}: {time.monotonic() - self.began:.0f} s so far."


class Asking:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._kept: Recent[Check] = Recent(MOST_KEPT)
        self._jobs: Recent[Job] = Recent(MOST_KEPT)
        self._starting = threading.Lock()
        self._readers: dict[str, Reader] = {}
        # A reader on this machine is slow to load, and does not promise to be safe across threads.
        self._turns = {name: threading.Lock() for name in ARMS}

    def kept(self, arm: str, item: Item) -> Check | None:
        """The arm's answer to this pack, under the previous total that it has now."""
        kept = self._kept.get(_key(arm, item))
        return kept and check_answer(item.id, item.context, kept.answer, kept.calls)

    def start(self, arm: str, item: Item, page: str, again: bool) -> Job | None:
        """None if a usable answer is kept. A second click or a reload, told by its `page`, gets the first one's job."""
        key = _key(arm, item)
        with self._starting:
            job, kept = self._jobs.get(key), self._kept.get(key)
            if job is None or (job.done.is_set() and page not in job.pages):
                if kept and kept.recomputed and not again:
                    return None
                job = Job(set())
                self._jobs.put(key, job)
                threading.Thread(target=self._run, args=(job, arm, item), daemon=True).start()
            job.pages |= {page} - {""}
            return job

    def _run(self, job: Job, arm: str, item: Item) -> None:
        job.failure = "The arm stopped with an error. The terminal that runs the app shows it."
        try:
            check = (self._call if ARMS[arm].calls else self._read)(job, arm, item)
            earlier = self._kept.get(_key(arm, item))
            if earlier and earlier.recomputed and not check.recomputed:
                job.failure = f"There is no new answer: {check.unanswered}. The earlier one is kept."
            else:
                self._kept.put(_key(arm, item), check)
                job.failure = None
        except InputError as error:
            job.failure = str(error)
        finally:
            job.done.set()

    def _call(self, job: Job, arm: str, item: Item) -> Check:
        calls: list[Call] = []

        def log(call: Call) -> None:
            calls.append(call)
            job.doing = f"Waiting for your endpoint, after {display.count(len(calls), 'call')} with no answer"

        job.doing = "Waiting for your endpoint"
        answer = ARMS[arm].open(self.root, None).answer(item, log)  # Opened anew, for the settings as they are now.
        return check_answer(item.id, item.context, answer, tuple(calls))

    def _read(self, job: Job, arm: str, item: Item) -> Check:
        job.doing = "Waiting for the reader, which is busy with another pack"
        with self._turns[arm]:
            if arm not in self._readers:
                job.doing = "Loading the reader, which the first time on a machine includes downloading it"
                self._readers[arm] = ARMS[arm].open(self.root, None)
            job.doing = f"Reading {display.count(len(item.context.pack.notes), 'note')}"
            return check_answer(item.id, item.context, self._readers[arm].answer(item, lambda call: None))


def _key(arm: str, item: Item) -> str:
    """Without the previous total, on which no reading depends."""
    return f"{arm} {digest(msgspec.json.encode(replace(item.context.pack, file='')))}"
