"""Opens a workbook or a CSV file as grids of cells, within stated limits."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from kit.errors import InputError
from kit.payapp.workbooks.cells import Cell, Grid, Row, stored_cell

MOST_EXPANDED_BYTES = 50_000_000
MOST_CELLS = 500_000  # That are not blank, in one file.
MOST_SHEETS = 100
MOST_ROWS = 50_000
MOST_COLUMNS = 100
_MOST_SCANNED = 10_000_000  # Blank cells too.

# A formula whose cell closes with no value. Only then is a workbook opened again, to find those cells.
_UNSTORED = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)\s*(?:<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</")
_TOO_LARGE = "the limit for an application; save its sheets in a workbook of their own"


def csv_grid(text: str, file: str) -> Grid:
    declared = re.match(r"sep=(.)\r?\n", text)
    delimiter = declared[1] if declared else _delimiter(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows: list[Row] = []
    widths: dict[int, int] = {}
    count = 0
    try:
        for number, fields in enumerate(reader, 1):
            texts = [" ".join(field.split()) for field in fields]
            # A spreadsheet keeps an id's leading zeros by saving it as ="007".
            texts = [text[2:-1] if text[:2] == '="' and text[-1] == '"' else text for text in texts]
            if row := {at: Cell(number, at, text) for at, text in enumerate(texts, 1) if text}:
                rows.append(row)
                widths[number] = len(fields)
                count += len(row)
                _refuse_too_many(file, count, number, max(row))
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}", file, reader.line_num) from error
    return Grid(file, None, rows, widths, is_cut=not text.endswith(("\n", "\r")))


def _delimiter(text: str) -> str:
    """Commas also stand inside amounts, so another mark that splits most rows is believed first."""
    lines = [line for line in text[:65_536].splitlines() if line.strip()]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    splits = {mark: sum(mark in line for line in unquoted) for mark in "\t;|,"}
    return next((mark for mark in "\t;|" if splits[mark] and 2 * splits[mark] > splits[","]), ",")


def _refuse_too_many(file: str, cells: int, row: int, column: int) -> None:
    for count, most, unit in (
        (cells, MOST_CELLS, "cells"),
        (row, MOST_ROWS, "rows"),
        (column, MOST_COLUMNS, "columns"),
    ):
        if count > most:
            raise InputError(f"it has over {most:,} {unit}, {_TOO_LARGE}", file)


def workbook_grids(data: bytes, file: str) -> tuple[list[Grid], list[str]]:
    """The sheets that are shown, and the names of those that are hidden."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions, which hold no figure.
            return _read(data, file)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook raises whatever its damaged part happens to.
        cause = f"this cannot be read as an .xlsx workbook ({str(error)[:80]}); open it and save it again as .xlsx"
        raise InputError(cause, file) from error


def _read(data: bytes, file: str) -> tuple[list[Grid], list[str]]:
    from openpyxl import load_workbook  # Here, so that checking a text pack does not pay for it.

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        if sum(part.file_size for part in parts) > MOST_EXPANDED_BYTES:
            raise InputError(f"it expands to over {MOST_EXPANDED_BYTES // 1_000_000} MB, {_TOO_LARGE}", file)
        unstored = any(_UNSTORED.search(archive.read(part)) for part in parts if "worksheets/" in part.filename)
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    if len(book.sheetnames) > MOST_SHEETS:
        raise InputError(f"it has over {MOST_SHEETS} sheets, {_TOO_LARGE}", file)
    formulas = load_workbook(io.BytesIO(data), read_only=True, keep_links=False) if unstored else None
    grids, count = [], 0
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        written = _cells(formulas[sheet.title], file) if formulas else ()
        calculated = {(cell.row, cell.column) for cell in written if cell.data_type == "f"}
        rows: dict[int, Row] = {}
        for cell in _cells(sheet, file):
            value, at = cell.value, (cell.row, cell.column)
            if value is not None:
                read = stored_cell(*at, value, cell.number_format or "General")
            elif at in calculated and cell.data_type != "str":  # One of that type stores empty text.
                read = Cell(*at, "=", unstored=True)
            else:
                continue
            if read.text:
                count += 1
                _refuse_too_many(file, count, *at)
                rows.setdefault(cell.row, {})[cell.column] = read
        if rows:
            comments = list(islice(_comments(data, sheet), MOST_CELLS + 1))
            count += len(comments)
            _refuse_too_many(file, count, 1, 1)
            grids.append(Grid(file, sheet.title, list(rows.values()), comments=comments))
    return grids, [sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"]


def _comments(data: bytes, sheet: Any) -> Iterator[Cell]:
    """A workbook that is opened only to be read leaves them out."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.utils import coordinate_to_tuple
    from openpyxl.xml.constants import COMMENTS_NS
    from openpyxl.xml.functions import fromstring

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        links = get_rels_path(sheet._worksheet_path)  # type: ignore[no-untyped-call]
        for link in get_dependents(archive, links).find(COMMENTS_NS) if links in archive.namelist() else ():
            for comment in fromstring(archive.read(link.target)).iterfind(".//{*}comment"):
                text = "".join(piece.text or "" for piece in comment.iterfind(".//{*}t"))
                yield stored_cell(*coordinate_to_tuple(comment.attrib["ref"]), text, "General")


def _cells(sheet: Any, file: str) -> Iterator[Any]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # A declared size may be too small, or a million rows of nothing.
    scanned = 0
    for row in sheet.iter_rows():
        scanned += len(row) + 1
        if scanned > _MOST_SCANNED:
            raise InputError(f"its formatting spans over {_MOST_SCANNED:,} cells, {_TOO_LARGE}", file)
        yield from (cell for cell in row if cell is not EMPTY_CELL)
