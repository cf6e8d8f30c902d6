"""Joins pages into one, for printing."""

import re

from markupsafe import Markup

# Escaped text holds no quote and no angle bracket, so these find only markup.
_NAMES_AN_ID = re.compile(r'\s(?:id="|for="|aria-labelledby="|href="#)')
_HEADING = re.compile(r"<(/?)h([1-5])\b")
_FOLDED = re.compile(r"<details(?![^>]* open>)")
_ONLY_ON_SCREEN = re.compile(r"<nav\b.*?</nav>", re.DOTALL)


def as_chapter(html: str, name: str) -> Markup:
    """A page's content one heading level down, unfolded, and with ids of its own."""
    unfolded = _FOLDED.sub("<details open", _ONLY_ON_SCREEN.sub("", html))
    demoted = _HEADING.sub(lambda heading: f"<{heading[1]}h{int(heading[2]) + 1}", unfolded)
    renamed = _NAMES_AN_ID.sub(rf"\g<0>{name}-", demoted)
    return Markup(f'<div class="chapter" id="{name}">{renamed}</div>')
