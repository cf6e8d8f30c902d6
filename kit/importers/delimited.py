"""The rows of a CSV or TSV file, as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from kit.errors import InputError
from kit.importers.columns import MAIN_ROLES, find_roles
from kit.importers.decoding import NOT_UTF8
from kit.importers.draft import Options

LONGEST_LINE = 32 * 2**20
MOST_TITLE_ROWS = 30

_DELIMITERS = ",;\t|"
_HEAD = 2**16


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]
    line: int  # Where the header ends.
    known: int  # How many of its columns have a role.


def find_layout(path: Path, options: Options) -> Layout:
    """The delimiter and the row under which most columns have a role, or else the widest row."""
    csv.field_size_limit(LONGEST_LINE)
    with path.open(encoding=options.encoding) as text:
        head = _read(text, path, options, whole=True)
    best = Layout(",", [], 1, 0)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        for row in islice(filter(any, reader), MOST_TITLE_ROWS):
            header = [cell.strip() for cell in row]
            known = len(find_roles(header, options.columns).keys() & MAIN_ROLES)
            if known > best.known or (not best.known and len(header) > len(best.header)):
                best = Layout(delimiter, header, reader.line_num, known)
    return best


def rows(path: Path, layout: Layout, options: Options) -> Iterator[tuple[int, list[str]]]:
    """Each row under the header that is not blank, with the line where it starts."""
    width = len(layout.header)
    with path.open(encoding=options.encoding) as text:
        lines = iter(lambda: _read(text, path, options), "")
        header_line = list(islice(lines, layout.line))[-1]
        spaced = layout.delimiter != "\t" and f"{layout.delimiter} " in header_line
        reader = csv.reader(lines, delimiter=layout.delimiter, strict=True, skipinitialspace=spaced)
        line = layout.line + 1
        try:
            for row in reader:
                if any(cell.strip() for cell in row[width:]):
                    cause = f"this row has {len(row)} cells and the header has {width}"
                    raise InputError(f"{cause}; put quotes around a cell with {layout.delimiter!r}", path, line)
                cells = [cell.strip() for cell in row[:width]]
                if any(cells) and cells != layout.header:
                    yield line, row[:width] + [""] * (width - len(row))
                line = layout.line + reader.line_num + 1
        except csv.Error as error:
            cause = f"this row cannot be read ({error}): the file is cut, or a quote in a cell is not doubled"
            raise InputError(cause, path, line) from error


def _read(text: TextIO, path: Path, options: Options, *, whole: bool = False) -> str:
    try:
        read = text.read(_HEAD) if whole else text.readline(LONGEST_LINE + 1)
    except UnicodeError as error:
        default = options.encoding == Options.encoding
        cause = NOT_UTF8 if default else f"this is not {options.encoding} text"
        raise InputError(f"{cause}, or name its encoding, as in --encoding cp1252", path) from error
    if len(read) > LONGEST_LINE:
        raise InputError(f"a line is longer than the limit of {LONGEST_LINE >> 20} MB", path)
    return read
