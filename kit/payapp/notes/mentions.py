"""Finds the ids that a note names, however they were typed."""

import re

from msgspec import Struct

_PREFIXES = {"change order": "CO", "ticket": "DT", "measurement": "PR"}
_MENTION = re.compile(
    r"""(?<![A-Za-z0-9])(?<![A-Za-z]-)
    (?: (?P<row>SV)[-\u2010-\u2014 ]?(?P<row_number>\d+(?:-\d+)*)
      | (?P<prefix>CO|PR|DT|SC|PJ|change\ order|ticket|measurement)
        [-\u2010-\u2014 \#]{0,3}(?:no\.?\ ?)?(?P<number>\d+(?:(?-i:[A-Z])\d*)?) )
    (?![A-Za-z0-9%]|[-/.,]\d)""",
    re.IGNORECASE | re.VERBOSE,
)


class RecordMention(Struct, frozen=True):
    """Where a note names a record. One that is only described has no width, and follows its description."""

    start: int
    end: int
    record: str
    noun: str = ""  # What kind of record it is, where the id does not say.


def find_records(text: str) -> list[RecordMention]:
    """Every id in `text`, spelled as a pack prints it: "co 2" and "CO#02" are both CO-02."""
    mentions = []
    for match in _MENTION.finditer(text):
        prefix = match["row"] or match["prefix"]
        number = match["row_number"] or match["number"].zfill(2)
        record = f"{_PREFIXES.get(prefix.lower(), prefix.upper())}-{number}"
        mentions.append(RecordMention(match.start(), match.end(), record))
    return mentions


def plain_id(record: str) -> str:
    """An id without its letter case and leading zeros, for comparing."""
    return re.sub(r"(?<=-)0+(?=\d)", "", record.upper())


def same_record(a: str, b: str) -> bool:
    return plain_id(a) == plain_id(b)
