"""A built page, and the little of it that checks across pages need."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

FIRST_PAGE = "index.html"

_CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_CSS_URL = re.compile(r"""url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))|@import\s+["']([^"']*)""", re.IGNORECASE)


class Problem(Struct, frozen=True):
    check: str
    page: str
    message: str


@dataclass(frozen=True)
class Page:
    name: str  # Its path inside the site, with forward slashes.
    tree: LexborHTMLParser
    ids: list[str]  # In order, with any repeats.

    @classmethod
    def parse(cls, name: str, html: bytes | str) -> "Page":
        tree = LexborHTMLParser(html)
        return cls(name, tree, [attribute(node, "id") for node in tree.css("[id]")])


class Outline(Struct, frozen=True):
    """What is kept of a page once its tree is dropped, so that memory does not grow with the text."""

    kind: str
    ids: frozenset[str]
    links: tuple[str, ...]  # Followed by the reader.
    loads: tuple[str, ...]  # Fetched by the browser.
    stylesheets: tuple[str, ...]
    facts: tuple[tuple[str, str | None], ...]


class Site(Struct, frozen=True):
    sizes: dict[str, int]  # Every file, in bytes.
    pages: dict[str, Outline]
    css: dict[str, tuple[str, ...]]  # What each stylesheet loads.


def attribute(node: LexborNode, name: str) -> str:
    return (node.attrs.get(name) or "").strip()


def words(node: LexborNode) -> str:
    return " ".join(node.text().split())


def css_urls(css: str) -> tuple[str, ...]:
    return tuple("".join(groups) for groups in _CSS_URL.findall(_CSS_COMMENT.sub("", css)))


def outline(page: Page) -> Outline:
    tree = page.tree
    facts = ((attribute(node, "data-fact"), node.attrs.get("data-value")) for node in tree.css("[data-fact]"))
    links = (node.attrs.get("href") for node in tree.css("a[href], area[href]"))
    return Outline(
        kind=attribute(tree.body, "data-page") if tree.body else "",
        ids=frozenset(page.ids),
        links=tuple(dict.fromkeys((link or "").strip() for link in links)),
        loads=tuple(dict.fromkeys(_loads(tree))),
        stylesheets=tuple(attribute(node, "href") for node in tree.css("link[rel~=stylesheet]")),
        facts=tuple(dict.fromkeys(facts)),
    )


def _loads(tree: LexborHTMLParser) -> Iterator[str]:
    fetching = "[src], [srcset], [poster], [action], object, use, image, base, link:not([rel=canonical])"
    for node in tree.css(fetching):
        given = node.attributes
        for name in ("src", "poster", "action", "data", "href", "xlink:href"):
            if url := given.get(name):
                yield url.strip()
        yield from (entry.split()[0] for entry in (given.get("srcset") or "").split(", ") if entry.strip())
    for node in tree.css('style, [style*="url(" i]'):
        yield from css_urls(node.text() if node.tag == "style" else attribute(node, "style"))
