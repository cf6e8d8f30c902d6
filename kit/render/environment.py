"""The Jinja environment: everything is escaped, and an undefined name fails the build."""

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from kit import formats, verdicts
from kit.render import charts, markup
from kit.version import __version__

_FORMATS = (
    "percent",
    "points",
    "number",
    "count",
    "p_value",
    "dollars",
    "cents",
    "duration",
    "day",
    "listed",
)


def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader("site_templates", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
    )
    jinja.filters |= {name: getattr(formats, name) for name in _FORMATS}
    jinja.filters |= {"markdown": markup.markdown, "python": markup.python, "ticks": markup.ticks}
    jinja.filters |= {"json": lambda value: msgspec.json.encode(value).decode(), "md": formats.markdown_text}
    jinja.filters |= {"upper_first": _upper_first, "figures": lambda heading: f"#{heading}"}
    jinja.globals |= {"interval": formats.interval, "chart": charts, "say": verdicts, "version": __version__}
    return jinja


def _upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]
