"""The rules that an application's files do not allow to be evaluated, and why."""

from msgspec import Struct

from kit.payapp import retainage
from kit.payapp.pack import UNDATED, Case, Pack, Record

EVERY_RULE = (*(f"R-{number}" for number in range(1, 9)), *(f"PA-{number}" for number in range(1, 5)))


class Gap(Struct, frozen=True):
    rules: tuple[str, ...]
    what: str  # What was not checked.
    needs: str


_LACKING = {
    Record.ORDERS: Gap(("R-1",), "Whether the change orders on the sheet are executed.", "The change-order log."),
    Record.CONTRACT: Gap(
        ("R-1",),
        "Whether the scheduled values are the original sum and the executed change orders.",
        "The summary, or the schedule of values.",
    ),
    Record.PROGRESS: Gap(("R-2", "R-6", "PA-3"), "Whether the work billed was measured.", "The progress report."),
    Record.DELIVERIES: Gap(("R-3", "R-6", "PA-4"), "Whether the stored material was delivered.", "The delivery log."),
    Record.LAST_SHEET: Gap(("R-5",), "Whether the previous column is last month's work.", "Last month's sheet."),
}
_NO_ANSWER = Gap(EVERY_RULE, "Anything: the arm did not give three usable readings.", "An arm that gives them.")
NO_REGISTER = Gap(("R-5",), "Whether the previous total is what was certified.", "The register's entry.")
_NO_CERTIFICATE = Gap(("R-5",), NO_REGISTER.what, "Last month's summary, or the register's entry.")
_NO_AS_AT = Gap(("R-7",), "Whether a record or an event came after the period.", "The period's last day.")
_NO_RATE = Gap(("R-8",), "Whether the retainage is at the agreed rate.", "The retainage rates.")


def gaps(case: Case, recomputed: bool) -> list[Gap]:
    if not recomputed:
        return [_NO_ANSWER]
    pack = case.pack
    found = [gap for record, gap in _LACKING.items() if record in pack.lacks]
    if case.registered is None and not pack.from_sheets:
        found.append(NO_REGISTER)
    elif case.registered is None and pack.previous_total is None and pack.summary.previous is not None:
        found.append(_NO_CERTIFICATE)
    if Record.AS_AT in pack.lacks and _has_dates(pack):
        found.append(_NO_AS_AT)
    unrated = any(line.total and retainage.at_rates(line, pack) is None for line in pack.lines)
    if unrated and retainage.is_printed(pack) and retainage.held(pack) != 0:
        found.append(_NO_RATE)
    return found


def _has_dates(pack: Pack) -> bool:
    days = [row.dated for row in pack.schedule] + [row.measured for row in pack.progress]
    return bool(pack.notes) or any(day != UNDATED for day in days + [ticket.received for ticket in pack.tickets])
