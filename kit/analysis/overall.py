"""One score for an arm over several sets."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from kit.analysis.measures import Rate
from kit.analysis.rates import rate_from
from kit.stats.shares import Share, overall_share
from kit.stats.weighting import Weighting


def overall_rate(name: str, rates: Sequence[Rate], weighting: Weighting) -> Rate:
    """`rate` and its interval follow the weighting. The counts are totals, so `passed / items` is the pooled share."""
    if len(rates) == 1:
        return replace(rates[0], id=name)
    share = overall_share([Share(one.rate, one.items, one.effective_items or one.items) for one in rates], weighting)
    return rate_from(name, share, math.fsum(one.passed for one in rates), sum(one.decided for one in rates))
