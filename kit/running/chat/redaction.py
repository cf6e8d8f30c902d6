"""Takes the key out of whatever a server sends back."""

import re
from urllib.parse import quote

MARK = "[key]"
SHORTEST_SECRET = 8
_PIECE = 12


class Redactor:
    """Any 12 characters of the key in a row count, because an echo may be cut short or escaped."""

    def __init__(self, key: str | None) -> None:
        self._key = key or ""
        spellings = {self._key, quote(self._key, safe=""), self._key.replace("/", "\\/")} if key else set()
        size = min(_PIECE, len(self._key))
        pieces = {text[at : at + size] for text in spellings for at in range(len(text) - size + 1)}
        self._pieces = re.compile(f"(?=({'|'.join(map(re.escape, sorted(pieces)))}))") if key else None

    def message(self, text: str) -> str:
        if 0 < len(self._key) < SHORTEST_SECRET:
            return re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", MARK, text)
        return self.reply(text)

    def reply(self, text: str) -> str:
        """A short key is a placeholder such as "none", and taking it out would change answers."""
        if self._pieces is None or len(self._key) < SHORTEST_SECRET:
            return text
        kept: list[str] = []
        end = 0
        for found in self._pieces.finditer(text):
            if found.start() >= end:
                kept += [text[end : found.start()], MARK]
            end = found.end(1)
        return "".join([*kept, text[end:]])
