"""The conditions on a continuation sheet's lines, and on the rows that add them up."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate

from msgspec.structs import replace

from kit.payapp import retainage
from kit.payapp.arithmetic.comparing import COLUMNS, column_sum, compare, less, line_equals
from kit.payapp.money import half_up
from kit.payapp.pack import Line, Pack, Record, TotalsRow
from kit.payapp.sheet import Flag, Problem, Sheet

_TYPED = {"scheduled", "previous", "period", "stored"}


def is_share(percent: Decimal, total: int, scheduled: int, tolerance: int) -> bool:
    """At its printed precision, it has to be right for some total within the tolerance."""
    scale = 10 ** -min(0, int(percent.as_tuple().exponent))
    total, scheduled = (total, scheduled) if scheduled > 0 else (-total, -scheduled)
    least, most = (half_up((total + shift) * 100 * scale, scheduled) for shift in (-tolerance, tolerance))
    return bool(least <= percent * scale <= most)


def _percent(sheet: Sheet, name: str, row: Line | TotalsRow, total: int, scheduled: int) -> None:
    if row.percent is None or not scheduled or is_share(row.percent, total, scheduled, sheet.case.pack.tolerance):
        return
    printed = retainage.whole_cents(row.percent * 100)
    derived = half_up(total * 10_000 * (1 if scheduled > 0 else -1), abs(scheduled))
    if printed != derived:
        sheet.breaks.append(Flag(Problem.ARITHMETIC, name, "percent", printed, derived, row.places.get("percent")))


def percents(sheet: Sheet) -> None:
    for line in sheet.case.pack.lines:
        _percent(sheet, line.item, line, line.total, line.scheduled)


def _certified_work(line: Line, pack: Pack) -> int | None:
    return None if Record.LAST_SHEET in pack.lacks else pack.previous_work.get(line.item, 0)


def _totals_rows(sheet: Sheet) -> None:
    pack = sheet.case.pack
    if not pack.totals:
        return
    running = {field: [0, *accumulate(getattr(line, field) or 0 for line in pack.lines)] for field in COLUMNS}
    unprinted = {field for field in COLUMNS if all(getattr(line, field) is None for line in pack.lines)}
    for row in pack.totals:
        sums = {field: each[row.end] - each[row.first] for field, each in running.items()}
        for field, printed in row.sums.items():
            if field not in unprinted:
                what = "completed and stored" if field == "total" else COLUMNS[field]
                compare(sheet, row.name, f"sum of {what}", printed, sums[field], row.places.get(field))
        if "retainage" in unprinted and (row.first, row.end) == (0, len(pack.lines)):
            printed_retainage, place = row.sums.get("retainage"), row.places.get("retainage")
            compare(sheet, row.name, "retainage", printed_retainage or None, retainage.held(pack), place)
        shares = [line.percent or 0 for line in pack.lines[row.first : row.end]] if row.percent else []
        if row.percent and sum(map(bool, shares)) > 1 and abs(sum(shares) - row.percent) <= Decimal(len(shares)) / 2:
            continue  # The row's SUM was filled across the percents too, and claims nothing there.
        _percent(
            sheet, row.name, row, row.sums.get("total", sums["total"]), row.sums.get("scheduled", sums["scheduled"])
        )


def _mends(line: Line) -> Iterator[tuple[str, int]]:
    """For a line that does not add, each typed figure with the change to it that would mend the line."""
    if gap := line.total - line.work - line.stored:
        yield from ((field, gap) for field in ("previous", "period", "stored"))
    elif line.balance is not None and (gap := line.balance + line.total - line.scheduled):
        yield "scheduled", gap


def _mends_percent(line: Line, gap: int, tolerance: int) -> bool:
    """Whether the percent is wrong, and right for the scheduled value that the balance implies."""
    if line.percent is None or not line.scheduled or not line.scheduled + gap:
        return False
    was, would_be = (is_share(line.percent, line.total, line.scheduled + more, tolerance) for more in (0, gap))
    return would_be and not was


def _stray_rates(sheet: Sheet) -> None:
    """A line whose retainage is at the other lines' rate, and not at its own, has the wrong rate."""
    pack = sheet.case.pack
    rates = Counter(line.rates.work for line in pack.lines if line.rates.work is not None)
    if len(rates) < 2 or not pack.from_sheets:
        return
    [(usual, _)] = rates.most_common(1)
    for line in pack.lines:
        if line.rates.work is None or line.retainage is None or retainage.on_line(line, pack) == line.retainage:
            continue
        if retainage.on_line(replace(line, rates=replace(line.rates, work=usual)), pack) == line.retainage:
            printed, derived = (retainage.whole_cents(100 * rate) for rate in (line.rates.work, usual))
            place = line.places.get("rate")
            sheet.breaks.append(Flag(Problem.ARITHMETIC, line.item, "retainage percent", printed, derived, place))


def _typed_figures(sheet: Sheet) -> None:
    """Where one change mends both a line and a column's printed sum, the figure at their crossing is at fault."""
    pack = sheet.case.pack
    if not pack.from_sheets:
        return
    printed = {} if pack.summary.sum_to_date is None else {"scheduled": pack.summary.sum_to_date}
    for row in pack.totals:
        if (row.first, row.end) == (0, len(pack.lines)):
            printed |= row.sums
    short = {field: printed[field] - column_sum(sheet, field) for field in printed.keys() & _TYPED}
    for line in pack.lines:
        for field, gap in _mends(line):
            by_sum = field in short and abs(short[field] - gap) <= pack.tolerance
            if by_sum or (field == "scheduled" and _mends_percent(line, gap, pack.tolerance)):
                typed = getattr(line, field)
                compare(sheet, line.item, COLUMNS[field], typed, typed + gap, line.places.get(field))


def _dropped_lines(sheet: Sheet) -> None:
    pack = sheet.case.pack
    if pack.from_sheets:
        items = {line.item for line in pack.lines}
        for item, work in pack.previous_work.items():
            if item not in items:
                compare(sheet, item, "from previous, on a line that was left out", 0, work, None)


def _line_retainage(line: Line, pack: Pack) -> int | None:
    """Beside a column of releases, it may be printed before or after them."""
    held = retainage.on_line(line, pack)
    if held is None or line.retainage is None:
        return None
    return min(held, held + (line.released or 0), key=lambda amount: abs(amount - (line.retainage or 0)))


def _line_earned(line: Line, pack: Pack) -> int | None:
    return less(
        line.total, retainage.on_line(line, pack) if line.retainage is None or line.released else line.retainage
    )


line_totals = line_equals("total", lambda line, _: line.work + line.stored)
balances = line_equals("balance", lambda line, _: line.scheduled - line.total)
previous_work = line_equals("previous", _certified_work)

FURTHER = (
    _typed_figures,
    _stray_rates,
    line_equals("scheduled", lambda line, _: line.as_changed),
    line_equals("completed", lambda line, _: line.work),
    line_equals("retainage", _line_retainage),
    line_equals("earned", _line_earned),
    _dropped_lines,
    _totals_rows,
)
"""The conditions of R-4 and R-8 on figures that a plain pack does not print."""
