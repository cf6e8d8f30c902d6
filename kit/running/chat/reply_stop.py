"""Watches a reply as it arrives, and says when no more of it is worth paying for."""

from enum import StrEnum

MOST_BEFORE = 200
MOST_AFTER = 32


class HangUp(StrEnum):
    NO_OBJECT = "no_object"
    AFTER_OBJECT = "after_object"
    TOO_LONG = "too_long"
    DEADLINE = "deadline"


class ReplyStop:
    """Finds the first JSON object. Where the text is cut into pieces makes no difference."""

    def __init__(self) -> None:
        self._start: int | None = None
        self._end: int | None = None
        self._seen = self._depth = 0
        self._in_string = self._escaped = False

    @property
    def span(self) -> slice | None:
        """Where the object is, once it has closed."""
        return None if self._end is None else slice(self._start, self._end)

    def feed(self, piece: str) -> HangUp | None:
        for character in piece:
            self._seen += 1
            if self._end is not None:
                if self._seen - self._end >= MOST_AFTER:
                    return HangUp.AFTER_OBJECT
            elif self._start is not None:
                self._inside(character)
            elif character == "{":
                self._start, self._depth = self._seen - 1, 1
            elif self._seen >= MOST_BEFORE:
                return HangUp.NO_OBJECT
        return None

    def _inside(self, character: str) -> None:
        if self._escaped:
            self._escaped = False
        elif self._in_string:
            self._escaped, self._in_string = character == "\\", character != '"'
        elif character == '"':
            self._in_string = True
        elif character in "{}":
            self._depth += 1 if character == "{" else -1
            if self._depth == 0:
                self._end = self._seen
