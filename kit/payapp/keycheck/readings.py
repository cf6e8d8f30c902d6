"""The three readings (R-1 to R-3, with R-7), from a pack's columns and the events its notes tell of."""

from collections.abc import Iterable
from dataclasses import dataclass

from .branches import Branch
from .events import Effect, Event, last_effects
from .pack import BASE_SOURCE, ON_SITE, Measurement, Pack


@dataclass(frozen=True, slots=True)
class Readings:
    sov_rows: frozenset[str]
    progress_rows: frozenset[str]
    stored_tickets: frozenset[str]


def derive_readings(pack: Pack, events: Iterable[Event], reached: set[Branch]) -> Readings:
    """Raise ValueError for an event that fits no record of the pack."""
    effects = last_effects(pack, events, reached)
    return Readings(
        frozenset(_in_force(pack, effects, reached)),
        frozenset(_standing(pack, effects, reached)),
        frozenset(_evidence(pack, effects, reached)),
    )


def _in_force(pack: Pack, effects: dict[str, Effect], reached: set[Branch]) -> Iterable[str]:
    orders = set()
    for row in pack.schedule:
        if row.source == BASE_SOURCE:
            reached.add(Branch.BASE_ROW)
            yield row.id
            continue
        if row.source in orders:
            reached.add(Branch.ORDER_SEVERAL_ROWS)
        orders.add(row.source)
        if row.source in effects:
            in_force = effects[row.source] is Effect.EXECUTED
            reached.add(Branch.ORDER_NOTE_EXECUTED if in_force else Branch.ORDER_NOTE_RESCINDED)
        elif row.executed:
            in_force = row.day <= pack.as_at
            reached.add(Branch.ORDER_EXECUTED if in_force else Branch.ORDER_LATE)
            if row.day == pack.as_at:
                reached.add(Branch.ORDER_ON_AS_AT)
        else:
            in_force = False
            reached.add(Branch.ORDER_PENDING)
        if in_force:
            if row.value < 0:
                reached.add(Branch.ORDER_DEDUCTS)
            yield row.id


def _standing(pack: Pack, effects: dict[str, Effect], reached: set[Branch]) -> Iterable[str]:
    standing: dict[str, Measurement] = {}
    # The sort is stable, so on one date the row printed later comes last and stands.
    for row in sorted(pack.measurements, key=lambda row: row.day):
        if row.day > pack.as_at:
            reached.add(Branch.MEASUREMENT_LATE)
        elif row.id in effects:
            reached.add(Branch.MEASUREMENT_VOIDED)
        else:
            if earlier := standing.get(row.item):
                reached.add(Branch.MEASUREMENT_TIE if earlier.day == row.day else Branch.MEASUREMENT_REPLACED)
            if row.day == pack.as_at:
                reached.add(Branch.MEASUREMENT_ON_AS_AT)
            standing[row.item] = row
    return (row.id for row in standing.values())


def _evidence(pack: Pack, effects: dict[str, Effect], reached: set[Branch]) -> Iterable[str]:
    if not pack.tickets:
        reached.add(Branch.TICKETS_NONE)
    for ticket in pack.tickets:
        if ticket.day > pack.as_at:
            reached.add(Branch.TICKET_LATE)
        elif ticket.location not in pack.accepted_locations:
            reached.add(Branch.TICKET_REFUSED)
        elif ticket.id in effects:
            returned = effects[ticket.id] is Effect.RETURNED
            reached.add(Branch.TICKET_RETURNED if returned else Branch.TICKET_INSTALLED)
        else:
            reached.add(Branch.TICKET_ON_SITE if ticket.location == ON_SITE else Branch.TICKET_IN_YARD)
            if ticket.day == pack.as_at:
                reached.add(Branch.TICKET_ON_AS_AT)
            yield ticket.id
