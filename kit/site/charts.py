"""Chart geometry. Positions are percents of the width, so that a chart fits any screen without scaling its text."""

from collections.abc import Iterable

from markupsafe import Markup

from kit import display
from kit.analysis.measures import Comparison, Rate

_ROW = 26
_CELL_SHAPES = {"P": ("p", 0, 10), "F": ("f", 7, 3), "M": ("m", 4.5, 1)}  # Class, top and height.


def _x(share: float) -> str:
    return f"{min(1.0, max(0.0, share)) * 100:.2f}".rstrip("0").rstrip(".") + "%"


def _svg(inside: str, height: int = _ROW, more: str = "") -> Markup:
    # Each picture sits beside its own numbers, so a screen reader loses nothing by skipping it.
    return Markup(f'<svg height="{height}" aria-hidden="true"{more}>{inside}</svg>')


def _labels(labels: list[str]) -> Markup:
    last = len(labels) - 1
    anchors = ["start", *["middle"] * (last - 1), "end"]
    texts = (
        f'<text x="{_x(at / last)}" y="12" text-anchor="{anchors[at]}">{label}</text>'
        for at, label in enumerate(labels)
    )
    return _svg("".join(texts), 16)


def _dot_row(low: float, value: float, high: float, middle: str = "tick") -> Markup:
    ticks = "".join(
        f'<line class="{middle if at == 0.5 else "tick"}" x1="{_x(at)}" x2="{_x(at)}" y2="{_ROW}"/>'
        for at in (0, 0.5, 1)
    )
    whisker = f'<line class="whisker" x1="{_x(low)}" x2="{_x(high)}" y1="13" y2="13"/>'
    return _svg(f'{ticks}{whisker}<circle class="dot" cx="{_x(value)}" cy="13" r="4.5"/>')


def rate_axis() -> Markup:
    return _labels([display.percent(0), "50%", display.percent(1)])


def rate_dot(score: Rate) -> Markup:
    return _dot_row(score.low, score.rate, score.high)


def gap_reach(pairs: Iterable[Comparison]) -> float:
    """How far the axis of differences runs on each side of 0."""
    widest = max((max(-pair.low, pair.high) for pair in pairs), default=1.0)
    return next((reach for reach in (0.02, 0.05, 0.1, 0.25, 0.5, 0.75) if widest <= reach), 1.0)


def gap_axis(reach: float) -> Markup:
    return _labels([display.points(end).removesuffix(".0") for end in (-reach, 0, reach)])


def gap_dot(pair: Comparison, reach: float) -> Markup:
    low, value, high = (0.5 + end / reach / 2 for end in (pair.low, pair.difference, pair.high))
    return _dot_row(low, value, high, middle="zero")


def bar(value: float, longest: float) -> Markup:
    width = _x(max(0.003, value / longest) if longest and value else 0)
    return _svg(f'<rect class="bar" y="7" height="12" width="{width}"/>')


def cells(letters: str, width: int) -> Markup:
    """A mark an item: tall where it passed, short where it failed, a dash where its answer is missing."""
    paths = []
    for letter, (name, top, height) in _CELL_SHAPES.items():
        marks = "".join(f"M{at} {top}h.78v{height}h-.78z" for at, found in enumerate(letters) if found == letter)
        if marks:
            paths.append(f'<path class="{name}" d="{marks}"/>')
    return _svg("".join(paths), 16, f' class="cells" viewBox="0 0 {max(width, 30)} 10" preserveAspectRatio="none"')
