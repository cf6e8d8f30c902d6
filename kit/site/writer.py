"""Puts a page in its frame and on the disk, and splits what is too long for one page."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from markupsafe import Markup
from msgspec import Struct

from kit.facts.report import Report
from kit.site.environment import environment
from kit.site.page_table import menu
from kit.site.urls import ROOT, Links, numbered, relative

T = TypeVar("T")

PAGE_BUDGET = 300_000
"""Bytes of rows on one page, which leaves room under the limit of 500 KB for what stands around them."""


class Pager(Struct, frozen=True):
    """A page's place among those of one list."""

    path: str
    number: int
    pages: int

    def to(self, number: int) -> str:
        return numbered(self.path, number)

    @property
    def near(self) -> list[int]:
        """The pages worth a link: the ends, the neighbours, and steps of ten and a hundred."""
        steps = (self.number + step for step in (-100, -10, -2, -1, 0, 1, 2, 10, 100))
        return sorted({1, self.pages, *(number for number in steps if 1 <= number <= self.pages)})


def batches(rows: Iterable[tuple[T, str]], most: int) -> Iterator[list[tuple[T, str]]]:
    """Rows with their HTML, at most `most` of them and one page's worth at a time."""
    batch: list[tuple[T, str]] = []
    size = 0
    for row, html in rows:
        length = len(html) if html.isascii() else len(html.encode())
        if batch and (len(batch) >= most or size + length > PAGE_BUDGET):
            yield batch
            batch, size = [], 0
        batch.append((row, html))
        size += length
    if batch:
        yield batch


class Writer:
    def __init__(self, report: Report, site: Path) -> None:
        self.report = report
        self.site = site
        self.links = Links(report.steps)
        self.pages = 0
        self.jinja = environment()
        results = report.results
        self.jinja.filters["run"] = results.runs.__getitem__
        self.jinja.globals |= {
            "report": report,
            "results": results,
            "runs": results.runs,
            "story": report.story,
            "unit": report.unit,
            "lead": results.lead_run,
            "featured": [results.runs[name] for name in report.featured],
            "to": self.links,
            "menu": menu(report, self.links),
        }

    def render(self, template: str, **context: Any) -> str:
        return self.jinja.get_template(template).render(context)

    def page(self, path: str, kind: str, title: str, content: str) -> None:
        """`path` is a link from `Links`. `kind` says which sort of page it is, for the menu and the audit."""
        name = path.removeprefix(ROOT)
        html = self.render("base.html", kind=kind, title=title, content=Markup(content))
        self.file(name, relative(html, name).encode() + b"\n")
        self.pages += 1

    def paged(self, path: str, kind: str, title: str, template: str, rows: Iterable[str], **context: Any) -> None:
        """A page with a long list, which goes on over as many more pages as it needs."""
        pages = [[html for _, html in batch] for batch in batches(((None, row) for row in rows), 1_000)] or [[]]
        for number, batch in enumerate(pages, 1):
            pager = Pager(path, number, len(pages))
            content = self.render(template, rows=Markup("\n".join(batch)), pager=pager, **context)
            self.page(numbered(path, number), kind, title if number == 1 else f"{title}, page {number}", content)

    def path(self, link: str) -> Path:
        path = self.site / link.removeprefix(ROOT)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def file(self, link: str, data: bytes) -> None:
        self.path(link).write_bytes(data)
