"""How the built-in graders read a target and a reply."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

LONGEST_PATTERN = 1_000

_NUMBER = re.compile(r"(?:(?<![\w)])[-−])?[$€£]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?", re.ASCII)
_SLASHED = re.compile(r"/(.+)/([ims]*)", re.DOTALL)
_LETTER = re.compile(r"\(?([A-Z])[).]?")
_ANNOUNCED = re.compile(r"(?i:answer(?: is|:| is:))[\s*($]{0,9}(?![AI] (?!because)[a-z])([A-Z])(?![\w'])")
_LEADING = re.compile(r"[*(]{0,3}([A-Z])(?:[).:*]|\s*$)")


def as_text(value: Any) -> str:
    """Text without the white space around it. Any other value reads as its JSON."""
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else msgspec.json.encode(value).decode()


def targets(key: Any) -> list[str]:
    """The acceptable texts. A blank one is left out, so that nothing can match by being empty."""
    return [text for text in map(as_text, key if isinstance(key, list) else [key]) if text]


def number_in(text: str) -> Decimal | None:
    """The last number of a text. A comma groups thousands, and a point starts the decimals."""
    found = _NUMBER.findall(text)
    return Decimal(re.sub("[,$€£]", "", found[-1]).replace("−", "-")) if found else None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def letter_of(target: str) -> str | None:
    found = _LETTER.fullmatch(target)
    return found[1] if found else None


def chosen_letter(reply: str) -> str | None:
    if announced := _ANNOUNCED.findall(reply):
        return str(announced[-1])
    found = _LEADING.match(reply.upper() if len(reply) <= 3 else reply)
    return found[1] if found else None


def json_in(text: str, brackets: str) -> Any:
    """The JSON between the outermost brackets, so that a code fence or a sentence around it does no harm."""
    try:
        return msgspec.json.decode(text[text.index(brackets[0]) : text.rindex(brackets[1]) + 1])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def members(text: str) -> frozenset[str]:
    listed = json_in(text, "[]")
    parts = map(as_text, listed) if isinstance(listed, list) else re.split(r"[,;\n]", text)
    return frozenset(part.strip().casefold() for part in parts) - {""}


def is_list(text: str) -> bool:
    if text.startswith(("[", "{", "/")):
        return text[0] == "[" and isinstance(json_in(text, "[]"), list)
    parts = members(text)
    return len(parts) > 1 and all(len(part.split()) <= 3 for part in parts) and not is_number(text)


def is_slashed(text: str) -> bool:
    return _SLASHED.fullmatch(text) is not None


@lru_cache(maxsize=64)
def compiled(target: str) -> Any:
    """The target as an RE2 pattern, or None. RE2 never backtracks, so no pattern can hang a build."""
    import re2  # type: ignore[import-untyped]

    if len(target) > LONGEST_PATTERN:
        return None
    if slashed := _SLASHED.fullmatch(target):
        target = f"(?{slashed[2]}){slashed[1]}" if slashed[2] else slashed[1]
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 1 << 20
    try:
        return re2.compile(target, options)
    except re2.error:
        return None
