"""The project's packs, with their keys and recorded answers. With no project it is empty."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kit.payapp.pack import Case
from kit.project import load_project
from kit.store.items import Item
from kit.store.run_files import StoredRun
from kit.store.runs import Answer, Kind


@dataclass(frozen=True)
class ProjectPacks:
    sets: dict[str, dict[str, Item]] = field(default_factory=dict)
    runs: tuple[StoredRun, ...] = ()

    @classmethod
    def load(cls, root: Path) -> "ProjectPacks":
        if not (root / "corpus" / "report.toml").exists():
            return cls()
        project = load_project(root)
        if project.task.name != "payapp":
            return cls()
        superseded = {stored.run.supersedes for stored in project.runs.values()}
        # An attack or a repeat answered another printing of the pack.
        runs = tuple(
            stored
            for name, stored in project.runs.items()
            if stored.run.kind in (Kind.FLOOR, Kind.MODEL) and name not in superseded
        )
        return cls({name: found.items for name, found in project.sets.items()}, runs)

    def pick(self, name: str) -> Item | None:
        """The pack named `set/id`."""
        set_name, _, item = name.partition("/")
        return self.sets.get(set_name, {}).get(item)

    def find(self, case: Case) -> str | None:
        """The name of the pack with this content. Its recorded readings hold whatever the previous total is."""
        for set_name, items in self.sets.items():
            for item in items.values():
                if item.context.pack == case.pack:
                    return f"{set_name}/{item.id}"
        return None

    def key(self, name: str, case: Case) -> Any:
        """None unless the previous total is the one that the key was made for."""
        item = self.pick(name)
        return item.key if item and item.context.certified == case.certified else None

    def answers(self, name: str) -> list[tuple[StoredRun, Answer]]:
        """Each run's answer to this pack, unless the pack has changed since."""
        set_name, item = name.partition("/")[0], self.pick(name)
        return [
            (stored, stored.answers[item.id, 0])
            for stored in self.runs
            if item
            and stored.run.set == set_name
            and stored.run.planned.get(item.id) == item.digest
            and (item.id, 0) in stored.answers
        ]
