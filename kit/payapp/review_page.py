"""One application's review as a page to file and forward: who and what, the seven sections, its lines and its notes."""

import re
from importlib.resources import files

from kit.payapp.checking import Check
from kit.payapp.pack_review import review_of
from kit.payapp.statement import statement_of
from kit.payapp.tallies import shown_amount
from kit.site.assets import stylesheet
from kit.site.review_files import review_html

_LONGEST_PART = 50


def pack_stylesheet() -> str:
    return stylesheet() + files("site_templates").joinpath("app", "statement.css").read_text("utf-8")


def review_page(check: Check, arm: str, how: str = "") -> str:
    """`how` says where the answer came from."""
    return review_html(
        review_of(check, arm),
        "app/review.html",
        pack_stylesheet(),
        statement=statement_of(check),
        amount=shown_amount(check.result),
        how=how,
    )


def review_file_name(check: Check) -> str:
    """In letters that any file system and any header take."""
    pack = check.case.pack
    parts = pack.subcontractor or pack.file, pack.application, str(pack.stated_as_at or "")
    words = [word for part in parts for word in re.findall(r"[A-Za-z0-9]+", part[:_LONGEST_PART])]
    return "-".join(["review", *words]) + ".html"
