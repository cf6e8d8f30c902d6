"""Reads a pack. It returns what is printed, and interprets no note."""

import re
from collections.abc import Callable
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import NoReturn, TypeVar

from kit.errors import InputError
from kit.payapp.blocks import HEADER, NOTES, Block, join_notes, split_blocks
from kit.payapp.money import parse_cents
from kit.payapp.pack import CLAUSES, Line, Measurement, Pack, ScheduleRow, Summary, Ticket
from kit.store.files import read_limited_text

T = TypeVar("T")

MAX_PACK_BYTES = 5_000_000
_LONGEST_ROW = 500

_DATE = r"(\d\d? [A-Z]{3,9}\.? \d{4}|[A-Z]{3,9}\.? \d\d?,? \d{4}|\S+)"
_SPELLED_DATES = (
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
)
_NUMERIC_DATE = re.compile(r"(?<![\d.,/-])(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b")
_HEADER_LINE = re.compile(
    r"(FILE|SUBCONTRACTOR|SUBCONTRACT|APPLICATION DATE|APPLICATION|AS AT|STORED MATERIALS|CURRENCY):? (.+)",
    re.I,
)
_SUMMARY = (
    "ORIGINAL SUBCONTRACT SUM",
    "NET CHANGE BY CHANGE ORDERS",
    "SUBCONTRACT SUM TO DATE",
    "TOTAL COMPLETED AND STORED TO DATE",
    "LESS PREVIOUS CERTIFICATES",
    "CURRENT PAYMENT DUE",
)
_PRE_CHECK = ("MATH CHECK", "SCHEDULE CHECK", "PROGRESS CHECK", "STORED CHECK", "STATUS")
_CERTIFIED = "TOTAL PREVIOUSLY CERTIFIED"
_RETAINAGE = re.compile(r"\bRETAINAGE\b|\bRETENTION\b", re.IGNORECASE)

_TABLES = {
    "schedule of values": (
        "ROW ITEM DESCRIPTION VALUE SOURCE STATUS DATED",
        re.compile(rf"(SV-\S+) (\S+) (?:(.*) )?(\S+) (SCHEDULE|CO-\S+) (\S+) {_DATE}", re.I),
    ),
    "previous certificate": ("ITEM WORK COMPLETED STORED MATERIALS", re.compile(r"(\S+) (\S+) (\S+)")),
    "progress report": (
        "ROW ITEM MEASURED ON PERCENT BASIS",
        re.compile(rf"(PR-\S+) (\S+) {_DATE} (\S+)(?: .*)?", re.I),
    ),
    "delivery log": (
        "TICKET ITEM RECEIVED LOCATION VALUE MATERIAL",
        # A location may hold a number ("BAY 3"), so an amount with cents is looked for first.
        re.compile(rf"(DT-\S+) (\S+) {_DATE} (?:(.+?) (\S*\d[.,]\S+)|(\D+?) (\S*\d\S*))(?: .*)?", re.I),
    ),
    "continuation sheet": (
        "ITEM SCHEDULED FROM PREVIOUS THIS PERIOD STORED COMPL+STORED PCT BALANCE",
        re.compile(" ".join([r"(\S+)"] * 8)),
    ),
}
"""Each table's column headings and the shape of its rows, with white space made single."""


def read_pack_text(path: Path) -> str:
    return read_limited_text(path, MAX_PACK_BYTES, "a pack")


def parse_pack(text: str, file: str = "pack") -> Pack:
    """The pack printed in `text`. Raises InputError with `file`, the line and the cause."""
    return _Parser(text, file).pack()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.blocks = split_blocks(text, file)
        self.line = 1
        self.seen: dict[tuple[str, str], int] = {}
        self.items: set[str] = set()

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(cause, self.file, self.line)

    def pack(self) -> Pack:
        try:
            return self._pack()
        except ValueError as error:
            self.refuse(str(error))

    def _pack(self) -> Pack:
        self.refuse_retainage()
        header = self.header()
        self.line, clause = header["STORED MATERIALS"]
        clause = clause.partition("(")[0].strip().upper()
        if clause not in CLAUSES:
            self.refuse(f"the stored-materials clause {clause[:40]!r} is not {' or '.join(map(repr, CLAUSES))}")
        self.line, as_at = header["AS AT"]
        day = self.day(as_at)
        schedule = self.table("schedule of values", self.schedule_row, may_be_empty=False)
        self.items = {row.item for row in schedule}
        certificate = self.blocks["previous certificate"]
        total = Block(certificate.name, certificate.starts, certificate.lines[-1:])
        if not total.lines or not " ".join(total.lines[0][1].upper().split()).startswith(_CERTIFIED):
            self.line = total.lines[0][0] if total.lines else total.starts
            self.refuse(f"the previous certificate block is cut: it does not end with {_CERTIFIED}")
        certificate.lines.pop()
        return Pack(
            file=header["FILE"][1],
            application=header["APPLICATION"][1].split()[0].upper(),
            subcontract=header.get("SUBCONTRACT", (0, ""))[1].partition(" ")[0].upper(),
            subcontractor=header.get("SUBCONTRACTOR", (0, ""))[1],
            currency=header.get("CURRENCY", (0, ""))[1].upper(),
            as_at=day,
            clause=clause,
            schedule=schedule,
            previous_work=dict(self.table("previous certificate", self.certified_row)),
            previous_total=self.labelled(total, (_CERTIFIED,), parse_cents)[0],
            progress=self.table("progress report", self.measurement),
            tickets=self.table("delivery log", self.ticket),
            lines=self.table("continuation sheet", self.sheet_line, may_be_empty=False),
            summary=Summary(*self.labelled(self.blocks["application summary"], _SUMMARY, parse_cents)),
            desk_status=self.labelled(self.blocks["accounting pre-check"], _PRE_CHECK, str)[-1],
            notes=join_notes(self.blocks[NOTES]),
        )

    def refuse_retainage(self) -> None:
        if not _RETAINAGE.search(self.text):
            return
        for block in self.blocks.values():
            for self.line, line in block.lines:
                # The word may stand in a note, a project's name or a description ("retention pond").
                is_prose = block.name == NOTES or line[:3].upper() in ("SV-", "PR-", "DT-")
                found = _RETAINAGE.match(line) if block.name == HEADER else _RETAINAGE.search(line)
                if found and not is_prose:
                    self.refuse("the pack prints retainage, which is outside PAC-2026")

    def header(self) -> dict[str, tuple[int, str]]:
        fields: dict[str, tuple[int, str]] = {}
        lines = [(n, m) for n, line in self.blocks[HEADER].lines if (m := _HEADER_LINE.fullmatch(_single(line)))]
        # Whatever stands above the FILE line is a title.
        start = max((at for at, (_, match) in enumerate(lines) if match[1].upper() == "FILE"), default=0)
        for self.line, match in lines[start:]:
            label = match[1].upper()
            if label in fields:
                self.refuse(f"the header gives {label} twice (first on line {fields[label][0]})")
            fields[label] = self.line, match[2]
        for label in ("FILE", "APPLICATION", "AS AT", "STORED MATERIALS"):
            if label not in fields:
                self.refuse(f"the header has no {label} line")
        return fields

    def table(self, name: str, make: Callable[..., T], *, may_be_empty: bool = True) -> tuple[T, ...]:
        block = self.blocks[name]
        columns, shape = _TABLES[name]
        self.line = block.lines[0][0] if block.lines else block.starts
        if not block.lines or _single(block.lines[0][1]).upper() != columns:
            self.refuse(f"the {name} block is cut or changed: it should begin with the headings {columns}")
        if len(block.lines) == 1 and not may_be_empty:
            self.refuse(f"the {name} block is cut: it has no rows")
        rows = []
        for self.line, line in block.lines[1:]:
            match = shape.fullmatch(_single(line)) if len(line) <= _LONGEST_ROW else None
            if not match:
                self.refuse(f"this {name} row is cut or unreadable; it should have {columns}")
            first = match[1].upper()
            if self.seen.setdefault((name, first), self.line) != self.line:
                self.refuse(f"duplicate id {first} in the {name} (first on line {self.seen[name, first]})")
            rows.append(make(first, *match.groups()[1:]))
        return tuple(rows)

    def labelled(self, block: Block, labels: tuple[str, ...], read: Callable[[str], T]) -> list[T]:
        values: dict[str, T] = {}
        self.line = block.starts
        for self.line, line in block.lines:
            label, _, value = _single(line).upper().rpartition(" ")
            label = label.removesuffix(":")
            if label not in labels:
                self.refuse(f"this {block.name} line is cut or unknown: {line[:60]!r}")
            if label in values:
                self.refuse(f"the {block.name} gives {label} twice")
            values[label] = read(value)
        for label in labels:
            if label not in values:
                self.refuse(f"the {block.name} block is cut: it has no {label} line")
        return [values[label] for label in labels]

    def schedule_row(
        self, row: str, item: str, description: str | None, value: str, source: str, status: str, dated: str
    ) -> ScheduleRow:
        if status.upper() not in ("EXECUTED", "PENDING"):
            self.refuse(f"the status {status!r} is not EXECUTED or PENDING")
        order = None if source.upper() == "SCHEDULE" else source.upper()
        pending = status.upper() == "PENDING"
        return ScheduleRow(row, item.upper(), description or "", parse_cents(value), order, pending, self.day(dated))

    def certified_row(self, item: str, work: str, stored: str) -> tuple[str, int]:
        parse_cents(stored)  # No rule uses it, but a damaged row is not to be trusted.
        return self.known(item), parse_cents(work)

    def measurement(self, row: str, item: str, measured: str, percent: str) -> Measurement:
        hundredths = _percent(percent)
        if hundredths < 0:
            self.refuse(f"a measurement cannot be {percent} percent")
        return Measurement(row, self.known(item), self.day(measured), hundredths)

    def ticket(self, ticket: str, item: str, received: str, *rest: str | None) -> Ticket:
        location, value = (part for part in rest if part is not None)
        if location.upper().startswith(tuple(f"{place} " for place in CLAUSES["ON SITE OR OFF-SITE YARD"])):
            # What follows a known place is the value, however damaged, and never more of the place.
            location, value = " ".join(location.split()[:2]), location.split()[2]
        return Ticket(ticket, self.known(item), self.day(received), location.upper(), parse_cents(value))

    def sheet_line(self, item: str, *cells: str) -> Line:
        scheduled, previous, period, stored, total = map(parse_cents, cells[:5])
        if scheduled <= 0:
            self.refuse(f"item {item} has a scheduled value of zero or less, which is outside PAC-2026")
        percent, balance = _percent(cells[5]), parse_cents(cells[6])
        return Line(self.known(item), scheduled, previous, period, stored, total, percent, balance)

    def known(self, item: str) -> str:
        if item.upper() not in self.items:
            self.refuse(f"unknown item {item}: it is not on the schedule of values")
        return item.upper()

    def day(self, text: str) -> date:
        try:
            return date.fromisoformat(text)
        except ValueError:
            pass
        spelled, forms = re.sub(r"[.,] ", " ", text), list(_SPELLED_DATES)
        if numeric := _NUMERIC_DATE.fullmatch(text):
            spelled, forms = "/".join(numeric.groups()), self.numeric_forms
        days = {day for form in forms if (day := _strict_day(spelled, form))}
        if len(days) > 1:
            self.refuse(f"the date {text!r} could be day first or month first; write it like 2026-09-30")
        if not days:
            self.refuse(f"{text[:40]!r} is an impossible or unreadable date; write it like 2026-09-30")
        return days.pop()

    @cached_property
    def numeric_forms(self) -> list[str]:
        """Whether 09/03/2026 is day first, as far as the pack's other dates settle it."""
        tables = (line for block in self.blocks.values() if block.name != NOTES for _, line in block.lines)
        parts = [(int(a), int(b)) for line in tables for a, b, _ in _NUMERIC_DATE.findall(line)]
        day_first, month_first = any(a > 12 for a, _ in parts), any(b > 12 for _, b in parts)
        if day_first == month_first:
            return ["%d/%m/%Y", "%m/%d/%Y"]
        return ["%d/%m/%Y" if day_first else "%m/%d/%Y"]


def _single(line: str) -> str:
    return " ".join(line.split())


def _percent(text: str) -> int:
    try:
        return parse_cents(text.removesuffix("%"))
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a readable percent; write it like 52.50") from None


def _strict_day(text: str, form: str) -> date | None:
    try:
        return datetime.strptime(text, form).date()
    except ValueError:
        return None
