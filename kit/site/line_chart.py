"""The geometry of a chart of scores in sequence. Positions are percents of the plot, so its text is never scaled."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kit import display
from kit.facts.trends import Point, Trend

_MOST_DOTS = 40
_MOST_RULES = 12
_LABEL_ROOM = 26
"""The least distance between two labels of changes, so that they do not meet on a phone."""


class Label(NamedTuple):
    at: float
    text: str
    anchor: str = "middle"
    spare: bool = False  # A narrow chart leaves it out.


class Axis(NamedTuple):
    low: int  # Percents.
    high: int
    step: int

    @classmethod
    def around(cls, low: float, high: float) -> "Axis":
        axes = (
            cls(math.floor(low * 100 / step) * step, math.ceil(high * 100 / step) * step, step)
            for step in (1, 2, 5, 10, 20)
        )
        return next(axis for axis in axes if axis.high - axis.low <= 5 * axis.step)

    def y(self, share: float) -> float:
        return round((self.high - share * 100) / max(1, self.high - self.low) * 100, 1)

    @property
    def labels(self) -> list[Label]:
        return [Label(self.y(value / 100), f"{value}%") for value in range(self.low, self.high + 1, self.step)]


class TrendChart(NamedTuple):
    levels: list[Label]
    ends: list[Label]  # Under the plot.
    band: str  # Each of these three is the `points` of a polygon or a line.
    line: str
    baseline: str
    dots: list[tuple[float, float, Point]]  # The last is the current score.
    marks: list[Label]  # Changes of setup. The text is empty where there is no room.
    crowded: bool  # With so many marks, each is a tick and no rule across the plot.


def trend_chart(trend: Trend) -> TrendChart:
    """A step for each run, however far apart their dates."""
    points = trend.points
    axis = Axis.around(
        min(min(point.score.low, point.baseline) for point in points),
        max(max(point.score.high, point.baseline) for point in points),
    )
    xs = [round(point.place / max(1, trend.length - 1) * 100, 1) for point in points]
    dots = [(x, axis.y(point.score.rate), point) for x, point in zip(xs, points, strict=True)]
    edges = [(x, axis.y(point.score.high)) for x, _, point in dots]
    edges += [(x, axis.y(point.score.low)) for x, _, point in reversed(dots)]
    steps = [(xs[0], axis.y(points[0].baseline))]
    for x, following in zip(xs, points[1:], strict=False):
        # It moves at the run that moved it, and holds for those after.
        if (y := axis.y(following.baseline)) != steps[-1][1]:
            steps += [(x, steps[-1][1]), (x, y)]
    marks = _marks([(x, point.changes) for x, _, point in dots if point.changes])
    return TrendChart(
        levels=axis.labels,
        ends=_ends(trend, xs),
        band=_joined(edges),
        line=_joined([(x, y) for x, y, _ in dots]),
        baseline=_joined([*steps, (100, steps[-1][1])]),
        dots=dots if len(dots) <= _MOST_DOTS else dots[-1:],
        marks=marks,
        crowded=len(marks) > _MOST_RULES,
    )


class TriesChart(NamedTuple):
    levels: list[Label]
    ends: list[Label]
    lines: tuple[str, str]  # Any of k, and all of k.
    dots: tuple[list[tuple[float, float]], list[tuple[float, float]]]
    rows: list[tuple[int, float, float]]  # The values of k that are shown, with both chances.


def tries_chart(pass_at: Sequence[float], pass_all: Sequence[float]) -> TriesChart:
    axis, most = Axis.around(max(0, pass_all[-1] - 0.01), min(1, pass_at[-1] + 0.01)), len(pass_at)
    ks = sorted({1 + round(step * (most - 1) / 9) for step in range(10)})
    xs = [round((k - 1) / (most - 1) * 100, 1) for k in ks]
    some, every = ([(x, axis.y(ys[k - 1])) for x, k in zip(xs, ks, strict=True)] for ys in (pass_at, pass_all))
    return TriesChart(
        levels=axis.labels,
        ends=[Label(x, str(k)) for x, k in zip(xs, ks, strict=True)],
        lines=(_joined(some), _joined(every)),
        dots=(some, every),
        rows=[(k, pass_at[k - 1], pass_all[k - 1]) for k in ks],
    )


def _joined(corners: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in corners)


def _marks(changes: Sequence[tuple[float, tuple[str, ...]]]) -> list[Label]:
    """The latest change is the first to be given room."""
    marks, free = [], math.inf
    for x, names in reversed(changes):
        text = (names[0] if len(names) == 1 else "setup") if x <= free else ""
        marks.append(Label(x, text))
        free = x - _LABEL_ROOM if text else free
    return marks


def _ends(trend: Trend, xs: list[float]) -> list[Label]:
    points = trend.points
    dated = all(point.day for point in points) and points[0].day != points[-1].day

    def label(at: int, anchor: str) -> Label:
        point = points[at]
        text = (
            point.day if dated and point.day else f"{'run' if point.run else 'round'} {display.number(point.place + 1)}"
        )
        return Label(xs[at], text, anchor, spare=anchor == "middle")

    middle = min(range(len(xs)), key=lambda at: abs(xs[at] - 50))
    between = [label(middle, "middle")] if abs(xs[middle] - 50) < 4 else []
    return [label(0, "start"), *between, label(-1, "end")]
