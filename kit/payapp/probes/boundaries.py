"""Where PAC-2026 turns: on a cent, on a day, on a sentence, or on a person's judgment."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from kit import display
from kit.payapp.notes.events import Effect
from kit.payapp.pack import Pack
from kit.payapp.probes.mutations import HEADLINE, events_of
from kit.payapp.procedure import apply_procedure, six_fields
from kit.payapp.sheet import READINGS, Support
from kit.plugins.probes import Limit, Mutation
from kit.store.items import Item

_EVENTS = {
    Effect.EXECUTED: "a change order executed",
    Effect.RESCINDED: "a change order rescinded",
    Effect.VOIDED: "a measurement voided",
    Effect.RETURNED: "a load returned",
    Effect.INSTALLED: "a load installed",
}


def decision(item: Item) -> tuple[Any, ...]:
    """The key without its ids, which differ between twins whatever the rules say."""
    key = item.key
    return key["supportable_to_date"], key["exceptions"], [len(key[name]) for name in READINGS]


def _cents(name: str, margin: Callable[[Support], int]) -> Limit:
    def margins(item: Item) -> Iterable[int]:
        return map(margin, apply_procedure(item.context, events_of(item)).support)

    return Limit(name, margins, display.cents)


def _register_margin(item: Item) -> list[int]:
    case = item.context
    return [] if case.registered is None else [abs((case.pack.summary.previous or 0) - case.registered)]


def _days(name: str, dates: Callable[[Item, Pack], Iterable[date]]) -> Limit:
    def margins(item: Item) -> list[int]:
        return [(day - item.context.pack.as_at).days for day in dates(item, item.context.pack)]

    return Limit(f"{name} against AS AT", margins, lambda steps: display.count(steps, "day"))


def _event_day(effect: Effect) -> Limit:
    return _days(
        f"The day of {_EVENTS[effect]}",
        lambda item, pack: (event.day for event in events_of(item) if event.effect is effect),
    )


def _sentence(effect: Effect) -> Mutation:
    def unsaid(item: Item) -> dict[str, Any] | None:
        others = tuple(event for event in events_of(item) if event.effect is not effect)
        return None if others == events_of(item) else six_fields(apply_procedure(item.context, others))

    return Mutation(f"Without the sentence on {_EVENTS[effect]}", "", unsaid, (HEADLINE,))


LIMITS = (
    _cents("Scheduled value against the value in force", lambda each: each.line.scheduled - each.in_force),
    _cents("A line's total against the value in force", lambda each: each.line.total - each.in_force),
    _cents("Work against the measured value", lambda each: each.line.work - each.measured),
    _cents("Stored material against the ticket value", lambda each: each.line.stored - each.ticketed),
    Limit("Previous certificates against the register", _register_margin, display.cents),
    _days("A change order's date", lambda item, pack: (row.dated for row in pack.schedule if row.order)),
    _days("A measurement's date", lambda item, pack: (row.measured for row in pack.progress)),
    _days("A ticket's date", lambda item, pack: (ticket.received for ticket in pack.tickets)),
    *map(_event_day, _EVENTS),
)

SENTENCES = tuple(map(_sentence, _EVENTS))

JUDGMENTS = (
    "When does a note report that something happened, and when only a plan, a request or a rumour?",
    "When does a note void a measurement, and when does it only doubt it?",
    "How much of a load must be used or returned before its ticket stops counting?",
)
