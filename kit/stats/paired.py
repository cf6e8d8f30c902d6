"""The difference between two runs on the same items, with its 95% interval and its p, on one set or several."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

from kit.stats.levels import ALPHA, Z
from kit.stats.shares import wilson
from kit.stats.sign_flips import sign_flip_p
from kit.stats.weighting import Weighting

Pairs = Mapping[tuple[float, float, int], int]
"""One set's clusters, counted by A's total score, B's, and their number of items. A lone item is a cluster of one."""

_FEW, _RARE = 5, 0.05
"""Differences are rare where there are at most this many, on under this share of the items."""


class Difference(NamedTuple):
    """A's score less B's."""

    mean: float
    low: float
    high: float
    p: float
    noise: float  # The mean's standard deviation under random signs.
    items: int
    clusters: float  # As many equal ones as would weigh alike.


def paired_difference(sets: Sequence[Pairs], weighting: Weighting = Weighting.ITEMS) -> Difference:
    """Every set has at least one pair."""
    sizes = [sum(size * count for (_, _, size), count in pairs.items()) for pairs in sets]
    per_item = [weight / size for weight, size in zip(weighting.of(sizes), sizes, strict=True)]
    terms: defaultdict[float, int] = defaultdict(int)
    weight_squares = 0.0
    for pairs, weight in zip(sets, per_item, strict=True):
        for (a, b, size), count in pairs.items():
            terms[round(a - b, 12) * weight] += count
            weight_squares += (size * weight) ** 2 * count
    mean = max(-1.0, min(1.0, math.fsum(term * count for term, count in terms.items())))
    noise = math.sqrt(math.fsum(term * term * count for term, count in terms.items()))
    counts = four_counts(sets) if math.isclose(min(per_item), max(per_item)) else None
    low, high = _pass_fail_interval(*counts) if counts else _interval(sets, per_item, mean, 1 / weight_squares)
    return Difference(mean, low, high, sign_flip_p(terms), noise, sum(sizes), 1 / weight_squares)


def four_counts(sets: Sequence[Pairs]) -> tuple[int, int, int, int] | None:
    """Both passed, only A, only B, neither. None unless every item stands alone, and passes or fails."""
    counts = {(1.0, 1.0, 1): 0, (1.0, 0.0, 1): 0, (0.0, 1.0, 1): 0, (0.0, 0.0, 1): 0}
    for pairs in sets:
        for cell, count in pairs.items():
            if cell not in counts:
                return None
            counts[cell] += count
    both, only_a, only_b, neither = counts.values()
    return both, only_a, only_b, neither


def _interval(sets: Sequence[Pairs], per_item: list[float], mean: float, clusters: float) -> tuple[float, float]:
    """The normal interval over clusters, widened in two ways for what a sample can fail to show.

    The largest residual counts twice more, much as Bonett and Price (2012) add a pair of each kind. And the interval
    allows for a kind of cluster so rare that none was drawn, on which the runs differ wholly: the rule of three.
    """
    variance = largest = 0.0
    for pairs, weight in zip(sets, per_item, strict=True):
        items = sum(size * count for (_, _, size), count in pairs.items())
        centre = math.fsum((a - b) * count for (a, b, _), count in pairs.items()) / items
        for (a, b, size), count in pairs.items():
            # From the other clusters' mean. A set of one cluster has no other, and is taken from 0.
            residual = a - b if size == items else (a - b - centre * size) / math.sqrt(1 - size / items)
            square = (residual * weight) ** 2
            variance, largest = variance + square * count, max(largest, square)
    reach, unseen = Z * math.sqrt(variance + 2 * largest), 1 - ALPHA ** (1 / clusters)
    return max(-1.0, mean - max(reach, unseen * (1 + mean))), min(1.0, mean + max(reach, unseen * (1 - mean)))


def _pass_fail_interval(both: int, only_a: int, only_b: int, neither: int) -> tuple[float, float]:
    """Newcombe's can cover under 90% where differences are rare. There, either count may be its Wilson bound."""
    low, high = newcombe(both, only_a, only_b, neither)
    total = both + only_a + only_b + neither
    if only_a + only_b > _FEW or only_a + only_b >= _RARE * total:
        return low, high
    return min(low, only_a / total - wilson(only_b, total)[1]), max(high, wilson(only_a, total)[1] - only_b / total)


def newcombe(both: int, only_a: int, only_b: int, neither: int) -> tuple[float, float]:
    """Newcombe's interval (1998, method 10) for A's rate minus B's on the same items."""
    total = both + only_a + only_b + neither
    a, b = both + only_a, both + only_b
    margins = a * (total - a) * b * (total - b)
    cross: float = both * neither - only_a * only_b
    if cross > 0:
        cross = max(0.0, cross - total / 2)
    phi = cross / math.sqrt(margins) if margins else 0.0
    (low_a, high_a), (low_b, high_b) = wilson(a, total), wilson(b, total)

    def reach(x: float, y: float) -> float:
        return math.sqrt(max(0.0, x * x - 2 * phi * x * y + y * y))

    difference = (a - b) / total
    return (
        difference - reach(a / total - low_a, high_b - b / total),
        difference + reach(high_a - a / total, b / total - low_b),
    )


def unpaired_p(a: int, b: int, total: int) -> float:
    """The z test of two rates, which ignores the pairing. The review shows it as the road not taken."""
    pooled = (a + b) / (2 * total)
    error = math.sqrt(pooled * (1 - pooled) * 2 / total)
    return 2 * NormalDist().cdf(-abs(a - b) / total / error) if error else 1.0
