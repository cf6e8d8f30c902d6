"""Intervals and paired tests. All intervals are 95%."""

import math
from collections.abc import Sequence
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)
ALPHA = 0.05
_Z_POWER = NormalDist().inv_cdf(0.8)


def wilson(passed: float, total: int) -> tuple[float, float]:
    """Wilson's score interval for a rate."""
    rate = passed / total
    centre = rate + Z * Z / (2 * total)
    spread = Z * math.sqrt(max(0.0, rate * (1 - rate)) / total + Z * Z / (4 * total * total))
    scale = 1 + Z * Z / total
    return (
        0.0 if passed <= 0 else (centre - spread) / scale,
        1.0 if passed >= total else (centre + spread) / scale,
    )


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


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment for making several tests at once, in the order given."""
    adjusted = [1.0] * len(p_values)
    running = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = running
    return adjusted


def items_to_separate(differences: Sequence[float]) -> int | None:
    """About how many items would show a gap like this one four times in five. None when there is no gap."""
    gap = math.fsum(differences) / len(differences)
    if abs(gap) < 1e-9:
        return None
    square = math.fsum(value * value for value in differences) / len(differences)
    root = Z * math.sqrt(square) + _Z_POWER * math.sqrt(max(0.0, square - gap * gap))
    return math.ceil((root / gap) ** 2)


def mean_and_error(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean and its standard error, which one value does not have."""
    count = len(values)
    mean = math.fsum(values) / count
    if count < 2:
        return mean, None
    return mean, math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (count - 1) / count)


def paired_t(differences: Sequence[float]) -> tuple[float, float, float]:
    """The interval and two-sided p of a mean difference between scores from 0 to 1."""
    mean, error = mean_and_error(differences)
    if error is None:
        return -1.0, 1.0, 1.0
    if error < 1e-12:
        # Equal differences have no spread for t to use; the sign test still says what chance would do.
        return mean, mean, mcnemar(len(differences), 0) if abs(mean) > 1e-12 else 1.0
    freedom = len(differences) - 1
    reach = _t_critical(freedom) * error
    return max(-1.0, mean - reach), min(1.0, mean + reach), _t_tails(abs(mean) / error, freedom)


def percentile(ordered: Sequence[float], share: float) -> float:
    """The nearest-rank percentile of sorted values."""
    return ordered[max(0, math.ceil(share * len(ordered)) - 1)]


def _t_tails(t: float, freedom: int) -> float:
    """P(|T| > t), by the finite series that whole degrees of freedom allow.

    SciPy has this, and would triple the size of the base install.
    """
    angle = math.atan(t / math.sqrt(freedom))
    cos_squared = math.cos(angle) ** 2
    odd = freedom % 2
    term, series = (math.cos(angle) if odd else 1.0), 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cos_squared * (power + 1) / (power + 2)
    inside = 2 / math.pi * (angle + math.sin(angle) * series) if odd else math.sin(angle) * series
    return min(1.0, max(0.0, 1 - inside))


def _t_critical(freedom: int) -> float:
    if freedom > 500:
        # Fisher's expansion is exact to eight places here, and the series would be long.
        return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    low, high = Z, 13.0
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_tails(middle, freedom) > ALPHA else (low, middle)
    return high
