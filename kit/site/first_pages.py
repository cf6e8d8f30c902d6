"""The board and the brief. Each has a limit of size, so it shows as much as fits and says what it leaves out."""

import re
from collections.abc import Callable

from markupsafe import Markup
from msgspec import Struct

from kit.site.assets import inline, stylesheet
from kit.site.writer import Writer

MOST_BYTES = 59_000  # With the stylesheet.
BRIEF = "brief.html"

_LINK_TAG = re.compile(r"</?a\b[^>]*>")


class Detail(Struct, frozen=True):
    arms: int  # Rows of a chart.
    cells: int  # Of arms by sets, with their figures. More are drawn as shades alone.
    linked: bool  # Whether those figures are links.
    tradeoffs: int
    trends: int
    lines: int  # Of any other list.


_DETAILS = (
    Detail(60, 800, True, 2, 6, 30),
    Detail(60, 800, True, 1, 6, 16),
    Detail(60, 800, False, 1, 3, 16),
    Detail(60, 0, False, 1, 3, 12),
    Detail(40, 0, False, 1, 0, 8),
    Detail(30, 0, False, 1, 0, 8),
    Detail(30, 0, False, 0, 0, 6),
    Detail(20, 0, False, 0, 0, 6),
    Detail(12, 0, False, 0, 0, 6),
    Detail(8, 0, False, 0, 0, 4),
    Detail(3, 0, False, 0, 0, 2),
)
_ON_TWO_PAGES = Detail(20, 0, False, 0, 0, 6)


def board_content(writer: Writer) -> str:
    frame = writer.render("base.html", kind="board", title="", content="")
    room = MOST_BYTES - len(frame.encode()) - len(stylesheet().encode())
    return _first_that_fits(lambda detail: writer.render("pages/board.html", detail=detail), room)


def _first_that_fits(render: Callable[[Detail], str], room: int) -> str:
    for detail in _DETAILS:
        content = render(detail)
        if len(content.encode()) <= room:
            break
    return content


def write_brief(writer: Writer) -> None:
    """It is made of the board's parts, less their links: it is sent alone. Escaped text holds no tag."""
    content = _LINK_TAG.sub("", writer.render("pages/brief.html", detail=_ON_TWO_PAGES))
    page = writer.render("brief_frame.html", content=Markup(content), **inline(stylesheet()))
    writer.file(BRIEF, page.encode() + b"\n")
    writer.pages += 1
