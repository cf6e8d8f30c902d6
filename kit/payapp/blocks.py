"""Splits a pack's text into its nine blocks."""

import re
from dataclasses import dataclass, field

from kit.errors import InputError

HEADER = "header"
NOTES = "notes"
_TITLES = {
    "schedule of values": r"(?:SUBCONTRACT\s+)?SCHEDULE\s+OF\s+VALUES",
    "previous certificate": r"PREVIOUS\s+CERTIFICATE",
    "progress report": r"PROGRESS\s+REPORT",
    "delivery log": r"(?:STORED\s+MATERIALS\s+)?DELIVERY\s+LOG",
    "continuation sheet": r"CONTINUATION\s+SHEET",
    "application summary": r"APPLICATION\s+SUMMARY",
    "accounting pre-check": r"(?:PROJECT\s+)?ACCOUNTING\s+PRE-CHECK",
    NOTES: r"(?:CONTRACTS,\s+FIELD,\s+MATERIALS\s+AND\s+ACCOUNTING\s+)?NOTES",
}
_HEADING = re.compile(
    r"[-\u2013\u2014]{1,9}\s*(?:" + "|".join(f"({title})" for title in _TITLES.values()) + r")\b",
    re.IGNORECASE,
)
_DASHES = "-\u2013\u2014"
_NOTE = re.compile(r"NOTE\s*:\s*", re.IGNORECASE)
_NOTHING = re.compile(r"\(?\s*(?:none|nil|no\s(?:notes?|tickets?|deliveries|measurements?)\b[\w\s]*)\.?\)?", re.I)


@dataclass
class Block:
    name: str
    starts: int
    lines: list[tuple[int, str]] = field(default_factory=list)  # Numbered, stripped, none blank.


def is_pack(text: str) -> bool:
    """Whether it has two of a pack's headings. A note may happen to have one."""
    headings = (_HEADING.match(line.strip()) for line in text.splitlines() if line.lstrip()[:1] in _DASHES)
    return len({heading.lastindex for heading in headings if heading}) > 1


def split_blocks(text: str, file: str) -> dict[str, Block]:
    block = Block(HEADER, 1)
    blocks = {HEADER: block}
    last = 1
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff")), 1):
        line = raw.strip()
        if not line.strip("=-_"):
            continue
        last = number
        heading = _HEADING.match(line) if line[0] in _DASHES else None
        # A wrapped note may begin a line with a dash and a block's name; a heading also ends in dashes.
        if heading and (block.name != NOTES or line[-1] in _DASHES):
            name = list(_TITLES)[(heading.lastindex or 1) - 1]
            if name in blocks:
                cause = f"a second {name} block (the first is on line {blocks[name].starts}); give one pack a file"
                raise InputError(cause, file, number)
            block = blocks[name] = Block(name, number)
        elif len(line) > 60 or not _NOTHING.fullmatch(line) or (block.name == NOTES and block.lines):
            block.lines.append((number, line))
    missing = [name for name in _TITLES if name not in blocks]
    if len(missing) == len(_TITLES):
        raise InputError("this is not a pay application pack: it has none of a pack's blocks", file, 1)
    if missing:
        names = list(_TITLES)
        after = [blocks[name].starts for name in names[names.index(missing[0]) :] if name in blocks]
        cut = "" if after else f"; the file seems cut in the {block.name} block"
        raise InputError(f"the {missing[0]} block is missing{cut}", file, after[0] if after else last)
    return blocks


def join_notes(block: Block) -> tuple[str, ...]:
    """Each note on one line, however it was wrapped."""
    notes: list[list[str]] = []
    for _, line in block.lines:
        start = _NOTE.match(line)
        if start or not notes:
            notes.append([line[start.end() if start else 0 :]])
        else:
            # Wrapping may break "CO-01" or a date after a hyphen.
            broken = notes[-1][-1][-1:] == "-" and notes[-1][-1][-2:-1].isalnum()
            notes[-1].append(line if broken else " " + line)
    joined = (" ".join("".join(parts).split()) for parts in notes)
    return tuple(note for note in joined if not says_nothing(note))


def says_nothing(note: str) -> bool:
    return note.strip("().").lower() in ("", "-", "none", "nil", "n/a", "no notes")
