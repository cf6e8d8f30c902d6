"""Every page of the site, from the facts in `build/`."""

import shutil
from importlib.resources import files
from pathlib import Path

from kit.facts.report import REPORT_FILE, Report
from kit.facts.rows import ItemRow
from kit.site import downloads
from kit.site.assets import stylesheet
from kit.site.items import write_items
from kit.site.lists import Lists, write_calls
from kit.site.page_table import PAGES
from kit.site.printing import as_chapter
from kit.site.review_files import review_json, review_markdown
from kit.site.urls import ROOT
from kit.site.writer import Writer
from kit.store.evidence import SHOTS_FOLDER
from kit.store.files import read_json


def render_site(facts: Path, site: Path) -> int:
    """Writes the site, and returns the number of pages."""
    writer = Writer(read_json(facts / REPORT_FILE, Report), site)
    samples = _write_rows(writer, facts)  # First, because other pages link to the items.
    _write_report(writer, samples)
    _write_downloads(writer, facts)
    return writer.pages


def _write_rows(writer: Writer, facts: Path) -> dict[str, ItemRow | None]:
    results, samples = writer.report.results, {}
    sets = {}
    for name, item_set in results.sets.items():
        source = facts / "items" / f"{name}.jsonl"
        sets[name], samples[name] = write_items(writer, item_set, source)
        shutil.copyfile(source, writer.path(writer.links.data(name, "jsonl")))
        downloads.write_csv(writer.path(writer.links.data(name, "csv")), downloads.item_rows(sets[name]))
        lists = Lists(writer, item_set, sets.pop(name))
        lists.write_set()
        for run in results.runs.values():
            if run.set == name:
                lists.write_run(run)
                if run.spend.calls:
                    write_calls(writer, run, facts / "calls" / f"{run.id}.jsonl")
        for pair in (*results.comparisons, *results.side_comparisons):
            if results.runs[pair.a].set == name:
                lists.write_pair(pair)
    return samples


def _write_report(writer: Writer, samples: dict[str, ItemRow | None]) -> None:
    chapters: list[tuple[str, str]] = []
    for kind in PAGES:
        for page in kind.pages(writer.report, writer.links):
            content = writer.render(f"pages/{kind.name}.html", samples=samples, **page.context)
            writer.page(page.path, page.kind or kind.name, page.title, content)
            if page.printed:
                chapters.append((page.title, as_chapter(content, f"part{len(chapters) + 1}")))
    content = writer.render("pages/print.html", chapters=chapters)
    writer.page(f"{ROOT}print.html", "print", "For printing", content)


def _write_downloads(writer: Writer, facts: Path) -> None:
    report = writer.report
    writer.file("style.css", stylesheet().encode())
    writer.file("site.js", files("site_templates").joinpath("site.js").read_bytes())
    for entry in report.shots:
        shutil.copyfile(facts / SHOTS_FOLDER / entry.shot.file, writer.path(f"{SHOTS_FOLDER}/{entry.shot.file}"))
    shutil.copyfile(facts / REPORT_FILE, writer.path(f"data/{REPORT_FILE}"))
    downloads.write_csv(writer.path("data/scores.csv"), downloads.score_rows(report.results))
    downloads.write_csv(writer.path("data/comparisons.csv"), downloads.comparison_rows(report.results))
    writer.file("review.md", review_markdown(report.review).encode())
    writer.file("review.json", review_json(report.review).encode())
