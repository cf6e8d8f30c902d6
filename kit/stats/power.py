"""What a paired test can and cannot see."""

import math
from statistics import NormalDist

from kit.stats.levels import ALPHA, Z

TINY_GAP = 0.005
"""A gap below half a point is called tiny. The items that it would need are no useful figure."""
_Z_POWER = NormalDist().inv_cdf(0.8)


def fewest_to_separate(level: float = ALPHA) -> int:
    """The fewest differences, all one way, that a test of signs can tell from chance."""
    return math.floor(math.log2(2 / level)) + 1


def items_to_separate(gap: float, noise: float, items: int, clusters: float, level: float = ALPHA) -> int | None:
    """About how many items would show this gap four times in five, to two figures. None for a tiny gap.

    `noise` is the gap's standard deviation under random signs, on `items` that lie in `clusters`.
    """
    if abs(gap) < TINY_GAP:
        return None
    spread = math.sqrt(max(0.0, noise**2 - gap**2 / clusters))
    z = max(Z, -NormalDist().inv_cdf(level / 2))
    times = ((z * noise + _Z_POWER * spread) / gap) ** 2
    # Noise over gap, squared, is one over the number of differences when they all go one way.
    least = fewest_to_separate(level) * (noise / gap) ** 2
    needed = max(items + 1, math.ceil(round(items * max(times, least), 6)))
    step: int = 10 ** max(0, len(str(needed)) - 2)
    return -(-needed // step) * step


def fall_within_noise(noise: float, clusters: float, level: float = ALPHA) -> float:
    """The smallest fall that a test at `level` would catch four times in five. It could miss any smaller one.

    The fall is taken to fail whole clusters, on top of the flips that made `noise`.
    """
    reach = _Z_POWER - NormalDist().inv_cdf(level / 2)
    # Solves fall = reach * sqrt(noise ** 2 + fall / clusters).
    half = reach**2 / clusters / 2
    return min(1.0, half + math.sqrt(half**2 + (reach * noise) ** 2))
