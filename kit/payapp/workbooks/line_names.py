"""Finds the sheet's line for an item, a description or a change order, however another file spells it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from msgspec.structs import replace

from kit.errors import InputError
from kit.payapp.pack import Line
from kit.payapp.terms import Terms

_ORDER = r"(?:s?c[./]? ?o\.?|change order)\W{0,3}(?:no\W{0,2})?"
_ORDER_ID = re.compile(rf"(?:{_ORDER}|#)?(\d{{1,9}})(?:\.0)?", re.I)
_NAMES_ORDER = re.compile(rf"\b{_ORDER}(\d{{1,9}})\b", re.I)


@lru_cache(maxsize=4096)
def item_key(item: str) -> str:
    """An item as another file may spell it: 01, 1 and 1.0 are one, as are CO-01 and CO #1."""
    bare = re.sub(r"^(?:item|line) ?(?:no\.?|#)? ?(?=\d)|\.0+$|\.$", "", normalize("NFKC", item).casefold().strip())
    return " ".join(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", bare))


def order_id(typed: str) -> str:
    """A change order's number is spelled as a note would name it. Any other id stays as it is."""
    number = _ORDER_ID.fullmatch(typed)
    return f"CO-{int(number[1]):02}" if number and not typed.upper().startswith("CO-") else typed.upper()


def named_order(line: Line) -> str | None:
    """The key of the change order that a line stands for, by its item or its description."""
    described = re.split(r"\bincl", line.description, flags=re.I)[0]
    found = _NAMES_ORDER.match(line.item) or _NAMES_ORDER.match(described)
    return item_key(f"CO-{found[1]}") if found else None


def mentioned_order(line: Line) -> str | None:
    found = _NAMES_ORDER.search(line.description)
    return item_key(f"CO-{found[1]}") if found else None


class Items:
    """Finds the sheet's line for an item or a description in another file."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.exact = {line.item for line in lines}
        self.by_key = {item_key(line.item): line.item for line in reversed(lines)}
        counts = Counter(item_key(line.description) for line in lines)
        self.by_words = {item_key(line.description): line.item for line in lines if line.description}
        self.by_words = {words: item for words, item in self.by_words.items() if counts[words] == 1}

    def find(self, item: str, description: str = "") -> str | None:
        if f"{item} ({description})" in self.exact:  # The second line with one number.
            return f"{item} ({description})"
        if item in self.exact:
            return item
        number, _, words = item.partition(" ")
        both = self.by_words.get(item_key(words))  # As in "03 Equipment".
        found = self.by_key.get(item_key(item)) or self.by_words.get(item_key(item or description))
        return found or (both if both == self.by_key.get(item_key(number)) else None)

    def in_terms(self, terms: Terms, file: str) -> Terms:
        """The terms, with each item that they name spelled as the sheet spells it."""
        rates = terms.item_retainage
        if unknown := [item for item in rates if self.find(item) is None]:
            raise InputError(f"the terms give a retainage rate for item {unknown[0]}, which is not on the sheet", file)
        return replace(terms, item_retainage={self.find(item) or item: rate for item, rate in rates.items()})
