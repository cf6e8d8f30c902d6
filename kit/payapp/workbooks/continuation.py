"""Reads a continuation sheet: its lines, and the rows that add them up."""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from msgspec.structs import replace

from kit.errors import InputError
from kit.payapp.blocks import says_nothing
from kit.payapp.pack import SHEET_TOLERANCE, SUMMED, Line, Rates, TotalsRow
from kit.payapp.summary_lines import rates_in
from kit.payapp.workbooks.cells import Cell, Row, is_percent, row_number
from kit.payapp.workbooks.tables import Record, Table

_AMOUNTS = (*SUMMED, "released", "changes")
_NO_FIGURE = ("N/A", "NA", "$", "%")
_TOTAL_WORD = re.compile(r"^(?:grand |sub[- ]?)?totals?\b|\b(?:sub[- ]?)?totals?\W*$|\bsub[- ]?total", re.I)
_ONLY_TOTAL = re.compile(r"(?:grand |project |contract |page )?totals?\W*|.*\bsub[- ]?totals?\b.*", re.I)
_MOST_RUNS = 50  # Earlier sections that a subtotal may reach back over.


@dataclass
class Continuation:
    table: Table
    lines: list[Line] = field(default_factory=list)
    totals: list[TotalsRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    rates: Rates = field(default_factory=Rates)  # Of a heading such as "Retainage (10%)".


def is_line(table: Table, row: Row) -> bool:
    """Whether a row below the headings is the table's, and so no line of a summary on the same sheet."""
    figures = [row[at] for role, at in table.columns.items() if role in _AMOUNTS and at in row]
    return sum(map(table.grid.is_figure, figures)) > 2


def is_total_label(text: str) -> bool:
    return bool(_ONLY_TOTAL.fullmatch(text))


def read_continuation(table: Table, taken: set[int]) -> Continuation:
    """`taken` are the numbers of the rows that a summary stands on."""
    return _Reader(table, taken).read()


class _Reader:
    def __init__(self, table: Table, taken: set[int]) -> None:
        self.table, self.grid = table, table.grid
        self.sheet = Continuation(table)
        if "scheduled" not in table.columns:
            table.columns["scheduled"] = table.columns.pop("original")
        self.rows = [(row, record) for row, record in table.records() if row_number(row) not in taken]
        held = self.column("retainage")
        if held and all(map(is_percent, held)) and "rate" not in table.columns:
            table.columns["rate"] = table.columns.pop("retainage")
            self.rows = [(row, record) for row, record in table.records() if row_number(row) not in taken]
        self.fractions = {role: self.are_fractions(role) for role in ("percent", "rate", "stored_rate")}
        self.starts = [0]  # Where a run of lines that a subtotal adds may begin.
        self.running = [dict.fromkeys(SUMMED, 0)]
        self.seen: dict[str, tuple[int, str]] = {}

    def column(self, role: str) -> list[Cell]:
        return [record[role] for _, record in self.rows if role in record and self.grid.is_figure(record[role])]

    def are_fractions(self, role: str) -> bool:
        """By most of the column, as one wrong figure must not change how the others are read."""
        bare = [cell for cell in self.column(role) if not is_percent(cell) and self.grid.number(cell)]
        if role != "percent":
            return all(self.grid.size(cell) < 0.5 for cell in bare)
        votes = 0
        for _, record in self.rows if bare else ():
            if "percent" in record and not is_percent(record["percent"]):
                shown, whole, *parts = (
                    (self.grid.number(record[name]) or 0) if name in record else 0
                    for name in ("percent", "scheduled", "previous", "period", "stored")
                )
                if shown and whole and sum(parts):
                    votes += 1 if abs(shown * whole / Decimal(sum(parts))) < 10 else -1
        return votes > 0 if votes else self.grid.are_fractions(bare)

    def read(self) -> Continuation:
        figured = [at for at, (row, _) in enumerate(self.rows) if is_line(self.table, row)]
        for at, (row, record) in enumerate(self.rows):
            self.take(row, record, at - figured[-1] if figured else -1)
        sheet, headings, columns = self.sheet, self.table.headings, self.table.columns
        if not sheet.lines:
            self.grid.refuse(headings[columns["scheduled"]], "the continuation sheet has no line under its headings")
        if "retainage" in columns:
            sheet.rates = rates_in(headings[columns["retainage"]].text)
        if not any(line.retainage for line in sheet.lines) and "rate" not in columns:
            # The form leaves the column empty unless the rate varies.
            sheet.lines = [replace(line, retainage=None) for line in sheet.lines]
        self.settle_columns()
        return sheet

    def take(self, row: Row, record: Record, past_last: int) -> None:
        """`past_last` is 0 on the last row that is full of figures, and more below it."""
        item, description = self.grid.label(record.get("item")), self.grid.label(record.get("description"))
        cells = {role: record[role] for role in _AMOUNTS if role in record and record[role].text not in _NO_FIGURE}
        has_id = bool(re.search(r"\d", item)) and len(item) < 20 and not _TOTAL_WORD.search(item)
        label = next((cell.text for cell in row.values() if _TOTAL_WORD.search(cell.text[:200])), "")
        if record.get("note") and label == record["note"].text:
            label = ""
        if "note" in record and not says_nothing(record["note"].text):
            about = f"Item {item} ({description})" if item and description else f"Item {item or description}"
            self.sheet.notes.append(f"{about}: {record['note'].text}")
        if not any(map(self.grid.is_figure, cells.values())) and not (has_id and cells):
            self.starts.append(len(self.sheet.lines))
            self.remark(row)
        elif not has_id and not is_line(self.table, row) and self.is_stray(row, record, label, past_last):
            self.sheet.assumed.append(f"Row {row_number(row)} of {self.grid.name} is no line, and was passed over.")
        else:
            amounts = {role: self.grid.cents(cell) for role, cell in cells.items()}
            named = bool(item or description)
            if self.is_totals(label, has_id, named, amounts, past_last):
                self.add_totals(label or "Total", record, amounts, past_last)
            elif description or any(amounts.values()):
                if not named:
                    self.grid.refuse(next(iter(cells.values())), "this row has amounts, and no item or description")
                self.add_line(item or description, description, record, amounts)

    def remark(self, row: Row) -> None:
        text = " ".join(cell.text for cell in row.values())
        if note := re.match(r"(?:notes?|comments?|remarks?) ?:\s*(.+)", text, re.I):
            self.sheet.notes.append(note[1])

    def is_stray(self, row: Row, record: Record, label: str, past_last: int) -> bool:
        """A page's title or a figure in the footer, which happens to stand in one of the columns."""
        if any(cell.text.endswith(":") for cell in row.values()) and not label:
            return True
        ended = past_last > 0 and self.sheet.totals and self.sheet.totals[-1].end == len(self.sheet.lines)
        return bool(ended) and "scheduled" not in record

    def is_totals(self, label: str, has_id: bool, named: bool, amounts: dict[str, int], past_last: int) -> bool:
        if is_total_label(label):
            return True
        if has_id or (named and not label) or not any(amounts.values()):
            return False
        # "Total station layout" is a line, so a label that goes on must have the figures of a sum too.
        if label and (past_last == 0 or "item" in self.table.columns):
            return True
        agreeing = max(self.agreement(start, amounts) for start in self.runs())
        return agreeing > 1 or (past_last == 0 and agreeing > 0)

    def runs(self) -> list[int]:
        end = len(self.sheet.lines)
        return [start for start in reversed(self.starts[-_MOST_RUNS:]) if start < end] + [0]

    def agreement(self, start: int, amounts: dict[str, int]) -> int:
        first, last = self.running[start], self.running[-1]
        printed = [role for role in SUMMED if amounts.get(role)]
        return sum(abs(last[role] - first[role] - amounts[role]) <= SHEET_TOLERANCE for role in printed)

    def add_totals(self, label: str, record: Record, amounts: dict[str, int], past_last: int) -> None:
        """It adds the run of lines that most of its figures agree with."""
        end = len(self.sheet.lines)
        whole = past_last >= 0 and "sub" not in label.lower()
        runs = [0] if "grand" in label.lower() else [0, *self.runs()] if whole else self.runs()
        first = max(runs, key=lambda start: self.agreement(start, amounts))
        if self.starts[-1] == end and not any(amounts.values()):  # A section with no line.
            return
        sums = {role: amounts[role] for role in SUMMED if role in amounts}
        places = {role: self.grid.place(cell.row, cell.column) for role, cell in record.items()}
        percent = self.percent(record, amounts.get("scheduled", 0))
        # A total that stands above its lines gets them in `settle_columns`.
        self.sheet.totals.append(TotalsRow(label.rstrip(": "), first, end, sums, percent, places))
        self.starts.append(end)

    def percent(self, record: Record, scheduled: int) -> Decimal | None:
        cell = record.get("percent")
        if cell is None or not scheduled or cell.text in _NO_FIGURE:
            return None
        return self.grid.percent(cell, self.fractions["percent"])

    def add_line(self, item: str, description: str, record: Record, amounts: dict[str, int]) -> None:
        first = next(iter(record.values()))
        if item in self.seen:
            row, earlier = self.seen[item]
            if earlier == description:
                self.grid.refuse(
                    record.get("item", first), f"item {item} is also in row {row}; number one of them anew"
                )
            item = f"{item} ({description})"
            if item in self.seen:
                self.grid.refuse(record.get("item", first), f"item {item} is also in row {self.seen[item][0]}")
        self.seen[item] = first.row, description
        scheduled, previous, period, stored = (
            amounts.get(role, 0) for role in ("scheduled", "previous", "period", "stored")
        )
        total, balance, changes = (
            amounts.get("total", previous + period + stored),
            amounts.get("balance"),
            amounts.get("changes"),
        )
        if changes and self.adds_changes(scheduled, changes, total, balance):
            scheduled += changes
        work_rate, stored_rate = (
            self.grid.exact_percent(record[role], self.fractions[role])
            if role in record and record[role].text not in _NO_FIGURE
            else None
            for role in ("rate", "stored_rate")
        )
        line = Line(
            item,
            *(scheduled, previous, period, stored, total),
            percent=self.percent(record, scheduled),
            balance=balance,
            description=description,
            completed=amounts.get("completed"),
            retainage=amounts.get("retainage"),
            released=abs(amounts["released"]) if "released" in amounts else None,
            earned=amounts.get("earned"),
            rates=Rates(work_rate, stored_rate),
            places={role: self.grid.place(first.row, column) for role, column in self.table.columns.items()},
        )
        self.sheet.lines.append(line)
        self.running.append({role: before + (getattr(line, role) or 0) for role, before in self.running[-1].items()})

    def adds_changes(self, scheduled: int, changes: int, total: int, balance: int | None) -> bool:
        """Whether the scheduled value is printed without the column of changes that follows it."""
        if self.table.columns["changes"] < self.table.columns["scheduled"]:
            return False
        return balance is None or abs(scheduled + changes - total - balance) < abs(scheduled - total - balance)

    def settle_columns(self) -> None:
        """What the headings leave open, the figures settle."""
        sheet, columns = self.sheet, self.table.columns
        if "completed" in columns and "total" not in columns:
            with_stored = sum(line.completed == line.work + line.stored for line in sheet.lines)
            if with_stored >= sum(line.completed == line.work for line in sheet.lines):
                sheet.lines = [
                    replace(line, completed=None, total=line.total if line.completed is None else line.completed,
                            places=line.places | {"total": line.places["completed"]})
                    for line in sheet.lines
                ]  # fmt: skip
        if "changes" in columns and columns["changes"] > columns["scheduled"]:
            sheet.totals = [
                replace(row, sums={role: cents for role, cents in row.sums.items() if role != "scheduled"})
                for row in sheet.totals
            ]
        sheet.totals = [row if row.end else replace(row, end=len(sheet.lines)) for row in sheet.totals]
        unused = self.table.unused
        if unused:
            sheet.assumed.append(self.table.passed_over)
        lacking = [role for role in ("previous", "stored") if role not in columns]
        short = sum(abs(line.total - line.work - line.stored) > SHEET_TOLERANCE for line in sheet.lines)
        adds_up = not short and ("total" in columns or "completed" in columns or not unused)
        if not adds_up and ("previous" in lacking or (lacking and unused and short)):
            wanted = "From Previous Application" if "previous" in lacking else "Materials Presently Stored"
            known = f"; not known: {'; '.join(unused)}" if unused else ""
            raise InputError(f"no column is headed like “{wanted}”{known}. Head one so", self.grid.file)
