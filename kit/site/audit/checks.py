"""The table of checks, and the audit that runs them over a folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from kit.errors import InputError
from kit.site.audit import across, structure
from kit.site.audit.page import FIRST_PAGE, Page, Problem, Site, css_urls, outline
from kit.store.files import read_text

Subject = TypeVar("Subject")
Fault = TypeVar("Fault")


@dataclass(frozen=True)
class Check(Generic[Subject, Fault]):
    name: str
    asks: str
    faults: Callable[[Subject], Iterable[Fault]]


SITE_CHECKS: tuple[Check[Site, tuple[str, str]], ...] = (
    Check("links", "Every link leads to a file", across.links),
    Check("anchors", "Every anchor is on its page", across.anchors),
    Check("relative", "Links work from disk and under a sub-path", across.relative),
    Check("other-hosts", "Nothing loads from another host", across.other_hosts),
    Check("size", "The first page is under 60 KB, and the others 500 KB", across.sizes),
    Check("facts", "A figure has one value on every page", across.facts),
)

PAGE_CHECKS: tuple[Check[Page, str], ...] = (
    Check("policy", "A Content-Security-Policy admits no other host", structure.policy),
    Check("lang-title", "The page has a language and a title", structure.language_and_title),
    Check("one-h1", "The page has one h1", structure.one_h1),
    Check("heading-levels", "No heading is empty or skips a level", structure.heading_levels),
    Check("bold-heading", "No bold paragraph poses as a heading", structure.bold_paragraphs),
    Check("markdown", "No Markdown is left unrendered", structure.stray_markdown),
    Check("landmarks", "The page has a header, one main and a footer", structure.landmarks),
    Check("skip-link", "The first link skips to the content", structure.skip_link),
    Check("tables", "Tables have captions and scoped headers", structure.tables),
    Check("pictures", "Images have alt text, and SVG a label", structure.pictures),
    Check("provenance", "Provenance is a labelled description list", structure.provenance),
    Check("ids", "Ids are unique, and references to them resolve", structure.unique_ids),
)


def audit_page(page: Page) -> list[Problem]:
    return [Problem(check.name, page.name, fault) for check in PAGE_CHECKS for fault in check.faults(page)]


def audit_site(folder: Path) -> tuple[Site, list[Problem]]:
    """Runs every check that needs no browser. Each page is parsed once."""
    if not (folder / FIRST_PAGE).is_file():
        raise InputError(f"no site here: it has no {FIRST_PAGE}; make one with `kit build`", folder)
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    site = Site(sizes={}, pages={}, css={})
    problems: list[Problem] = []
    for name in sorted(files, key=lambda name: (name != FIRST_PAGE, name)):
        path = files[name]
        site.sizes[name] = path.stat().st_size
        if path.suffix == ".html":
            page = Page.parse(name, read_text(path))
            site.pages[name] = outline(page)
            problems += audit_page(page)
        elif path.suffix == ".css":
            site.css[name] = css_urls(read_text(path))
    for check in SITE_CHECKS:
        problems += [Problem(check.name, name, fault) for name, fault in check.faults(site)]
    return site, problems
