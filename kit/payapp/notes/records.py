"""The records of a pack that a note can change, each with what a note might call it by."""

from collections import defaultdict
from datetime import date

from msgspec import Struct

from kit.payapp.notes.events import NOUNS, Subject
from kit.payapp.pack import Pack, ScheduleRow, Ticket

ORDER, MEASUREMENT, TICKET = NOUNS[Subject.CO_PENDING], NOUNS[Subject.PROGRESS], NOUNS[Subject.TICKET]


class LoggedRecord(Struct, frozen=True):
    """A change order, a measurement or a ticket. `value` is in cents, or for a measurement in hundredths."""

    id: str
    subject: Subject
    description: str  # Its scope, its basis or its material.
    items: dict[str, str]  # The schedule items that it bears on, with their descriptions.
    value: int
    day: date
    rows: int = 1

    @property
    def noun(self) -> str:
        return NOUNS[self.subject]

    @property
    def name(self) -> str:
        """What it is, in the pack's words. A measurement goes by the work that was measured."""
        own = "" if self.subject is Subject.PROGRESS else self.description
        return own or next(iter(self.items.values()), "")


class Link(Struct, frozen=True):
    """Words of a note that mean one of `records`, all of the kind `noun`. An id that the pack lacks has none.

    A `described` link gives no id. A `faint` one shares some words with its records, and may mean something else.
    """

    start: int
    end: int
    noun: str
    records: tuple[str, ...]
    described: bool = False
    faint: bool = False


def records_of(pack: Pack) -> dict[str, LoggedRecord]:
    named = {row.item: row.description for row in reversed(pack.schedule) if not row.order}
    orders: defaultdict[str, list[ScheduleRow]] = defaultdict(list)
    for row in pack.schedule:
        if row.order:
            orders[row.order].append(row)

    loads: defaultdict[str, list[Ticket]] = defaultdict(list)
    for ticket in pack.tickets:
        loads[ticket.id].append(ticket)

    def items(*numbers: str) -> dict[str, str]:
        return {number: named.get(number, "") for number in numbers}

    records = [
        LoggedRecord(
            order,
            Subject.CO_PENDING if rows[-1].pending else Subject.CO_EXECUTED,
            "; ".join(row.description for row in rows),
            items(*(row.item for row in rows)),
            sum(row.value for row in rows),
            rows[0].dated,
            len(rows),
        )
        for order, rows in orders.items()
    ]
    records += [
        LoggedRecord(r.id, Subject.PROGRESS, r.basis, items(r.item), r.percent, r.measured) for r in pack.progress
    ]
    records += [
        LoggedRecord(
            load,
            Subject.TICKET,
            "; ".join(dict.fromkeys(row.material for row in rows if row.material)),
            items(*(row.item for row in rows)),
            sum(row.value for row in rows),
            rows[0].received,
            len(rows),
        )
        for load, rows in loads.items()
    ]
    return {record.id: record for record in records}
