"""Which set a run's questions join, and what sets and runs are called."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from kit.errors import InputError
from kit.importers.gathering import Logged
from kit.project import PROSE_FOLDER, Project
from kit.qa.items import ITEMS_FILE, Question, read_questions
from kit.qa.targets import targets
from kit.store.files import read_lines
from kit.store.runs import Run

LONGEST_SLUG = 40
LONGEST_HINT = 20


@dataclass
class GrowingSet:
    """A set, with what this import adds to it."""

    name: str
    file: Path
    questions: dict[str, Question] = field(default_factory=dict)
    changes: dict[str, Question] = field(default_factory=dict)
    tools: set[str] = field(default_factory=set)  # Those whose runs answer it.

    def overlap(self, run: Logged) -> tuple[int, str | None]:
        """How many of the run's questions are here already, and the first id that means another here."""
        shared = 0
        for item, new in run.draft.questions.items():
            old = self.questions.get(item)
            if new and old and not _is_unknown(old):
                if old.input != new.input or (old.target != new.target and _key(old) != _key(new)):
                    return shared, item
                shared += 1
        return shared, None

    def take(self, run: Logged) -> None:
        self.tools.add(run.origin.tool)
        for item, new in run.draft.questions.items():
            old = self.questions.get(item)
            if old is None or (new and _is_unknown(old)):
                self.questions[item] = self.changes[item] = new or Question(id=item, input="")

    def lines(self) -> Iterator[Any]:
        """The new items file. Fields that the user added to a line stay."""
        changes = dict(self.changes)
        if self.file.exists():
            for _, record in read_lines(self.file, dict[str, Any]):
                yield changes.pop(str(record["id"]), record)
        yield from changes.values()


def _is_unknown(question: Question) -> bool:
    return not question.input and question.target is None


def _key(question: Question) -> set[str]:
    return set(targets(question.target))


class Corpus:
    def __init__(self, project: Project, runs: Collection[Run]) -> None:
        self._folder = project.corpus_dir
        self.sets: dict[str, GrowingSet] = {}
        for name in project.set_configs:
            home = self._new_set(name)
            home.tools = {run.source.tool for run in runs if run.source and run.set == name}
            if home.file.exists():
                home.questions = read_questions(home.file)

    def place(self, run: Logged, wanted: str | None) -> tuple[GrowingSet, str | None]:
        """The run's set, and why not the one of its dataset's name, if there is a reason to give."""
        if wanted is None:
            home, note = self._fitting(run)
        else:
            known = {name.casefold(): home for name, home in self.sets.items()}
            home, note = known.get(wanted.casefold()) or self._new_set(wanted), None
            if clash := home.overlap(run)[1]:
                cause = f"the id {clash!r} has another input or target in the set {wanted!r}"
                raise InputError(f"{cause}; name another set, or leave out --set", run.draft.file)
        home.take(run)
        return home, note

    def _fitting(self, run: Logged) -> tuple[GrowingSet, str | None]:
        """A set fits when no id clashes, and it holds much of the same or is this tool's of that name."""
        base = slug(run.origin.dataset) or "questions"
        seen = sum(question is not None for question in run.draft.questions.values())
        fits, note = [], None
        for home in self.sets.values():
            shared, clash = home.overlap(run)
            same_name = re.fullmatch(rf"{re.escape(base)}(-\d+)?", home.name) is not None
            declared = run.origin.declared and run.origin.tool in home.tools
            if clash is not None:
                if same_name:
                    note = f"the id {clash!r} has another input or target in the set {home.name}"
            elif (same_name and (shared or declared)) or (shared and 2 * shared >= min(seen, len(home.questions))):
                fits.append((shared, same_name, home))
        if fits:
            return max(fits, key=lambda fit: fit[:2])[2], None
        taken = [PROSE_FOLDER, *(path.name for path in self._folder.iterdir()), *self.sets]
        return self._new_set(unused(base, taken)), note

    def _new_set(self, name: str) -> GrowingSet:
        self.sets[name] = GrowingSet(name, self._folder / name / ITEMS_FILE)
        return self.sets[name]


def slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9._]+", "-", letters).strip("-._")[:LONGEST_SLUG].rstrip("-._")


def run_name(arm: str) -> str:
    """The model without its provider: `openai/gpt-4o` and `openai:chat:gpt-4o` are both gpt-4o."""
    name = arm.rpartition("/")[2] or arm
    head, _, last = name.rpartition(":")
    # In `qwen2.5:0.5b` and `llama3:latest` the last part is a tag, and no name by itself.
    if re.match(r"\d|latest\b", last):
        last = f"{head.rpartition(':')[2]}-{last}"
    return slug(last) or "run"


def file_hint(file: str) -> str:
    """What tells one run of a model from another, where the user named the file or its folder."""
    *folders, name = file.split("/")
    stem = name.rpartition(".")[0]
    hint = slug(folders[0] if folders and stem.startswith(("results", "samples_")) else stem)
    return hint if len(hint) <= LONGEST_HINT and hint != "results" else ""


def unused(name: str, taken: Collection[str]) -> str:
    """Letter case does not tell names apart, as on many disks it does not tell folders apart."""
    folded = {each.casefold() for each in taken}
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in names if each.casefold() not in folded)
