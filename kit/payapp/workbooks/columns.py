"""What a continuation sheet's headings leave open about its columns, and its figures settle."""

import re
from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from kit.errors import InputError
from kit.payapp.arithmetic.lines import is_share
from kit.payapp.pack import SHEET_TOLERANCE, Line
from kit.payapp.retainage import whole_cents
from kit.payapp.workbooks.cells import Cell, Grid, Row, is_percent, letters
from kit.payapp.workbooks.headings import SHEET, role_of
from kit.payapp.workbooks.tables import Record, Table


def figures_in(grid: Grid, records: Sequence[Record], role: str) -> list[Cell]:
    return [record[role] for record in records if role in record and grid.is_figure(record[role])]


def _numbers(grid: Grid, record: Record, *roles: str) -> list[Decimal]:
    return [(grid.number(record[role]) if role in record else None) or Decimal(0) for role in roles]


def are_fractions(grid: Grid, records: Sequence[Record], role: str) -> bool:
    """By most of the column, as one wrong figure must not change how the others are read."""
    bare = [cell for cell in figures_in(grid, records, role) if not is_percent(cell) and grid.number(cell)]
    if role != "percent":
        return all(grid.size(cell) < 0.5 for cell in bare)
    votes = 0
    for record in records if bare else ():
        if "percent" in record and not is_percent(record["percent"]):
            shown, whole, *parts = _numbers(grid, record, "percent", "scheduled", "previous", "period", "stored")
            if shown and whole and sum(parts):
                votes += 1 if abs(shown * whole / Decimal(sum(parts))) < 10 else -1
    return votes > 0 if votes else grid.are_fractions(bare)


def adds_stored_before(grid: Grid, records: Sequence[Record]) -> bool:
    """Whether the totals take a column of material stored earlier on top of the other, which is then only the new."""
    votes = 0
    for record in records:
        if "stored_before" in record:
            before, total, *parts = _numbers(grid, record, "stored_before", "total", "previous", "period", "stored")
            votes += (abs(total - sum(parts) - before) <= 1) - (abs(total - sum(parts)) <= 1)
    return votes > 0


def deducts_retainage(grid: Grid, records: Sequence[Record]) -> bool:
    """Whether most lines print their retainage in brackets, as what is taken away."""
    votes = 0
    for record in records:
        held, *parts = _numbers(grid, record, "retainage", "previous", "period", "stored")
        votes += (held * sum(parts) < 0) - (held * sum(parts) > 0)
    return votes > 0


def shows_work_alone(table: Table, lines: Sequence[Line]) -> bool:
    """Whether the percents leave out stored material on every line that has some, and no heading says otherwise."""
    heading = table.headings[table.columns["percent"]].text if "percent" in table.columns else ""
    stored = [(line, line.percent) for line in lines if line.stored and line.scheduled and line.percent is not None]
    if len(stored) < 2 or re.search(r"\bG\b|stored", heading, re.I):
        return False
    return all(
        is_share(percent, line.work, line.scheduled, 0) and not is_share(percent, line.total, line.scheduled, 0)
        for line, percent in stored
    )


def adds_changes(table: Table, scheduled: int, changes: int, total: int, balance: int | None) -> bool:
    """Whether the scheduled value is printed without the column of changes that follows it."""
    if table.columns["changes"] < table.columns["scheduled"]:
        return False
    return balance is None or abs(scheduled + changes - total - balance) < abs(scheduled - total - balance)


def with_totals_found(table: Table, lines: list[Line]) -> list[Line]:
    """A column headed "Completed to date" is the total, unless most lines leave their stored material out of it."""
    if "completed" not in table.columns or "total" in table.columns:
        return lines
    with_stored = sum(line.completed == line.work + line.stored for line in lines)
    if with_stored < sum(line.completed == line.work for line in lines):
        return lines
    return [
        replace(
            line,
            completed=None,
            total=line.total if line.completed is None else line.completed,
            places=line.places | {"total": line.places["completed"]},
        )
        for line in lines
    ]


def refuse_unknown_columns(table: Table, lines: Sequence[Line]) -> None:
    """Lines that do not add for want of a column are no fault of the subcontractor's."""
    columns, unused = table.columns, table.unused
    gaps = [gap for line in lines if abs(gap := line.total - line.work - line.stored) > SHEET_TOLERANCE]
    has_totals = "total" in columns or "completed" in columns
    wanted = ""
    if "previous" not in columns and (gaps or (unused and not has_totals)):
        wanted = "From Previous Application"
    elif "stored" not in columns and gaps and not _unused_amounts(table).isdisjoint(gaps):
        wanted = "Materials Presently Stored"
    elif "due" in table.headings[columns["period"]].text.lower() and len(gaps) > 1:
        wanted = "This Period"  # What is due may be net of retainage.
    if wanted:
        known = f"; not known: {'; '.join(unused)}" if unused else ""
        raise InputError(f"no column is headed like “{wanted}”{known}. Head one so", table.grid.file)


def refuse_other_headings(table: Table, row: Row) -> None:
    """A second table under the first would be read by the first one's columns."""
    roles = {column: found[0] for column, cell in row.items() if (found := role_of(SHEET, cell.text))}
    period = table.columns["period"]
    if len(set(roles.values())) > 3 and "period" in roles.values() and roles.get(period) != "period":
        cell = next(row[column] for column, role in roles.items() if role == "period")
        cause = f"“{cell.text}” heads column {letters(period)} above, so this table's columns are in another order"
        table.grid.refuse(cell, f"{cause}; move it to a sheet of its own in this workbook")


def _unused_amounts(table: Table) -> set[int]:
    unused = table.headings.keys() - table.columns.values()
    numbers = (table.grid.number(row[column]) for row in table.grid.rows[table.end :] for column in unused & row.keys())
    return {whole_cents(100 * number) for number in numbers if number}
