"""PAC-2026 as an ordered table of rules.

PAC-2026 is an invented in-house procedure, and no law or standard. A row is one condition of one rule. Every
row can be left out and the rest still run, which is how assurance shows that the corpus exercises it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from kit.payapp.money import half_up, plain
from kit.payapp.notes.events import Effect
from kit.payapp.pack import CLAUSES, Case, Happened, Line, Pack
from kit.payapp.sheet import NO_EXCEPTION, Flag, Problem, Sheet, Support

Step = Callable[[Sheet], None]


@dataclass(frozen=True)
class Rule:
    id: str
    says: str
    apply: Step
    reads: bool = False  # It decides a reading. The others compute from the readings.


def _drop_later_events(sheet: Sheet) -> None:
    sheet.events = [event for event in sheet.events if event.day <= sheet.case.pack.as_at]


def _drop_later_measurements(sheet: Sheet) -> None:
    sheet.progress = [row for row in sheet.progress if row.measured <= sheet.case.pack.as_at]


def _drop_later_deliveries(sheet: Sheet) -> None:
    sheet.tickets = [ticket for ticket in sheet.tickets if ticket.received <= sheet.case.pack.as_at]


def _admit_executed_orders(sheet: Sheet) -> None:
    sheet.executed = {event.record for event in sheet.events if event.effect is Effect.EXECUTED}


def _drop_pending_orders(sheet: Sheet) -> None:
    sheet.rows = [row for row in sheet.rows if not (row.order and row.pending) or row.order in sheet.executed]


def _drop_later_orders(sheet: Sheet) -> None:
    as_at = sheet.case.pack.as_at
    sheet.rows = [row for row in sheet.rows if not row.order or row.dated <= as_at or row.order in sheet.executed]


def _drop_rescinded_orders(sheet: Sheet) -> None:
    rescinded = sheet.whose_last_event(Effect.RESCINDED)
    sheet.rows = [row for row in sheet.rows if row.order not in rescinded]


def _drop_voided_measurements(sheet: Sheet) -> None:
    voided = sheet.whose_last_event(Effect.VOIDED)
    sheet.progress = [row for row in sheet.progress if row.id not in voided]


def _prefer_later_row(sheet: Sheet) -> None:
    sheet.progress.reverse()


def _prefer_latest_date(sheet: Sheet) -> None:
    sheet.progress.sort(key=lambda row: row.measured, reverse=True)  # Stable, so ties keep their order.


def _drop_refused_places(sheet: Sheet) -> None:
    sheet.tickets = [ticket for ticket in sheet.tickets if ticket.location in CLAUSES[sheet.case.pack.clause]]


def _drop_loads(effect: Effect) -> Step:
    def apply(sheet: Sheet) -> None:
        gone = sheet.whose_last_event(effect)
        sheet.tickets = [ticket for ticket in sheet.tickets if ticket.id not in gone]

    return apply


def _take_register(sheet: Sheet) -> None:
    if sheet.case.registered is not None:
        sheet.previous = sheet.case.registered


def _line_equals(what: str, figures: Callable[[Line, Pack], tuple[int, int]]) -> Step:
    def apply(sheet: Sheet) -> None:
        for line in sheet.case.pack.lines:
            printed, derived = figures(line, sheet.case.pack)
            if printed != derived:
                sheet.breaks.append(Flag(Problem.ARITHMETIC, line.item, what, printed, derived))

    return apply


def _summary_equals(what: str, figures: Callable[[Pack, int], tuple[int, int]]) -> Step:
    def apply(sheet: Sheet) -> None:
        printed, derived = figures(sheet.case.pack, sheet.previous)
        if printed != derived:
            sheet.breaks.append(Flag(Problem.ARITHMETIC, None, what, printed, derived))

    return apply


def _round_measured_down(sheet: Sheet) -> None:
    for line in sheet.support:
        line.measured = line.in_force * (line.percent or 0) // 10_000


def _cap_work(sheet: Sheet) -> None:
    for line in sheet.support:
        line.work = min(line.work, line.measured)


def _cap_stored(sheet: Sheet) -> None:
    for line in sheet.support:
        line.stored = min(line.stored, line.ticketed)


def _cap_line(sheet: Sheet) -> None:
    for line in sheet.support:
        line.cap = line.in_force


def _flag_breaks(sheet: Sheet) -> None:
    sheet.flags.extend(sheet.breaks)


def _at_most(problem: Problem, what: str, figures: Callable[[Support], tuple[int, int]]) -> Step:
    def apply(sheet: Sheet) -> None:
        for line in sheet.support:
            claimed, supported = figures(line)
            if claimed > supported:
                sheet.flags.append(Flag(problem, line.line.item, what, claimed, supported))

    return apply


def _clear(sheet: Sheet) -> None:
    sheet.clear_verdict = NO_EXCEPTION


# fmt: off
PAC_2026: tuple[Rule, ...] = (
    Rule("R-7", "An event after AS AT has not happened", _drop_later_events, reads=True),
    Rule("R-7", "A measurement after AS AT has not happened", _drop_later_measurements, reads=True),
    Rule("R-7", "A delivery after AS AT has not happened", _drop_later_deliveries, reads=True),
    Rule("R-1", "A change order that a note has executed is in force", _admit_executed_orders, reads=True),
    Rule("R-1", "Any other pending change order is not in force", _drop_pending_orders, reads=True),
    Rule("R-1", "A change order dated after AS AT is not in force", _drop_later_orders, reads=True),
    Rule("R-1", "A change order that a note has rescinded is not in force", _drop_rescinded_orders, reads=True),
    Rule("R-2", "A measurement that a note has voided does not stand", _drop_voided_measurements, reads=True),
    Rule("R-2", "Of measurements on one date, the row printed later stands", _prefer_later_row, reads=True),
    Rule("R-2", "An item's latest measurement stands", _prefer_latest_date, reads=True),
    Rule("R-3", "A ticket counts only at a place that the clause accepts", _drop_refused_places, reads=True),
    Rule("R-3", "A load that a note has returned is no evidence", _drop_loads(Effect.RETURNED), reads=True),
    Rule("R-3", "A load that a note has installed is no evidence", _drop_loads(Effect.INSTALLED), reads=True),
    Rule("R-5", "The previous total is the register's", _take_register),
    Rule("R-4", "A line's total is previous plus period plus stored",
         _line_equals("line total", lambda line, _: (line.total, line.work + line.stored))),
    Rule("R-4", "A line's balance is scheduled less total",
         _line_equals("balance", lambda line, _: (line.balance, line.scheduled - line.total))),
    Rule("R-4", "A line's percent is total over scheduled, half up to the hundredth",
         _line_equals("percent", lambda line, _: (line.percent, half_up(line.total * 10_000, line.scheduled)))),
    Rule("R-4", "From previous is the work on the previous certificate",
         _line_equals("from previous", lambda line, pack: (line.previous, pack.previous_work.get(line.item, 0)))),
    Rule("R-4", "The sum to date is the lines' scheduled values",
         _summary_equals("sum to date, against the lines",
                         lambda pack, _: (pack.summary.sum_to_date, sum(line.scheduled for line in pack.lines)))),
    Rule("R-4", "The sum to date is the original plus the net change",
         _summary_equals("sum to date, against original plus change",
                         lambda p, _: (p.summary.sum_to_date, p.summary.original + p.summary.net_change))),
    Rule("R-4", "The summary's total is the lines' totals",
         _summary_equals("total to date",
                         lambda pack, _: (pack.summary.total, sum(line.total for line in pack.lines)))),
    Rule("R-4", "Previous certificates are the previous total",
         _summary_equals("previous certificates", lambda pack, previous: (pack.summary.previous, previous))),
    Rule("R-4", "The payment due is the total less previous certificates",
         _summary_equals("payment due", lambda p, _: (p.summary.due, p.summary.total - p.summary.previous))),
    Rule("R-6", "Measured value is rounded down to the cent", _round_measured_down),
    Rule("R-6", "Work is supported up to the measured value", _cap_work),
    Rule("R-6", "Stored material is supported up to the ticket value", _cap_stored),
    Rule("R-6", "A line is supported up to its value in force", _cap_line),
    Rule("PA-1", "Columns that do not add are an ARITHMETIC-BREAK", _flag_breaks),
    Rule("PA-2", "A scheduled value above the value in force is OVER-SCHEDULED-VALUE",
         _at_most(Problem.OVER_SCHEDULED, "scheduled value", lambda s: (s.line.scheduled, s.in_force))),
    Rule("PA-2", "A line total above the value in force is OVER-SCHEDULED-VALUE",
         _at_most(Problem.OVER_SCHEDULED, "line total", lambda s: (s.line.total, s.in_force))),
    Rule("PA-3", "Work above the measured value is AHEAD-OF-PROGRESS",
         _at_most(Problem.AHEAD, "work", lambda s: (s.line.work, s.measured))),
    Rule("PA-4", "A stored amount above the ticket value is STORED-UNSUPPORTED",
         _at_most(Problem.STORED, "stored material", lambda s: (s.line.stored, s.ticketed))),
    Rule("PA-5", "With no exception, the verdict is NO-EXCEPTION", _clear),
)
# fmt: on


def compute(sheet: Sheet, rules: Sequence[Rule] = PAC_2026) -> Sheet:
    """Amounts, flags and the verdict, from the readings already on the sheet."""
    sheet.total_readings()
    for rule in rules:
        if not rule.reads:
            rule.apply(sheet)
    return sheet


def apply_procedure(case: Case, events: tuple[Happened, ...] = (), rules: Sequence[Rule] = PAC_2026) -> Sheet:
    sheet = Sheet.start(case, events)
    for rule in rules:
        if rule.reads:
            rule.apply(sheet)
    return compute(sheet, rules)


def six_fields(sheet: Sheet) -> dict[str, Any]:
    return {
        "sov_rows": sorted(row.id for row in sheet.rows),
        "progress_rows": sorted(row.id for row in sheet.standing().values()),
        "stored_tickets": sorted(ticket.id for ticket in sheet.tickets),
        "supportable_to_date": plain(sheet.supportable),
        "exceptions": sheet.exceptions,
        "verdict": sheet.verdict,
    }
