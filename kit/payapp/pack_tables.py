"""Reads the rows of a text pack's tables."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NoReturn, TypeVar

from kit.errors import InputError
from kit.payapp.blocks import NOTES, split_blocks
from kit.payapp.certificate import CertifiedRow
from kit.payapp.days import date_order, parse_day
from kit.payapp.money import parse_cents, parse_figure
from kit.payapp.pack import SUMMED, Doubt, Line, Measurement, Rates, ScheduleRow, Ticket, TotalsRow
from kit.payapp.terms import CLAUSES, Terms, place_question, status_question

T = TypeVar("T")

_LONGEST_ROW = 500

_DATE = r"(\d\d? [A-Z]{3,9}\.? \d{4}|[A-Z]{3,9}\.? \d\d?,? \d{4}|(?!\d{4}$)\S+)"
_RETAINAGE_COLUMNS = re.compile(r"( RET(?:AINAGE|ENTION) ?(?:%|PCT|RATE))?( RET(?:AINAGE|ENTION))?")
_TOTALS = re.compile(r"(?:GRAND |SUB-?)?TOTALS?:?(?= )", re.I)

_TABLES = {
    "schedule of values": (
        "ROW ITEM DESCRIPTION VALUE SOURCE STATUS DATED",
        rf"(\S+) (\S+) (?:(.*) )?(\S+) (SCHEDULE|CO-\S+|\S*\d\S*) (\D+?) {_DATE}",
    ),
    "previous certificate": ("ITEM WORK COMPLETED STORED MATERIALS", r"(\S+) (\S+) (\S+)"),
    "progress report": ("ROW ITEM MEASURED ON PERCENT BASIS", rf"(\S+) (\S+) {_DATE} (\S+)(?: (.*))?"),
    "delivery log": (
        "TICKET ITEM RECEIVED LOCATION VALUE MATERIAL",
        # A location may hold a number ("BAY 3"), so an amount with cents is looked for first.
        rf"(\S+) (\S+) {_DATE} (?:(.+?) (\S*\d[.,]\S+)|(\D+?) (\S*\d\S*))(?: (.*))?",
    ),
    "continuation sheet": (
        "ITEM SCHEDULED FROM PREVIOUS THIS PERIOD STORED COMPL+STORED PCT BALANCE",
        " ".join([r"(\S+)"] * 8),
    ),
}
"""Each table's column headings and the shape of its rows, with white space made single."""


class TableReader:
    """It keeps the line that it is on, for a refusal."""

    def __init__(self, text: str, file: str, terms: Terms) -> None:
        self.file = file
        self.terms = terms
        self.blocks = split_blocks(text, file)
        self.line = 1
        self.seen: dict[tuple[str, str], int] = {}
        self.descriptions: dict[str, str] = {}  # By item.
        self.clause = ""
        self.doubts: list[Doubt] = []

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(cause, self.file, self.line)

    def table(self, name: str, make: Callable[..., T], *, may_be_empty: bool = True) -> tuple[T, ...]:
        block = self.blocks[name]
        columns, source = _TABLES[name]
        self.line = block.lines[0][0] if block.lines else block.starts
        headings = single_spaced(block.lines[0][1]).upper() if block.lines else ""
        more = _RETAINAGE_COLUMNS.fullmatch(headings[len(columns) :]) if headings.startswith(columns) else None
        if not more or (more[0] and not columns.startswith("ITEM")):
            self.refuse(f"the {name} block is cut or changed: it should begin with the headings {columns}")
        if len(block.lines) == 1 and not may_be_empty:
            self.refuse(f"the {name} block is cut: it has no rows")
        if more[0]:
            source += "".join(r" (\S+)" if column else "()" for column in more.groups())
        shape = re.compile(source, re.I)
        rows = []
        for self.line, line in block.lines[1:]:
            row = single_spaced(line)
            if totals := _TOTALS.match(row):
                if name != "continuation sheet":
                    continue
                cells = row[totals.end() :].split()
                if len(cells) < 7 + sum(map(bool, more.groups())):  # A totals row may leave out its percent.
                    cells.insert(5, "-")
                row = " ".join([totals[0].split()[-1], *cells])
            match = shape.fullmatch(row) if len(line) <= _LONGEST_ROW else None
            if not match:
                self.refuse(f"this {name} row is cut or unreadable; it should have {headings}")
            first = match[1].upper()
            if not totals and self.seen.setdefault((name, first), self.line) != self.line:
                self.refuse(f"duplicate id {first} in the {name} (first on line {self.seen[name, first]})")
            rows.append(make(first, *match.groups()[1:]))
        return tuple(rows)

    def schedule_row(
        self, row: str, item: str, description: str | None, value: str, source: str, status: str, dated: str
    ) -> ScheduleRow:
        order = None if source.upper() == "SCHEDULE" else source.upper()
        executed = self.terms.is_executed(status)
        if order and executed is None:
            self.doubts.append(Doubt(order, status_question(order, status)))
        cents = parse_figure(value)
        return ScheduleRow(row, item.upper(), description or "", cents, order, executed is False, self.day(dated))

    def certified_row(self, item: str, work: str, stored: str, *retainage: str) -> CertifiedRow:
        held = parse_figure(retainage[-1]) if retainage and retainage[-1] else 0
        return CertifiedRow(self.known(item), parse_figure(work), parse_figure(stored), held)

    def measurement(self, row: str, item: str, measured: str, percent: str, basis: str | None) -> Measurement:
        hundredths = int(100 * _percent(percent))
        if hundredths < 0:
            self.refuse(f"a measurement cannot be {percent} percent")
        return Measurement(row, self.known(item), self.day(measured), hundredths, basis or "")

    def ticket(self, ticket: str, item: str, received: str, *rest: str | None) -> Ticket:
        location, value = (part for part in rest[:-1] if part is not None)
        if location.upper().startswith(tuple(f"{place} " for place in CLAUSES["ON SITE OR OFF-SITE YARD"])):
            # What follows a known place is the value, however damaged, and never more of the place.
            location, value = " ".join(location.split()[:2]), location.split()[2]
        accepted = self.terms.accepts(location, self.clause)
        if accepted is None:
            self.doubts.append(Doubt(ticket, place_question(ticket, location)))
        item, day, cents = self.known(item), self.day(received), parse_figure(value)
        return Ticket(ticket, item, day, location.upper(), cents, rest[-1] or "", accepted is not False)

    def sheet_line(self, item: str, *cells: str) -> Line:
        scheduled, previous, period, stored, total = map(parse_figure, cells[:5])
        rate, retainage = cells[7:] or ("", "")
        is_totals = item not in self.descriptions and _TOTALS.match(f"{item} ")
        return Line(
            item if is_totals else self.known(item),
            *(scheduled, previous, period, stored, total),
            percent=None if cells[5].upper() in ("-", "N/A") else _percent(cells[5]),
            balance=parse_figure(cells[6]),
            description=self.descriptions.get(item, ""),
            retainage=parse_figure(retainage) if retainage else None,
            rates=Rates(_percent(rate) if rate.strip("-") else None),
        )

    def known(self, item: str) -> str:
        if item.upper() not in self.descriptions:
            self.refuse(f"unknown item {item}: it is not on the schedule of values")
        return item.upper()

    def day(self, text: str) -> date:
        try:
            return date.fromisoformat(text)
        except ValueError:
            return parse_day(text, self.date_order)

    @cached_property
    def date_order(self) -> str | None:
        tables = (line for block in self.blocks.values() if block.name != NOTES for _, line in block.lines)
        return self.terms.dates or date_order(tables)


def lines_and_totals(rows: tuple[Line, ...]) -> tuple[tuple[Line, ...], tuple[TotalsRow, ...]]:
    """The lines, and the rows that add them up. A subtotal adds those since the last; a total adds all."""
    lines: list[Line] = []
    totals: list[TotalsRow] = []
    for row in rows:
        if not _TOTALS.match(f"{row.item} "):
            lines.append(row)
            continue
        first = totals[-1].end if totals and row.item.startswith("SUB") else 0
        sums = {field: getattr(row, field) for field in SUMMED if getattr(row, field) is not None}
        totals.append(TotalsRow(row.item, first, len(lines), sums, row.percent))
    return tuple(lines), tuple(totals)


def single_spaced(line: str) -> str:
    return " ".join(line.split()).replace("$ ", "$")


def _percent(text: str) -> Decimal:
    """With as many places as it is printed with."""
    bare = text.removesuffix("%")
    try:
        hundredths = parse_cents(bare)
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a readable percent; write it like 52.50") from None
    return round(Decimal(hundredths) / 100, len(bare.rstrip(")").partition(".")[2]))
