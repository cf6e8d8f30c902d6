"""The chart of gaps against noise: a shaded stretch for the noise, and a dot for the gap."""

from collections.abc import Iterable

from markupsafe import Markup

from kit.assurance.outcomes import Gap

_SVG = Markup('<svg height="{}" aria-hidden="true">{}</svg>')


def reach(gaps: Iterable[Gap]) -> float:
    """Where the axis ends."""
    widest = max((max(gap.size, gap.floor or 0) for gap in gaps), default=1.0)
    return next((end for end in (0.02, 0.1, 0.2, 0.4, 0.6, 0.8) if widest <= end), 1.0)


def axis(end: float) -> Markup:
    label = Markup('<text x="{:.0%}" y="12" text-anchor="{}">{:g}</text>')
    places = ((0, "start"), (0.5, "middle"), (1, "end"))
    return _SVG.format(16, Markup().join(label.format(at, side, round(at * end * 100)) for at, side in places))


def row(gap: Gap, end: float) -> Markup:
    tick = Markup('<line class="tick" x1="{0:.0%}" x2="{0:.0%}" y2="26"/>')
    marks = [tick.format(at) for at in (0, 0.5, 1)]
    if gap.floor:
        marks.append(Markup('<rect class="noise" y="5" height="16" width="{:.2%}"/>').format(gap.floor / end))
    marks.append(Markup('<circle class="dot" cx="{:.2%}" cy="13" r="4.5"/>').format(gap.size / end))
    return _SVG.format(26, Markup().join(marks))
