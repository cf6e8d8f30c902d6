"""The limits of a line's total, and of the net change."""

from kit.payapp.pack import Record
from kit.payapp.sheet import Flag, Problem, Sheet


def check_bounds(sheet: Sheet) -> None:
    """PA-2 where a value in force does not settle it: a line's own bounds, and changes that are tied to no line."""
    pack = sheet.case.pack
    tolerance = pack.tolerance
    flagged = {
        flag.item for flag in sheet.flags if (flag.exception, flag.what) == (Problem.OVER_SCHEDULED, "line total")
    }
    for line in pack.lines:
        least, most = sorted((0, line.scheduled))
        # In a text pack, the schedule of values sets the ceiling of a line that is not a credit.
        over = line.total > most + tolerance and (pack.from_sheets or line.scheduled <= 0)
        if (over or line.total < least - tolerance) and line.item not in flagged:
            bound, place = most if over else least, line.places.get("total")
            sheet.flags.append(Flag(Problem.OVER_SCHEDULED, line.item, "line total", line.total, bound, place))
    claimed = pack.summary.net_change
    if pack.from_sheets and Record.ORDERS not in pack.lacks and claimed is not None:
        in_force, place = sum(row.value for row in sheet.rows if row.order), pack.summary.places.get("net_change")
        if claimed > in_force + tolerance:
            sheet.flags.append(
                Flag(Problem.OVER_SCHEDULED, None, "net change by change orders", claimed, in_force, place)
            )
