"""Two ways of answering that need no model."""

import re

from kit.api import Item

_SHAPES = {"number": r"[A-Z]{2,3}-\d+", "date": r"\d{4}-\d\d-\d\d", "total": r"\d+\.\d\d"}
_LABELS = {"number": "Invoice|Our ref", "date": "Date|Issued", "total": "Total|To pay"}


def first_seen(item: Item) -> dict[str, str | None]:
    """Takes the first thing that looks like a number, a date and an amount."""
    return {field: _first(f"({shape})", item.input) for field, shape in _SHAPES.items()}


def labelled(item: Item) -> dict[str, str | None]:
    """Takes each field from after a label that it knows."""
    return {field: _first(rf"\b(?:{_LABELS[field]}):? +({shape})", item.input) for field, shape in _SHAPES.items()}


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return found[1] if found else None
