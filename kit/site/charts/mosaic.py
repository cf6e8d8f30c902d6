"""Arms by sets as shades alone, for a table too large to give its figures. Positions are pixels."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

WIDTH, ROW = 896, 15

_LETTER = 6.2
_LONGEST_ROW_NAME, _LONGEST_COLUMN_NAME = 34, 28
_ROOM_FOR_OVERALL = 50
_NARROWEST_NAMED = 9.5


class Mosaic(Struct, frozen=True):
    left: int  # The corner of the cells.
    top: int
    height: int
    column: float  # The width of one.
    rows: list[tuple[int, str]]  # Each name, after its place down from that corner,
    columns: list[tuple[int, str]]  # and across. None has a name where they are too narrow.
    paths: dict[int | None, str]  # By shade, in cells. None is an absent one.


def mosaic_of(rows: Sequence[str], columns: Sequence[str], shades: Sequence[Sequence[int | None]]) -> Mosaic:
    """`shades` has a list for each column, from the top."""
    names = [shortened(name, _LONGEST_ROW_NAME) for name in rows]
    left = round(max(map(len, names)) * _LETTER) + _ROOM_FOR_OVERALL
    width = (WIDTH - left) / len(columns)
    headings = [shortened(name, _LONGEST_COLUMN_NAME) for name in columns] if width >= _NARROWEST_NAMED else []
    top = round(max([2, *map(len, headings)]) * _LETTER) + 4
    return Mosaic(
        left=left,
        top=top,
        height=top + len(rows) * ROW,
        column=round(width, 3),
        rows=[(at * ROW + 11, name) for at, name in enumerate(names)],
        columns=[(round((at + 0.5) * width + 3), name) for at, name in enumerate(headings)],
        paths=_paths(shades),
    )


def shortened(name: str, most: int) -> str:
    """Names of models and of sets often differ only at one end, so the middle goes."""
    return name if len(name) <= most else f"{name[: most // 2 - 2]}…{name[most // 2 - 1 - most :]}"


def _paths(shades: Sequence[Sequence[int | None]]) -> dict[int | None, str]:
    """Cells of one shade that lie under each other are one stroke, which keeps the first page small."""
    strokes: defaultdict[int | None, list[str]] = defaultdict(list)
    pens: dict[int | None, tuple[int, int]] = {}
    for x, column in enumerate(shades):
        y = 0
        for shade, cells in groupby(column):
            length, (pen_x, pen_y) = len(list(cells)), pens.get(shade, (0, 0))
            strokes[shade].append(f"m{x - pen_x} {y - pen_y}v{length}")
            y += length
            pens[shade] = x, y
    return {shade: "M.5 0" + "".join(some).replace(" -", "-") for shade, some in strokes.items()}
