"""The stylesheet and the scripts, joined from their parts in `site_templates/`."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from markupsafe import Markup

_FIRST = ("frame.css", "text.css", "tables.css", "results.css", "charts.css")  # What the other parts refine.
_LAST = "print.css"
_EXPLORER = ("data.js", "query.js", "rows.js", "controls.js")
_COMMENT = re.compile(r"/\*.*?\*/\n?", re.DOTALL)
_NEEDLESS_SPACE = re.compile(r'("[^"\n]*")|(?<=[{;:,]) +| +(?=[{}])|;(?= *})|^ +', re.MULTILINE)


@cache
def stylesheet() -> str:
    """Without comments and needless spaces, since it counts towards the first page's 60 KB."""
    parts = {part.name: part for part in files("site_templates").joinpath("styles").iterdir()}
    others = sorted(name for name in parts if name.endswith(".css") and name not in (*_FIRST, _LAST))
    joined = "".join(parts[name].read_text("utf-8") for name in (*_FIRST, *others, _LAST))
    # A4 is narrow enough to get the layout for phones, which drops a chart's column headings.
    joined = joined.replace("@media (max-width", "@media screen and (max-width")
    return _NEEDLESS_SPACE.sub(lambda found: found[1] or "", _COMMENT.sub("", joined))


def scripts() -> dict[str, str]:
    templates = files("site_templates")
    return {
        "site.js": templates.joinpath("site.js").read_text("utf-8"),
        "explore.js": "\n".join(templates.joinpath("explorer", name).read_text("utf-8") for name in _EXPLORER),
    }


def inline(style: str) -> dict[str, str]:
    """What a page that stands alone is given: its stylesheet, and the digest by which its policy allows it."""
    return {"style": Markup(style), "allowed": base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}
