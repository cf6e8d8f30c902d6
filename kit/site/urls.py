"""Where each page lives. A template links with `@/path`, and one function makes that relative."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from kit.analysis.measures import Comparison
from kit.facts.report import Step
from kit.store.files import digest

ROOT = "@/"
_SAFE = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")


def relative(html: str, page: str) -> str:
    """`html` with its links made relative to `page`. Escaped text holds no quote, so only markup changes."""
    return html.replace(f'="{ROOT}', f'="{"../" * page.count("/")}')


def slug(name: str) -> str:
    """Any text as part of a file's name. Names that differ only in case or symbols stay apart."""
    if _SAFE.fullmatch(name):
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:60].strip('-')}_{digest(name)[:8]}"


def slugs(names: list[str]) -> list[str]:
    """As `slug`, but capitals are kept where no two of the names differ only by them."""
    distinct = len({name.lower() for name in names}) == len(names)
    return [name if distinct and name.isascii() and _SAFE.fullmatch(name.lower()) else slug(name) for name in names]


def numbered(path: str, page: int) -> str:
    return path if page == 1 else f"{path.removesuffix('.html')}~{page}.html"


class Links:
    """The address of everything that a page may link to."""

    def __init__(self, steps: tuple[Step, ...]) -> None:
        self._steps = {step.slug: f"{ROOT}{step.number}-{step.slug}.html" for step in steps}
        self.items: dict[str, dict[str, str]] = {}  # By set and id; filled as the item pages are written.

    def step(self, name: str) -> str:
        return self._steps[name]

    def run(self, name: str) -> str:
        return f"{ROOT}runs/{slug(name)}.html"

    def calls(self, name: str) -> str:
        return f"{ROOT}calls/{slug(name)}.html"

    def grader(self, name: str) -> str:
        return f"{ROOT}graders/{slug(name)}.html"

    def pair(self, pair: Comparison) -> str:
        return f"{ROOT}pairs/{slug(pair.a)}~vs~{slug(pair.b)}.html"

    def results(self, set_name: str) -> str:
        return f"{ROOT}sets/{slug(set_name)}.html"

    def listing(self, set_name: str) -> str:
        return f"{ROOT}items/{slug(set_name)}/index.html"

    def item(self, set_name: str | None, name: str | None) -> str | None:
        return self.items.get(set_name or "", {}).get(name or "")

    def explore(self, *, slice: Iterable[tuple[str, str]] = (), items: Iterable[str] = (), **keys: str | None) -> str:
        """The explorer, showing the items that a query keeps. docs/publishing.md lists the keys."""
        pairs = [(key, value) for key, value in keys.items() if value is not None]
        pairs += [("slice", f"{name}:{value}") for name, value in slice]
        pairs += [("item", name) for name in items]
        return f"{ROOT}explore.html?{urlencode(pairs, quote_via=quote, safe=':')}".removesuffix("?")

    def data(self, set_name: str, suffix: str) -> str:
        return f"{ROOT}data/items-{slug(set_name)}.{suffix}"
