"""Replays a run through the station and its graders."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from kit.analysis.grader_choice import AnyGrader, RecordedGrader, named_apart, recorded_graders, replayed_graders
from kit.analysis.measures import Rate
from kit.errors import InputError
from kit.plugins.task import Grader, Task
from kit.project import Project
from kit.stats.paired import mean_and_error, wilson
from kit.store.items import Item
from kit.store.run_files import StoredRun
from kit.store.runs import Answer, Reason, Run

PLACES = 10

ItemScores = dict[str, float | None]
"""Each planned item's score, averaged over its repeats. None: the item has no gradable answer."""


class Trial(Struct, frozen=True, gc=False):
    """One item and repeat. `scores` and `own` follow the run's graders; None is a missing grade."""

    answer: Answer | None
    reason: Reason | None  # Why the headline grader has no grade.
    final: Any  # The answer after the station.
    scores: tuple[float | None, ...]
    own: tuple[float | None, ...]


@dataclass(frozen=True)
class ScoredRun:
    stored: StoredRun
    graders: dict[str, AnyGrader]  # The first is the headline.
    trials: dict[str, tuple[Trial, ...]]  # Every planned item, with every planned repeat.
    warnings: tuple[str, ...] = ()

    @property
    def run(self) -> Run:
        return self.stored.run

    @property
    def headline(self) -> str:
        return next(iter(self.graders))

    def scores(self, grader: str | None = None, *, own: bool = False) -> ItemScores:
        """A missing repeat counts as 0, so losing an answer can only lower a score."""
        at = list(self.graders).index(grader) if grader else 0
        if self.run.repeats == 1:
            return {name: (trial.own if own else trial.scores)[at] for name, (trial,) in self.trials.items()}
        return {
            name: _mean([(trial.own if own else trial.scores)[at] for trial in trials])
            for name, trials in self.trials.items()
        }

    def rate(self, grader: str | None = None, *, own: bool = False) -> Rate:
        name = f"{self.run.id}/{grader or self.headline}{'/own' if own else ''}"
        return rate_of(name, self.scores(grader, own=own).values())


def rate_of(name: str, scores: Collection[float | None]) -> Rate:
    decided = [score for score in scores if score is not None]
    passed, items = math.fsum(decided), len(scores)
    low, high = wilson(passed, items)
    error = None if is_binary(decided) else mean_and_error([score or 0.0 for score in scores])[1]
    return Rate(
        id=name,
        passed=int(passed) if passed.is_integer() else round(passed, PLACES),
        items=items,
        errors=items - len(decided),
        rate=round(passed / items, PLACES),
        low=round(low, PLACES),
        high=round(high, PLACES),
        decided=len(decided),
        decided_rate=round(passed / len(decided), PLACES) if decided else None,
        coverage=round(len(decided) / items, PLACES),
        standard_error=None if error is None else round(error, PLACES),
    )


def is_binary(scores: Iterable[float | None]) -> bool:
    return set(scores) <= {0, 1, None}


def score_run(project: Project, stored: StoredRun, grader: str | None = None) -> ScoredRun:
    """Grades every planned answer. `grader` picks the headline; a run that has no such grader is refused."""
    run, wanted = stored.run, grader or project.config.grader
    recorded, left_out = recorded_graders(project, stored)
    graders: dict[str, AnyGrader] = {entry.name: entry for entry in recorded}
    graders |= named_apart(run, replayed_graders(project, run.set, None if wanted in graders else wanted))
    if wanted in graders:
        graders = {wanted: graders[wanted]} | graders
    elif grader:
        cause = "; ".join(line for line in left_out if repr(grader) in line)
        raise InputError(cause or f"run {run.id} has no grader {grader!r}; it has: {', '.join(graders)}")
    elif run.source and left_out and not recorded:
        # Its answers stay ungraded. Leading with a replayed grader would quietly measure something else.
        source = run.source.graders[0]
        graders = {source.name: RecordedGrader(source.name, source, None)} | graders
    if not graders:
        # With no key to compare with, every answer is ungraded, and the report says so.
        graders = {project.task.graders[0].name: project.task.graders[0]}
    items, table = project.sets[run.set].items, tuple(graders.values())
    trials = {
        name: tuple(
            grade_answer(project.task, table, items.get(name), digest, stored.answers.get((name, repeat)))
            for repeat in range(run.repeats)
        )
        for name, digest in run.planned.items()
    }
    stale = [name for name, repeats in trials.items() if any(trial.reason is Reason.STALE for trial in repeats)]
    warnings = [*stored.warnings, *left_out]
    if stale:
        warnings.append(
            f"runs/{run.id}/answers.jsonl: {len(stale)} of its items changed or left corpus/{run.set} after the run "
            f"({', '.join(stale[:3])}{', …' if stale[3:] else ''}); their answers count as missing, as stale"
        )
    return ScoredRun(stored, graders, trials, tuple(warnings))


def score_runs(project: Project, names: Iterable[str] = (), grader: str | None = None) -> dict[str, ScoredRun]:
    """The named runs, or all of them."""
    scored = {name: score_run(project, project.run(name), grader) for name in list(names) or project.runs}
    if scored and all(_lacks_scale(run) for run in scored.values()):
        raise InputError(next(line for run in scored.values() for line in run.warnings if "[scales]" in line))
    chosen = project.config.grader
    if chosen and not grader and not names and scored and all(chosen not in run.graders for run in scored.values()):
        known = dict.fromkeys(name for run in scored.values() for name in run.graders)
        raise project.config_error(f"no run has the grader {chosen!r}; they have: {', '.join(known)}", chosen)
    return scored


def _lacks_scale(scored: ScoredRun) -> bool:
    grader = scored.graders[scored.headline]
    return isinstance(grader, RecordedGrader) and grader.scale is None


def grade_answer(
    task: Task, graders: tuple[AnyGrader, ...], item: Item | None, digest: str, answer: Answer | None
) -> Trial:
    """`digest` is that of the input which the answer was given for."""
    if answer is None or item is None or digest not in ("", item.digest):
        nothing = (None,) * len(graders)
        return Trial(answer, Reason.STALE if answer else Reason.NOT_RUN, None, nothing, nothing)
    final = task.station(item, answer.value) if task.station and answer.reason is None else answer.value
    scores = tuple([_grade(grader, answer, final, item) for grader in graders])
    own = tuple([_grade(grader, answer, answer.value, item) for grader in graders]) if task.station else scores
    return Trial(answer, (answer.reason or Reason.UNGRADED) if scores[0] is None else None, final, scores, own)


def _grade(grader: AnyGrader, answer: Answer, value: Any, item: Item) -> float | None:
    if isinstance(grader, RecordedGrader):
        grade = answer.grades.get(grader.name)
        share = grader.share(grade.score) if grade else None
        if share is None:
            return None
        # An empty or cut-off reply is a missing answer, unless the source gave it credit.
        credited = share > 0 and answer.reason in (Reason.EMPTY, Reason.TRUNCATED)
        return share if answer.reason is None or credited else None
    if answer.reason or item.key is None:
        return None
    return replay_grade(grader, value, item)


def replay_grade(grader: Grader, value: Any, item: Item) -> float | None:
    try:
        score = grader.grade(value, item.key)
    except Exception as error:
        raise InputError(f"the grader {grader.name!r} raised {error!r} on item {item.id!r}; mend it") from error
    if score is None or score != score:
        return None
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise InputError(f"the grader {grader.name!r} gave {score!r} on item {item.id!r}; it must give 0 to 1")
    return float(score)


def _mean(scores: list[float | None]) -> float | None:
    given = [score for score in scores if score is not None]
    return math.fsum(given) / len(scores) if given else None
