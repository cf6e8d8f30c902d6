"""Items' scores to a rate with its interval."""

import math
from collections.abc import Collection, Iterable

from kit.analysis.measures import PLACES, Rate
from kit.stats.paired import mean_and_error, wilson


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
