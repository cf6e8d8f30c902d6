"""Measures how far a score moves when nothing that matters has changed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

from kit.analysis.grader_choice import RecordedGrader
from kit.analysis.scoring import PLACES, ScoredRun, Trial, grade_answer
from kit.assurance.outcomes import Noise
from kit.assurance.scope import Scope, spread
from kit.errors import InputError
from kit.plugins.task import Reader
from kit.store.items import Item
from kit.store.runs import Kind, Reason, Run

MOST_VARIED = 32
IDENTICAL = "identical input"
REGRADED = "the same replies graded again"

NEVER_ASKED = frozenset({Reason.NOT_RUN, Reason.STALE, Reason.TRANSPORT, Reason.BUDGET})
"""Such a hole says nothing about the arm, so it is neither a flip nor an agreement."""


@dataclass(frozen=True)
class Flip:
    item: str
    was: float
    now: float
    by_grader: bool  # The answer was the same, so it is the grader that moved.


@dataclass(frozen=True)
class Pass:
    """One more go over the items, set against the first."""

    source: str  # A layer's name, IDENTICAL or REGRADED.
    run: str
    compared: int
    change: float
    flips: list[Flip]


@dataclass(frozen=True)
class Series:
    """The passes of one arm, or of one judge, on one set."""

    label: str
    run: Run
    passes: list[Pass]
    judge: str | None = None  # The grader's name, when the passes are its own.

    @property
    def worst(self) -> float:
        return max(abs(each.change) for each in self.passes)

    @property
    def varied(self) -> bool:
        return any(each.source not in (IDENTICAL, REGRADED) for each in self.passes)

    def speaks_for(self, other: ScoredRun) -> bool:
        if self.judge:
            return (self.judge, self.run.set) == (other.headline, other.run.set)
        same_arm = (self.run.arm, self.run.setup) == (other.run.arm, other.run.setup)
        # One task's sets are alike. Two imported datasets need not be.
        return same_arm and (self.run.set == other.run.set or not (self.run.source or other.run.source))

    def facts(self) -> Noise:
        return Noise(
            arm=self.label,
            set=self.run.set,
            runs=tuple(dict.fromkeys(each.run for each in self.passes)),
            sources=tuple(dict.fromkeys(each.source for each in self.passes)),
            varied=self.varied,
            passes=len(self.passes),
            median=round(median(abs(each.change) for each in self.passes), PLACES),
            worst=round(self.worst, PLACES),
            compared=sum(each.compared for each in self.passes),
            flips=sum(len(each.flips) for each in self.passes),
        )


def varied_items(scope: Scope) -> dict[str, list[tuple[Item, Item]]]:
    """By layer: a sample of the first set's items, each beside its equivalent."""
    items = spread(scope.samples[scope.set_order[0]], MOST_VARIED) if scope.set_order else []
    return {layer.name: [(item, layer.apply(item)) for item in items] for layer in scope.probes.layers}


def ask_again(scope: Scope, run: ScoredRun) -> Reader | None:
    """The run's arm, if a build may ask it."""
    arm = scope.project.task.arm_of(run.run)
    try:
        return arm.open(scope.project.root, scope.project.sets[run.run.set]) if arm and arm.replayable else None
    except InputError:
        return None


def _fresh_trial(scope: Scope, run: ScoredRun, reader: Reader, item: Item, was: Trial | None = None) -> Trial:
    answer = reader.answer(item, lambda call: None)
    if was and was.answer == answer:
        return was  # The arm did not move. Whether the key or a grader did is asked apart.
    return grade_answer(scope.project.task, (run.graders[run.headline],), item, "", answer)


def measure(scope: Scope, varied: Mapping[str, list[tuple[Item, Item]]]) -> list[Series]:
    series: list[Series] = []

    def add(run: ScoredRun, passes: Iterable[Pass]) -> None:
        made = [each for each in passes if each.compared]
        known = next((one for one in series if one.run.set == run.run.set and one.speaks_for(run)), None)
        if known:
            known.passes.extend(made)
        elif made:
            facts = scope.results.runs[run.run.id]
            series.append(Series(facts.label if facts.source else facts.arm, run.run, made))

    for run in scope.scored.values():
        if run.run.kind is not Kind.ATTACK and not scope.results.runs[run.run.id].superseded_by:
            add(run, _recorded(run, scope.scored.get(run.run.clean or "")))
    # A run on the first set is preferred, as the varied items are from there.
    for facts in sorted(scope.main_runs, key=lambda facts: [facts.set] != scope.set_order[:1]):
        run = scope.scored[facts.id]
        done = any(one.varied and one.speaks_for(run) for one in series)
        if not done and [facts.set] == scope.set_order[:1] and (reader := ask_again(scope, run)):
            add(run, _replayed(scope, run, reader, varied))
    return series + list(_judges(scope))


def _recorded(run: ScoredRun, clean: ScoredRun | None) -> Iterator[Pass]:
    if run.run.repeats == 1 and clean is None:
        return
    base, layers = (clean or run).trials, run.run.layers
    for repeat in range(0 if clean else 1, run.run.repeats):
        pairs = ((name, base[name][0], trials[repeat]) for name, trials in run.trials.items() if name in base)
        yield _compare(layers[repeat % len(layers)] if layers else IDENTICAL, run.run.id, pairs)


def _replayed(
    scope: Scope, run: ScoredRun, reader: Reader, varied: Mapping[str, list[tuple[Item, Item]]]
) -> Iterator[Pass]:
    base = {item.id: _fresh_trial(scope, run, reader, item) for item, _ in next(iter(varied.values()), [])}
    for layer, twins in varied.items():
        changed = {item.id: other for item, other in twins if other.input != item.input}
        if changed:
            pairs = (
                (name, was, _fresh_trial(scope, run, reader, changed[name], was) if name in changed else was)
                for name, was in base.items()
            )
            yield _compare(layer, run.run.id, pairs)


def _compare(source: str, run: str, pairs: Iterable[tuple[str, Trial, Trial]], at: tuple[int, int] = (0, 0)) -> Pass:
    compared, flips = 0, []
    for name, before, after in pairs:
        if before.reason in NEVER_ASKED or after.reason in NEVER_ASKED:
            continue
        was, now = before.scores[at[0]], after.scores[at[1]]
        if source == REGRADED and (was is None or now is None):
            continue
        compared += 1
        if (was or 0.0) != (now or 0.0):
            flips.append(Flip(name, was or 0.0, now or 0.0, _reply(before) == _reply(after)))
    change = math.fsum(flip.now - flip.was for flip in flips) / compared if compared else 0.0
    return Pass(source, run, compared, change, flips)


def _reply(trial: Trial) -> object:
    return (trial.answer.value, trial.answer.reason) if trial.answer else None


def same_replies(a: ScoredRun, b: ScoredRun) -> bool:
    mine, theirs = a.stored.answers, b.stored.answers
    return mine.keys() == theirs.keys() and all(mine[slot].value == theirs[slot].value for slot in mine)


def _judges(scope: Scope) -> Iterator[Series]:
    """Logs that grade the same replies again are repeats of their grader."""
    groups: defaultdict[str, list[list[ScoredRun]]] = defaultdict(list)
    for run in scope.scored.values():
        if run.run.source and run.run.source.has_replies:
            group = next((group for group in groups[run.run.set] if same_replies(group[0], run)), None)
            if group is None:
                groups[run.run.set].append([run])
            else:
                group.append(run)
    for group in (group for of_set in groups.values() for group in of_set if group[1:]):
        recorded = {
            (name, grader.source.judge): None
            for run in group
            for name, grader in run.graders.items()
            if isinstance(grader, RecordedGrader)
        }
        for name, judge in recorded:
            first, *again = [run for run in group if _judged_by(run, name) == (judge,)]
            passes = [made for run in again if (made := _regraded(first, run, name)).compared]
            if passes and (judge or any(each.flips for each in passes)):
                yield Series(f"the grader {name}", first.run, passes, judge=name)


def _judged_by(run: ScoredRun, name: str) -> tuple[str | None] | None:
    grader = run.graders.get(name)
    return (grader.source.judge,) if isinstance(grader, RecordedGrader) else None


def _regraded(first: ScoredRun, again: ScoredRun, grader: str) -> Pass:
    pairs = (
        (name, was, now)
        for name, trials in first.trials.items()
        for was, now in zip(trials, again.trials.get(name, ()), strict=False)
    )
    at = list(first.graders).index(grader), list(again.graders).index(grader)
    return _compare(REGRADED, again.run.id, pairs, at)
