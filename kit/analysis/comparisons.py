"""Compares runs item by item."""

import math
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from kit.analysis.measures import Comparison, Standing
from kit.analysis.scoring import PLACES, ItemScores, ScoredRun, is_binary
from kit.errors import InputError
from kit.stats.paired import ALPHA, holm, items_to_separate, mcnemar, newcombe, paired_t


def shared_items(a: ScoredRun, b: ScoredRun) -> list[str]:
    """Items that both runs planned. Across two sets, their inputs must agree as well as their ids."""
    theirs = b.run.planned
    if a.run.set == b.run.set:
        return [name for name in a.run.planned if name in theirs]
    return [name for name, digest in a.run.planned.items() if digest and theirs.get(name) == digest]


def compare_runs(pairs: Sequence[tuple[ScoredRun, ScoredRun]]) -> list[Comparison]:
    """One comparison a pair, with p adjusted by Holm for making them together."""
    alone = [_compare(a, b) for a, b in pairs]
    adjusted = holm([comparison.p for comparison in alone])
    decided = holm([1.0 if comparison.decided_p is None else comparison.decided_p for comparison in alone])
    return list(map(_with_standing, alone, adjusted, decided))


def _compare(a: ScoredRun, b: ScoredRun) -> Comparison:
    names = shared_items(a, b)
    if not names:
        raise InputError(
            f"the runs {a.run.id} (set {a.run.set}) and {b.run.id} (set {b.run.set}) share no item, "
            "so they cannot be paired"
        )
    first, second = a.scores(), b.scores()
    counts, difference, low, high, p = _test(names, first, second)
    decided = [name for name in names if first[name] is not None and second[name] is not None]
    _, decided_difference, _, _, decided_p = _test(decided, first, second) if decided else (None,) * 5
    both, only_a, only_b, neither = counts or (None,) * 4
    return Comparison(
        id=f"{a.run.id}/against/{b.run.id}",
        a=a.run.id,
        b=b.run.id,
        grader_a=a.headline,
        grader_b=b.headline,
        items=len(names),
        unpaired=len(first) + len(second) - 2 * len(names),
        both=both,
        only_a=only_a,
        only_b=only_b,
        neither=neither,
        difference=round(difference, PLACES),
        low=round(low, PLACES),
        high=round(high, PLACES),
        p=p,
        adjusted_p=p,
        decided=len(decided),
        decided_difference=None if decided_difference is None else round(decided_difference, PLACES),
        decided_p=decided_p,
        standing=Standing.NOT_SEPARATED,
        rests_on_missing=False,
        interval_disagrees=False,
        items_needed=items_to_separate([(first[name] or 0) - (second[name] or 0) for name in names]),
    )


def _test(
    names: list[str], first: ItemScores, second: ItemScores
) -> tuple[tuple[int, int, int, int] | None, float, float, float, float]:
    """The four counts, difference, interval and p. A missing answer counts as not passed."""
    pairs = [(first[name] or 0.0, second[name] or 0.0) for name in names]
    differences = [a - b for a, b in pairs]
    difference = math.fsum(differences) / len(pairs)
    cells = Counter(pairs)
    if not is_binary(score for pair in cells for score in pair):
        return None, difference, *paired_t(differences)
    counts = cells[1, 1], cells[1, 0], cells[0, 1], cells[0, 0]
    return counts, difference, *newcombe(*counts), mcnemar(counts[1], counts[2])


def _with_standing(comparison: Comparison, adjusted: float, decided_adjusted: float) -> Comparison:
    significant = adjusted < ALPHA
    same_way = (comparison.decided_difference or 0) * comparison.difference > 0
    separated = significant and decided_adjusted < ALPHA and same_way
    side = Standing.AHEAD if comparison.difference > 0 else Standing.BEHIND
    return replace(
        comparison,
        p=round(comparison.p, PLACES),
        adjusted_p=round(adjusted, PLACES),
        decided_p=None if comparison.decided_p is None else round(comparison.decided_p, PLACES),
        standing=side if separated else Standing.NOT_SEPARATED,
        rests_on_missing=significant and not separated,
        interval_disagrees=not significant and (comparison.low > 0 or comparison.high < 0),
        items_needed=None if significant else comparison.items_needed,
    )
