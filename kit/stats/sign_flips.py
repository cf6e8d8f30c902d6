"""The paired test: if two runs were alike, each difference between them would as likely have had the other sign."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

_GRID = 10**12
"""Differences are counted in whole steps of the largest over this, so that equal sums are equal."""
_MOST_STEPS = 4_096
"""Pairs of a sum so far and a next term that one step of the exact count may visit."""
_NEGLIGIBLE = 1 / 200
"""Terms that each hold less of the remaining variance than this add up to a normal curve."""


@lru_cache(maxsize=4_096)
def mcnemar(only_a: int, only_b: int) -> float:
    """The exact two-sided p: how often fair coin tosses would split this unevenly."""
    tosses, fewer = only_a + only_b, min(only_a, only_b)
    # Summed from the largest term down, in logarithms, so that 100,000 items neither overflow nor crawl.
    largest = math.lgamma(tosses + 1) - math.lgamma(fewer + 1) - math.lgamma(tosses - fewer + 1)
    term = tail = 1.0
    for heads in range(fewer, 0, -1):
        term *= heads / (tosses - heads + 1)
        tail += term
    return min(1.0, 2 * tail * math.exp(largest - tosses * math.log(2)))


def sign_flip_p(differences: Mapping[float, int]) -> float:
    """Two-sided, from each difference and how often it occurs. Where all are one size, it is McNemar's test.

    The large differences are counted exactly. Where there are too many sums, the small ones count as a normal curve.
    """
    largest = max(map(abs, differences), default=0.0)
    if largest < 1e-12:
        return 1.0
    sizes: defaultdict[int, int] = defaultdict(int)
    total = 0
    for difference, count in differences.items():
        # A multiple of 720,720 keeps halves, thirds and so on to sixteenths whole.
        if steps := round(difference / largest * 720_720 * (_GRID // 720_720)):
            sizes[abs(steps)] += count
            total += steps * count
    if len(sizes) == 1:
        [(size, count)] = sizes.items()
        more = abs(total) // size
        return mcnemar((count + more) // 2, (count - more) // 2)
    sums, variance = _exact_sums(sizes)
    reached = abs(total) - sum(sizes.values())  # Less what rounding may have added.
    if not variance:
        return min(1.0, 2 * math.fsum(chance for value, chance in sums.items() if value >= reached))
    # The rest moves in jumps of at least twice its smallest term; half a jump corrects for continuity.
    edge, scale = reached - min(sizes), math.sqrt(2 * variance)
    return min(1.0, math.fsum(chance * math.erfc((edge - value) / scale) for value, chance in sums.items()))


def _exact_sums(sizes: Mapping[int, int]) -> tuple[dict[int, float], int]:
    """The chance of each sum of the largest terms under random signs, and the variance of the terms left over."""
    variance = sum(size * size * count for size, count in sizes.items())
    sums = {0: 1.0}
    for size in sorted(sizes, reverse=True):
        count = sizes[size]
        if len(sums) * (count + 1) > _MOST_STEPS or size * size < variance * _NEGLIGIBLE:
            break
        following: defaultdict[int, float] = defaultdict(float)
        for plus in range(count + 1):
            shift, ways = size * (2 * plus - count), math.comb(count, plus) / 2**count
            for value, chance in sums.items():
                following[value + shift] += chance * ways
        sums, variance = following, variance - size * size * count
    return sums, variance
