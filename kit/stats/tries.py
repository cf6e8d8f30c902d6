"""The chances that any, and that all, of k tries at an item pass."""

import math
from collections import Counter
from collections.abc import Iterable


def any_and_all(items: Iterable[tuple[int, int]]) -> tuple[list[float], list[float]]:
    """pass@k and pass^k for k from 1 to the fewest tries, from each item's passes and tries.

    Both are unbiased: each is the share of the ways to draw k of an item's tries, averaged over items.
    """
    kinds = Counter(items)
    most = min(tries for _, tries in kinds)
    failing = Counter({(tries - passes, tries): count for (passes, tries), count in kinds.items()})
    return [1 - chance for chance in _all_drawn(failing, most)], _all_drawn(kinds, most)


def _all_drawn(kinds: Counter[tuple[int, int]], most: int) -> list[float]:
    chances, items, means = dict.fromkeys(kinds, 1.0), kinds.total(), []
    for drawn in range(most):
        chances = {
            (hits, tries): chance * (hits - drawn) / (tries - drawn)
            for (hits, tries), chance in chances.items()
            if hits > drawn
        }
        means.append(math.fsum(chance * kinds[kind] for kind, chance in chances.items()) / items)
    return means
