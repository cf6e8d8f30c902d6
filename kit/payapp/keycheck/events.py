"""What a pack's events come to by AS AT: each record's last effect, and its last value."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from .branches import Branch
from .pack import BASE_SOURCE, Pack


class Effect(StrEnum):
    EXECUTED = "executed"
    RESCINDED = "rescinded"
    VOIDED = "voided"
    RETURNED = "returned"
    INSTALLED = "installed"
    RESTORED = "restored"
    REVALUED = "revalued"


@dataclass(frozen=True, slots=True)
class Event:
    record: str
    effect: Effect
    day: date
    value: int | None = None

    def __post_init__(self) -> None:
        if (self.value is None) == (self.effect is Effect.REVALUED):
            raise ValueError(f"{self.record}: a revalued event has a value, and no other event has one")


def last_effects(pack: Pack, events: Iterable[Event], reached: set[Branch]) -> dict[str, Effect]:
    """The effect that decides whether each record is in a reading. A restored record has none."""
    effects: dict[str, Effect] = {}
    for event in _happened(pack, events, reached):
        if event.effect is Effect.RESTORED:
            if undone := effects.pop(event.record, None):
                reached.add(Branch.MEASUREMENT_RESTORED if undone is Effect.VOIDED else Branch.TICKET_RESTORED)
        elif event.effect is not Effect.REVALUED:
            effects[event.record] = event.effect
    return effects


def revalue(pack: Pack, events: Iterable[Event], reached: set[Branch]) -> Pack:
    """The pack with each new value in place of the printed one. No figure that PA-1 compares is among them."""
    values = {event.record: event.value for event in _happened(pack, events, reached) if event.value is not None}
    if any(row.source in values for row in pack.schedule):
        reached.add(Branch.ORDER_REVALUED)
    if any(ticket.id in values for ticket in pack.tickets):
        reached.add(Branch.TICKET_REVALUED)
    return replace(
        pack,
        schedule=[replace(row, value=values.get(row.source, row.value)) for row in pack.schedule],
        tickets=[replace(ticket, value=values.get(ticket.id, ticket.value)) for ticket in pack.tickets],
    )


def _happened(pack: Pack, events: Iterable[Event], reached: set[Branch]) -> Iterable[Event]:
    """Raise ValueError for an event, however late, that fits no record of the pack."""
    # The sort is stable, so events of one day stay in the order listed.
    for event in sorted(events, key=lambda event: event.day):
        if event.record not in _open_to(event.effect, pack):
            raise ValueError(f"the pack has no record {event.record} that can be {event.effect}")
        if event.day > pack.as_at:
            reached.add(Branch.EVENT_LATE)
            continue
        if event.day == pack.as_at:
            reached.add(Branch.EVENT_ON_AS_AT)
        yield event


def _open_to(effect: Effect, pack: Pack) -> set[str]:
    tickets = {ticket.id for ticket in pack.tickets}
    measurements = {row.id for row in pack.measurements}
    rows = Counter(row.source for row in pack.schedule if row.source != BASE_SOURCE)
    orders = set(rows)
    return {
        Effect.EXECUTED: orders,
        Effect.RESCINDED: orders,
        Effect.VOIDED: orders | measurements,
        Effect.RETURNED: tickets,
        Effect.INSTALLED: tickets,
        Effect.RESTORED: tickets | measurements,
        Effect.REVALUED: tickets | {order for order in orders if rows[order] == 1},
    }[effect]
