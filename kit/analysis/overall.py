"""One score for an arm over several sets."""

import math
from collections.abc import Sequence

from kit.analysis.measures import PLACES, Rate
from kit.stats.shares import Share, overall_share
from kit.stats.weighting import Weighting


def overall_rate(name: str, rates: Sequence[Rate], weighting: Weighting) -> Rate:
    """`rate` and its interval follow the weighting. The counts are totals, so `passed / items` is the pooled share."""
    share = overall_share([Share(one.rate, one.items, one.effective_items or one.items) for one in rates], weighting)
    low, high = share.interval
    passed, decided = math.fsum(one.passed for one in rates), sum(one.decided for one in rates)
    return Rate(
        id=name,
        passed=int(passed) if passed.is_integer() else round(passed, PLACES),
        items=share.items,
        errors=share.items - decided,
        rate=round(share.mean, PLACES),
        low=round(low, PLACES),
        high=round(high, PLACES),
        decided=decided,
        decided_rate=round(passed / decided, PLACES) if decided else None,
        coverage=round(decided / share.items, PLACES),
    )
