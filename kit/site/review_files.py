"""A review in its three forms. The evaluation's and a single pack's are the same record."""

import base64
import hashlib

from markupsafe import Markup

from kit.findings.finding import Review
from kit.site.assets import stylesheet
from kit.site.environment import environment
from kit.site.urls import Links
from kit.store.files import pretty_json


def review_html(review: Review, template: str = "standalone.html", style: str = "", **more: object) -> str:
    """A page that stands alone, with its stylesheet inside it. `more` is for a template that extends the plain one."""
    style = style or stylesheet()
    jinja = environment()
    jinja.globals |= {"to": Links(()), "runs": {}}
    allowed = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return jinja.get_template(template).render(review=review, style=Markup(style), allowed=allowed, **more) + "\n"


def review_markdown(review: Review) -> str:
    jinja = environment().overlay(trim_blocks=True)  # In Markdown a stray blank line has a meaning.
    return jinja.get_template("review.md").render(review=review).strip() + "\n"


def review_json(review: Review) -> str:
    return pretty_json(review).decode()
