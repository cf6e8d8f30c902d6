"""Which graders a run gets: the task's, the user's own, and those recorded by another tool."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from kit.errors import InputError
from kit.plugins.task import Grader
from kit.project import Project
from kit.store.run_files import StoredRun
from kit.store.runs import Run, SourceGrader

ENTRY_POINT_GROUP = "evidence_kit.graders"


@dataclass(frozen=True)
class RecordedGrader:
    """Another tool's grader. Its grades are read from the run, and cannot be replayed."""

    name: str
    source: SourceGrader
    scale: tuple[float, float] | None  # None: its scores are outside 0 to 1, and none was declared.

    def share(self, score: float | None) -> float | None:
        if score is None or self.scale is None:
            return None
        low, high = self.scale
        return (score - low) / (high - low)


AnyGrader = Grader | RecordedGrader


def as_grader(name: str, grader: Grader | Callable[[Any, Any], float | None]) -> Grader:
    """A plain function of answer and key is a grader too. Its docstring says what it asks."""
    if isinstance(grader, Grader):
        return grader
    return Grader(name, grader, title=name, asks=" ".join((grader.__doc__ or "").split()))


@cache
def installed_graders() -> tuple[Grader, ...]:
    from importlib.metadata import entry_points  # Slow to import, and most projects never ask.

    graders = []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            graders.append(as_grader(entry.name, entry.load()))
        except Exception as error:
            raise InputError(f"the grader {entry.name!r} ({entry.value}) cannot be loaded: {error}") from error
    return tuple(graders)


def replayed_graders(project: Project, set_name: str, wanted: str | None = None) -> list[Grader]:
    """The graders that `report.toml` lists, or else those of the task that suit every key in the set.

    An installed grader is used only when it is asked for by name, so that what happens to be installed
    cannot change a report.
    """
    known = {grader.name: grader for grader in (*project.task.graders, *project.graders)}
    names = project.config.graders
    if names is None:
        keys = [item.key for item in project.sets[set_name].items.values() if item.key is not None]
        sample = list({key if isinstance(key, str) else at: key for at, key in enumerate(keys)}.values())
        names = tuple(name for name, grader in known.items() if sample and all(map(grader.applies, sample)))
    asked = [*names, *(grader.name for grader in project.graders), *([wanted] if wanted else [])]
    if not set(asked) <= set(known):
        known = {grader.name: grader for grader in installed_graders()} | known
    for name in names:
        if name not in known:
            raise project.config_error(f"the grader {name!r} is unknown; use some of: {', '.join(known)}", name)
    return [known[name] for name in dict.fromkeys(asked) if name in known]


def recorded_graders(project: Project, stored: StoredRun) -> tuple[list[RecordedGrader], list[str]]:
    """The source's graders whose scores fit their scale, and a message about each that does not."""
    usable, left_out = [], []
    for source in stored.run.source.graders if stored.run.source else ():
        low, high = scale = project.config.scales.get(source.name, (0.0, 1.0))
        grades = (answer.grades.get(source.name) for answer in stored.answers.values())
        scores = (grade.score for grade in grades if grade and grade.score is not None)
        outside = next((score for score in scores if not low <= score <= high), None)
        if outside is None:
            usable.append(RecordedGrader(source.name, source, scale))
        else:
            left_out.append(
                f"run {stored.run.id}: the grader {source.name!r} has a score of {outside:g}, outside {low:g} to "
                f'{high:g}, so it is left out; declare its scale in report.toml: [scales] "{source.name}" = [low, high]'
            )
    return usable, left_out


def named_apart(run: Run, replayed: list[Grader]) -> dict[str, Grader]:
    """Our graders by name. One that shares a name with the source's is called `name-replayed`."""
    if run.source and not run.source.has_replies:
        return {}
    taken = {source.name for source in run.source.graders} if run.source else set()
    return {f"{grader.name}-replayed" if grader.name in taken else grader.name: grader for grader in replayed}
