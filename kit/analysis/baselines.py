"""Walks an arm's histories, and sets each run against the baseline that stood at the time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from kit.analysis.history import History, rounds_of
from kit.analysis.pairing import Paired, RunScores, pair_up
from kit.stats.levels import ALPHA
from kit.stats.paired import Difference, paired_difference
from kit.stats.weighting import Weighting

CLEARLY = 0.001
"""The level at which a baseline moves. At 0.05, lucky nights would lift it until ordinary ones looked like falls."""
_ROUNDS_AT_THAT_LEVEL = 30
"""After these the level falls in proportion, or a year of nights would bring a lucky one all the same."""

ScoresOf = Callable[[str, str | None], RunScores]
"""A run's scores by a grader, or by its headline if it has no such grader."""


@dataclass(frozen=True)
class Check:
    """A run against its baseline. What the run left out is paired too, as missing."""

    run: RunScores
    baseline: RunScores
    paired: Paired
    gap: Difference | None  # None when they share no item.
    left_out: tuple[str, ...]

    @property
    def unanswered(self) -> int:
        """Items that the baseline answered, and that the run was asked and did not."""
        now, before, left_out = self.run.scores, self.baseline.scores, set(self.left_out)
        return sum(now[name] is None and before[name] is not None for name in self.paired.items if name not in left_out)


@dataclass(frozen=True)
class Walk:
    """Where an arm's histories ended."""

    baselines: dict[str, str]  # Of every run but a first one. An accepted run is its own.
    checks: dict[History, Check]  # Of current runs that have another as their baseline.
    following: dict[History, str]  # The baseline of the next run.


def check_against(scores_of: ScoresOf, run: str, baseline: str) -> Check:
    before = scores_of(baseline, None)
    now = scores_of(run, before.grader)
    if now.grader != before.grader:
        before = scores_of(baseline, now.grader)
    absent = [name for name in before.scores if name not in now.scores]
    left_out = (*absent, *(name for name in now.unasked if name in before.scores and name not in before.unasked))
    if 0 < len(absent) < len(before.scores):
        planned = now.run.planned | {name: before.run.planned[name] for name in absent}
        revised = now.run.revised | {name: before.run.revised[name] for name in absent if name in before.run.revised}
        whole = structs.replace(now.run, planned=planned, revised=revised)
        scores, clusters = now.scores | dict.fromkeys(absent), {**before.clusters, **now.clusters}
        now = replace(now, run=whole, scores=scores, clusters=clusters)
    paired = pair_up(now, before)
    return Check(now, before, paired, paired_difference([paired.planned]) if paired.items else None, left_out)


def walk(histories: Sequence[History], scores_of: ScoresOf, chosen: Mapping[str, str], weighting: Weighting) -> Walk:
    """`chosen` gives, for some runs, the baseline that a person put in force from that run on."""
    done = Walk({}, {}, {})
    for number, runs in enumerate(rounds_of(histories), 1):
        checks = {}
        for history, run in runs.items():
            baseline = chosen.get(run.id) or done.following.get(history)
            done.following[history] = baseline or run.id
            done.checks.pop(history, None)
            if baseline:
                done.baselines[run.id] = baseline
            if baseline and baseline != run.id:
                checks[history] = check_against(scores_of, run.id, baseline)
        done.checks.update(checks)
        level = CLEARLY * min(1, _ROUNDS_AT_THAT_LEVEL / number)
        done.following.update((history, runs[history].id) for history in _clearly_ahead(checks, weighting, level))
    return done


def _clearly_ahead(checks: dict[History, Check], weighting: Weighting, level: float) -> Iterator[History]:
    """Those that are so by themselves, and where the round is so overall, all that show no fall."""
    whole = {history: check.gap for history, check in checks.items() if check.gap and not check.left_out}
    overall = paired_difference([checks[history].paired.planned for history in whole], weighting) if whole else None
    together = overall is not None and overall.mean > 0 and overall.p < level
    for history, gap in whole.items():
        fell = (gap.mean < 0 and gap.p < ALPHA) or mostly_errors(checks[history])
        if not fell and (together or (gap.mean > 0 and gap.p * len(whole) < level)):
            yield history


def mostly_errors(check: Check) -> bool:
    """Whether the run lacks over half of the answers that its baseline has. A low score would hide that."""
    return 2 * check.unanswered > sum(check.baseline.scores[name] is not None for name in check.paired.items)
