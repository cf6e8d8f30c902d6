"""The conditions on an application's summary."""

from collections.abc import Callable
from decimal import Decimal

from kit.payapp import retainage
from kit.payapp.arithmetic.comparing import column_sum, less, summary_equals
from kit.payapp.pack import Pack, Record, Summary
from kit.payapp.sheet import Sheet


def _kept_back(pack: Pack) -> int | None:
    """Line 5 as printed, after a release that it does not yet allow for; or else as it is worked out."""
    summary, held = pack.summary, retainage.held(pack)
    printed = summary.retainage
    if printed is None and summary.work_retainage is not None:
        printed = summary.work_retainage + (summary.stored_retainage or 0)
    if printed is None:
        return held
    is_net = held is not None and abs(printed - held) <= pack.tolerance
    return printed if is_net else printed - abs(summary.released or 0)


def _earned(pack: Pack) -> int | None:
    return less(pack.claimed, _kept_back(pack)) if pack.summary.earned is None else pack.summary.earned


def _agreed_sums(sheet: Sheet) -> tuple[int | None, int | None]:
    """Lines 1 and 2, as far as last month's summary and the change-order log show them."""
    pack = sheet.case.pack
    summary, original = pack.summary, pack.previous_original
    if summary.original is None or summary.net_change is None or not pack.from_sheets:
        return original, None
    sum_to_date = column_sum(sheet, "scheduled")
    if summary.sum_to_date != sum_to_date or summary.original + summary.net_change == sum_to_date:
        return original, None
    if original is None and Record.ORDERS not in pack.lacks:
        by_log = sum_to_date - sum(row.value for row in sheet.rows if row.order)
        original = by_log if by_log in (summary.original, sum_to_date - summary.net_change) else None
    return original, less(sum_to_date, original)


def _part_of_retainage(part: int) -> Callable[[Sheet, Summary], int | None]:
    def derive(sheet: Sheet, summary: Summary) -> int | None:
        pack = sheet.case.pack
        parts = [retainage.at_rates(line, pack) for line in pack.lines]
        if not all(parts) or any(line.released for line in pack.lines):
            return None
        return retainage.whole_cents(sum((each[part] for each in parts if each), Decimal(0)))

    return derive


def _total_retainage(sheet: Sheet, summary: Summary) -> int | None:
    """Line 5 may be printed before or after a release, and rounded once or line by line."""
    pack, held = sheet.case.pack, retainage.held(sheet.case.pack)
    if held is None:
        return None if summary.work_retainage is None else summary.work_retainage + (summary.stored_retainage or 0)
    allowed = [held, held + retainage.released(pack) if summary.released else held]
    parts = [retainage.at_rates(line, pack) for line in pack.lines]
    if all(parts):
        exact = [retainage.whole_cents(each[0] + each[1]) for each in parts if each]
        apart = [_part_of_retainage(part)(sheet, summary) or 0 for part in (0, 1)]
        allowed += [total for total in (sum(exact), sum(apart)) if abs(total - held) <= len(parts)]
    return summary.retainage if summary.retainage in allowed else held


def _release(sheet: Sheet, summary: Summary) -> int | None:
    return sheet.case.pack.terms.retainage_released


def _balance(sheet: Sheet, summary: Summary) -> int | None:
    sum_to_date = column_sum(sheet, "scheduled") if summary.sum_to_date is None else summary.sum_to_date
    return less(sum_to_date, _earned(sheet.case.pack))


sum_against_lines = summary_equals(
    "sum_to_date", "sum to date, against the lines", lambda sheet, _: column_sum(sheet, "scheduled")
)
sum_against_changes = summary_equals(
    "sum_to_date",
    "sum to date, against original plus change",
    lambda _, given: None if given.original is None or given.net_change is None else given.original + given.net_change,
)
total_to_date = summary_equals("total", "total to date", lambda sheet, _: column_sum(sheet, "total"))
previous_certificates = summary_equals("previous", "previous certificates", lambda sheet, _: sheet.previous)
payment_due = summary_equals(
    "due",
    "payment due",
    lambda sheet, given: less(_earned(sheet.case.pack), sheet.previous if given.previous is None else given.previous),
)


FURTHER = (
    summary_equals("original", "original sum", lambda sheet, _: _agreed_sums(sheet)[0]),
    summary_equals("net_change", "net change by change orders", lambda sheet, _: _agreed_sums(sheet)[1]),
    summary_equals("work_retainage", "retainage on work", _part_of_retainage(0)),
    summary_equals("stored_retainage", "retainage on stored material", _part_of_retainage(1)),
    summary_equals("retainage", "retainage", _total_retainage),
    summary_equals("released", "retainage released", _release),
    summary_equals(
        "earned", "earned less retainage", lambda sheet, _: less(sheet.case.pack.claimed, _kept_back(sheet.case.pack))
    ),
    summary_equals("balance", "balance, with retainage", _balance),
)
"""The conditions of R-4 and R-8 on figures that a plain pack does not print."""
