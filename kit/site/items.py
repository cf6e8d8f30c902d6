"""The item pages: input, key, each run's answer and what differed."""

from collections.abc import Iterator
from pathlib import Path

from markupsafe import Markup
from msgspec import Struct

from kit.analysis.summaries import SetFacts
from kit.facts.rows import ItemRow
from kit.site.item_html import ItemHtml
from kit.site.urls import ROOT, slug, slugs
from kit.site.writer import Writer, batches
from kit.store.files import read_lines
from kit.store.runs import Reason

_MOST_FOR_A_PAGE_EACH = 500
_ITEMS_A_PAGE = 100


class Mark(Struct, frozen=True, gc=False):
    score: float | None
    reason: Reason | None
    variant: str | None
    grades: dict[str, float | None]


class Listed(Struct, frozen=True, gc=False):
    """As much of an item as a list of items needs. The text stays on the disk."""

    id: str
    link: str
    slices: dict[str, str]
    marks: dict[str, Mark]
    glimpse: str


def write_items(writer: Writer, facts: SetFacts, source: Path) -> tuple[list[Listed], ItemRow | None]:
    """Writes one set's item pages. Returns what lists need of each item, and the first item whole."""
    html = ItemHtml(writer.report, writer.links)
    rows = (row for _, row in read_lines(source, ItemRow))
    folder = f"{ROOT}items/{slug(facts.name)}"
    listed: list[Listed] = []
    first = None

    def keep(row: ItemRow, link: str) -> None:
        nonlocal first
        first = first or row
        marks = {
            run: Mark(result.score, result.attempts[0].reason, result.attempts[0].variant, result.grades)
            for run, result in row.results.items()
        }
        listed.append(Listed(row.id, link, row.slices, marks, html.glimpse(row)))

    def write(path: str, title: str, body: str, before: str | None, after: str | None) -> None:
        content = writer.render(
            "pages/item.html", set=facts, title=title, body=Markup(body), before=before, after=after
        )
        writer.page(path, "item", title, content)

    if writer.report.totals.items <= _MOST_FOR_A_PAGE_EACH:
        whole = list(rows)
        paths = [None, *(f"{folder}/item-{name}.html" for name in slugs([row.id for row in whole])), None]
        for row, before, path, after in zip(whole, paths, paths[1:], paths[2:], strict=False):
            keep(row, str(path))
            write(str(path), html.name(row.id), html.alone(row), before, after)
    else:

        def sections() -> Iterator[tuple[ItemRow, str]]:
            return ((row, html.among_others(row, place)) for place, row in enumerate(rows, 1))

        for number, batch in enumerate(batches(sections(), _ITEMS_A_PAGE), 1):
            path, start = f"{folder}/page-{number}.html", len(listed) + 1
            for place, (row, _) in enumerate(batch, start):
                keep(row, f"{path}#item-{place}")
            write(
                path,
                f"{writer.report.unit.capitalize()}s {start:,} to {len(listed):,}",
                "\n".join(section for _, section in batch),
                f"{folder}/page-{number - 1}.html" if number > 1 else None,
                f"{folder}/page-{number + 1}.html" if len(listed) < facts.items else None,
            )
    writer.links.items[facts.name] = {entry.id: entry.link for entry in listed}
    return listed, first
