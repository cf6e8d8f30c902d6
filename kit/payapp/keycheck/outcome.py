"""The three computed fields (R-4 to R-6, PA-1 to PA-5), from a pack and its readings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from .branches import Branch
from .pack import Line, Pack, ScheduleRow, Ticket
from .readings import Readings

_WHOLE = 10_000  # 100%, in hundredths of a percent.

# Each exception, in the procedure's order, and the branches that raise it.
_EXCEPTIONS = {
    "ARITHMETIC-BREAK": {
        Branch.LINE_TOTAL,
        Branch.LINE_BALANCE,
        Branch.LINE_PERCENT,
        Branch.LINE_PREVIOUS,
        Branch.SUM_LINES,
        Branch.SUM_CHANGE,
        Branch.SUM_TOTAL,
        Branch.SUM_PREVIOUS,
        Branch.SUM_DUE,
    },
    "OVER-SCHEDULED-VALUE": {Branch.SCHEDULED_OVER, Branch.TOTAL_OVER},
    "AHEAD-OF-PROGRESS": {Branch.WORK_OVER},
    "STORED-UNSUPPORTED": {Branch.STORED_OVER},
}


@dataclass(frozen=True, slots=True)
class Outcome:
    supportable_to_date: int
    exceptions: tuple[str, ...]
    verdict: str


def derive_outcome(pack: Pack, readings: Readings, registered: int | None, reached: set[Branch]) -> Outcome:
    in_force = _by_item(row for row in pack.schedule if row.id in readings.sov_rows)
    delivered = _by_item(ticket for ticket in pack.tickets if ticket.id in readings.stored_tickets)
    percents = {row.item: row.percent for row in pack.measurements if row.id in readings.progress_rows}
    found = _summary(pack, registered)
    supportable = 0
    for line in pack.lines:
        _add_up(line, pack.previous_work.get(line.item), found)
        supportable += _support(line, in_force[line.item], percents.get(line.item), delivered[line.item], found)
    exceptions = tuple(name for name, causes in _EXCEPTIONS.items() if causes & found)
    if len(exceptions) != 1:
        found.add(Branch.SEVERAL if exceptions else Branch.CLEAN)
    reached |= found
    return Outcome(supportable, exceptions, exceptions[0] if exceptions else "NO-EXCEPTION")


def _by_item(rows: Iterable[ScheduleRow | Ticket]) -> defaultdict[str, int]:
    totals: defaultdict[str, int] = defaultdict(int)
    for row in rows:
        totals[row.item] += row.value
    return totals


def _summary(pack: Pack, registered: int | None) -> set[Branch]:
    certified = pack.previously_certified if registered is None else registered
    conditions = {
        Branch.REGISTER_ABSENT: registered is None,
        Branch.REGISTER_USED: registered is not None,
        Branch.SUM_LINES: pack.sum_to_date != sum(line.scheduled for line in pack.lines),
        Branch.SUM_CHANGE: pack.sum_to_date != pack.original_sum + pack.net_change,
        Branch.SUM_TOTAL: pack.total_to_date != sum(line.total for line in pack.lines),
        Branch.SUM_PREVIOUS: pack.less_previous != certified,
        Branch.SUM_DUE: pack.payment_due != pack.total_to_date - pack.less_previous,
    }
    return {branch for branch, holds in conditions.items() if holds}


def _add_up(line: Line, previous_work: int | None, found: set[Branch]) -> None:
    if line.total != line.previous + line.period + line.stored:
        found.add(Branch.LINE_TOTAL)
    if line.balance != line.scheduled - line.total:
        found.add(Branch.LINE_BALANCE)
    half_up = (2 * _WHOLE * abs(line.total) + line.scheduled) // (2 * line.scheduled)
    if line.percent != (half_up if line.total >= 0 else -half_up):
        found.add(Branch.LINE_PERCENT)
    if previous_work is None:
        found.add(Branch.LINE_NEW)
    if line.previous != (previous_work or 0):
        found.add(Branch.LINE_PREVIOUS)


def _support(line: Line, in_force: int, percent: int | None, delivered: int, found: set[Branch]) -> int:
    work = line.previous + line.period
    measured, remainder = divmod(in_force * (percent or 0), _WHOLE)
    supported = min(work, measured) + min(line.stored, delivered)
    if percent is None:
        found.add(Branch.MEASUREMENT_NONE)
    if remainder:
        found.add(Branch.ROUNDED)
    if supported > in_force:
        found.add(Branch.CAPPED)
    if delivered and not line.stored:
        found.add(Branch.TICKET_UNCLAIMED)
    if line.scheduled > in_force:
        found.add(Branch.SCHEDULED_OVER)
    for claimed, limit, over, at in (
        (line.total, in_force, Branch.TOTAL_OVER, Branch.TOTAL_AT),
        (work, measured, Branch.WORK_OVER, Branch.WORK_AT),
        (line.stored, delivered, Branch.STORED_OVER, Branch.STORED_AT),
    ):
        if claimed > limit:
            found.add(over)
        elif claimed == limit != 0:  # Nothing against nothing tests no boundary.
            found.add(at)
    return min(in_force, supported)
