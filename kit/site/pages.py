"""Every page of the site, from the facts in `build/`."""

import shutil
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from kit.facts.report import REPORT_FILE, Report
from kit.facts.rows import ItemRow
from kit.site import downloads
from kit.site.items import write_items
from kit.site.lists import Lists, write_calls
from kit.site.printing import as_chapter
from kit.site.review_files import review_json, review_markdown
from kit.site.urls import ROOT
from kit.site.writer import Writer
from kit.store.evidence import SHOTS_FOLDER
from kit.store.files import read_json

_ASSETS = ("style.css", "site.js")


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
    report, to = writer.report, writer.links
    chapters: list[tuple[str, str]] = []

    def page(path: str, kind: str, title: str, template: str, *, printed: bool = True, **context: object) -> None:
        content = writer.render(template, **context)
        writer.page(path, kind, title, content)
        if printed:
            chapters.append((title, content))

    page(f"{ROOT}index.html", "board", "Board", "pages/board.html")
    for before, step, after in zip((None, *report.steps), report.steps, (*report.steps[1:], None), strict=False):
        around = {"step": step, "before": before, "after": after, "samples": samples}
        page(to.step(step.slug), step.slug, step.title, "pages/step.html", printed=bool(step.figure), **around)
    for at, (name, facts) in enumerate(report.results.sets.items()):
        # The first set's results are already in the Evals step.
        printed = at > 0 and bool(facts.ranking)
        page(to.results(name), "set", f"Results on the {name} set", "pages/set.html", printed=printed, set=facts)
    page(f"{ROOT}graders.html", "graders", "Graders", "pages/graders.html", printed=False)
    for name, grader in report.results.graders.items():
        page(to.grader(name), "grader", f"Grader: {grader.title}", "pages/grader.html", grader=grader)
    page(f"{ROOT}items.html", "items", "Items", "pages/items.html", printed=False)
    page(f"{ROOT}ledger.html", "ledger", "Ledger", "pages/ledger.html")
    page(f"{ROOT}assurance.html", "assurance", "Assurance", "pages/assurance.html")
    page(f"{ROOT}review.html", "review", "Review", "pages/review.html", review=report.review)
    body = Markup("\n".join(as_chapter(html, f"part{at}") for at, (_, html) in enumerate(chapters, 1)))
    titles = [title for title, _ in chapters]
    page(
        f"{ROOT}print.html",
        "print",
        "For printing",
        "pages/print.html",
        printed=False,
        titles=titles,
        body=body,
    )


def _write_downloads(writer: Writer, facts: Path) -> None:
    report = writer.report
    for name in _ASSETS:
        writer.file(name, files("site_templates").joinpath(name).read_bytes())
    for entry in report.shots:
        shutil.copyfile(facts / SHOTS_FOLDER / entry.shot.file, writer.path(f"{SHOTS_FOLDER}/{entry.shot.file}"))
    shutil.copyfile(facts / REPORT_FILE, writer.path(f"data/{REPORT_FILE}"))
    downloads.write_csv(writer.path("data/scores.csv"), downloads.score_rows(report.results))
    downloads.write_csv(writer.path("data/comparisons.csv"), downloads.comparison_rows(report.results))
    writer.file("review.md", review_markdown(report.review).encode())
    writer.file("review.json", review_json(report.review).encode())
