"""How several sets make one figure."""

from collections.abc import Sequence
from enum import StrEnum


class Weighting(StrEnum):
    SETS = "sets"  # The mean over sets.
    ITEMS = "items"  # The share of all their items, pooled.

    def of(self, sizes: Sequence[int]) -> list[float]:
        """Each set's part in the whole, given its number of items. They add up to 1."""
        total = sum(sizes)
        return [size / total if self is Weighting.ITEMS else 1 / len(sizes) for size in sizes]
