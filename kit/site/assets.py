"""The stylesheet, joined from the parts in `site_templates/styles/`."""

from importlib.resources import files

_FIRST = ("frame.css", "text.css", "tables.css", "results.css", "charts.css")  # What the other parts refine.
_LAST = "print.css"


def stylesheet() -> str:
    parts = {part.name: part for part in files("site_templates").joinpath("styles").iterdir()}
    others = sorted(name for name in parts if name.endswith(".css") and name not in (*_FIRST, _LAST))
    return "".join(parts[name].read_text("utf-8") for name in (*_FIRST, *others, _LAST))
