"""Markdown and source code to HTML."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TICKED = re.compile(r"`([^`]+)`")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Most imported reports have no prose, and need not load it.

    # With raw HTML off, markdown-it escapes all text and refuses script links. Images could load from another host.
    return MarkdownIt("commonmark", {"html": False, "xhtmlOut": False}).enable("table").disable("image")


def markdown(text: str, top: int = 2) -> Markup:
    """Prose for a page that already has headings: its own start at level `top`, and skip none."""
    if not text.strip():
        return Markup()
    parser = _parser()
    tokens = parser.parse(text)
    open_levels: list[str] = []
    for token in tokens:
        if token.type == "heading_open":
            open_levels = [level for level in open_levels if level < token.tag] + [token.tag]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(5, len(open_levels) + top - 1)}"
        elif token.type == "th_open":
            token.attrs = {"scope": "col"} | _alignment(token.attrGet("style"))
        elif token.type == "td_open":
            token.attrs = _alignment(token.attrGet("style"))
    html = parser.renderer.render(tokens, parser.options, {})
    table = '<div class="scroll" tabindex="0"><table><caption class="hidden">The authors’ table</caption>'
    html = html.replace("<table>", table).replace("</table>", "</table></div>")
    return Markup(html.replace("<pre>", '<pre tabindex="0">'))


def _alignment(style: object) -> dict[str, str | int | float]:
    """The content security policy allows no inline style."""
    return {"class": "num"} if style == "text-align:right" else {}


def ticks(text: str) -> Markup:
    """One of the kit's own sentences, with `commands` set as code."""
    return Markup(_TICKED.sub(r"<code>\1</code>", str(escape(text))))


def python(source: str) -> Markup:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    coloured = highlight(source, PythonLexer(), HtmlFormatter(nowrap=True))
    # Names, operators and punctuation take no colour, and would treble the page.
    plain = re.sub(r'<span class="(?:n|o|p|w|nb|bp)">([^<]*)</span>', r"\1", coloured)
    return Markup('<pre class="code" tabindex="0"><code>{}</code></pre>').format(Markup(plain.rstrip()))
