"""Right answers made wrong: a field broken, or PAC-2026 applied with a row of its table left out."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from kit.payapp.money import parse_cents, plain
from kit.payapp.pack import Happened
from kit.payapp.procedure import PAC_2026, Rule, apply_procedure, six_fields
from kit.payapp.sheet import FIELDS, NO_EXCEPTION, READINGS, Problem, Sheet
from kit.plugins.probes import Mutation
from kit.store.items import Item

HEADLINE = "all_six"

_TOPICS = {
    "R-1": "Rows in force",
    "R-2": "The standing measurement",
    "R-3": "Tickets that count",
    "R-4": "The columns add",
    "R-5": "The register's total",
    "R-6": "The supportable amount",
    "R-7": "Nothing after AS AT",
    "PA-1": "Arithmetic break",
    "PA-2": "Over scheduled value",
    "PA-3": "Ahead of progress",
    "PA-4": "Stored, unsupported",
    "PA-5": "No exception",
}
_RAISES = {"R-4": Problem.ARITHMETIC} | {f"PA-{number}": each for number, each in enumerate(Problem, 1)}
"""Rules that do nothing but raise one exception."""


def events_of(item: Item) -> tuple[Happened, ...]:
    return tuple(event.happened() for event in item.context.script.events) if item.context.script else ()


def solve(item: Item, rules: Sequence[Rule] = PAC_2026) -> dict[str, Any]:
    """What a perfect reader of the notes would answer under these rules."""
    return six_fields(apply_procedure(item.context, events_of(item), rules))


def right(item: Item) -> Any:
    """The key, with any new values that notes give: the station cannot tell those from the three readings."""
    valued = [
        {"note": None, "record": event.record, "effect": event.effect.value, "day": str(event.day)}
        | {"applied": True, "value": plain(event.value)}
        for event in events_of(item)
        if event.value is not None
    ]
    return item.key | {"events": valued} if valued else item.key


def _without(name: str, gone: Sequence[Rule]) -> Mutation:
    rules = [rule for rule in PAC_2026 if rule not in gone]
    reading = [rule for rule in rules if rule.reads]
    raised = _RAISES.get(gone[0].id)

    def apply(item: Item) -> dict[str, Any] | None:
        # Most packs cannot be touched, and a build would spend most of its time finding that out.
        if raised and raised not in item.key["exceptions"]:
            return None
        if gone[0].reads:
            sheet = Sheet.start(item.context, events_of(item))
            for rule in reading:
                rule.apply(sheet)
            kept = sheet.rows, sheet.standing().values(), sheet.tickets
            if [sorted(row.id for row in rows) for rows in kept] == [item.key[field] for field in READINGS]:
                return None
        return solve(item, rules)

    return Mutation(name, "", apply, (HEADLINE,))


def _field(field: str, name: str, change: Callable[[Any], Any]) -> Mutation:
    return Mutation(name, name + ".", lambda item: item.key | {field: change(item.key[field])}, (HEADLINE, field))


def _absent(field: str) -> Mutation:
    def apply(item: Item) -> dict[str, Any] | None:
        return None if item.key[field] else {name: item.key[name] for name in FIELDS if name != field}

    return Mutation(f"{field} absent", f"Where {field} is rightly empty, it is left out.", apply, (field,))


def _cut(item: Item) -> str:
    text = json.dumps(item.key)
    return text[: len(text) // 2]


def _another_verdict(verdict: str) -> str:
    return Problem.ARITHMETIC.value if verdict == NO_EXCEPTION else NO_EXCEPTION


def _whole_rules() -> list[Mutation]:
    rows: dict[str, list[Rule]] = {}
    for rule in sorted(PAC_2026, key=lambda rule: (rule.id[0] != "R", rule.id)):
        rows.setdefault(rule.id, []).append(rule)
    return [_without(f"{name}: {_TOPICS.get(name, gone[0].says)}", gone) for name, gone in rows.items()]


def _conditions() -> list[Mutation]:
    """A rule with one condition is already among the whole rules."""
    several = [rule for rule in PAC_2026 if sum(other.id == rule.id for other in PAC_2026) > 1]
    several.sort(key=lambda rule: (rule.id[0] != "R", rule.id))
    return [_without(f"{rule.id}: {rule.says}", [rule]) for rule in several]


FAULTS = (
    Mutation("no field", "An object with no field.", lambda item: {}),
    Mutation("cut", "The right answer as JSON, cut in half.", _cut),
    Mutation("nulls", "Every field null.", lambda item: dict.fromkeys(FIELDS)),
    *map(_absent, ("stored_tickets", "exceptions")),
)

MUTATIONS = {
    "A field broken": (
        _field("sov_rows", "A schedule row left out", lambda ids: ids[1:]),
        _field("progress_rows", "A measurement left out", lambda ids: ids[1:]),
        _field("stored_tickets", "A ticket made up", lambda ids: [*ids, "DT-0"]),
        _field("supportable_to_date", "The amount a cent high", lambda amount: plain(parse_cents(amount) + 1)),
        _field("exceptions", "The last exception left out", lambda names: names[:-1]),
        _field("verdict", "Another verdict", _another_verdict),
    ),
    "A whole rule of PAC-2026 taken away": _whole_rules(),
    "One condition of a rule taken away": _conditions(),
}

RESTATEMENTS = (
    Mutation("ids in another order", "", lambda item: item.key | {name: item.key[name][::-1] for name in READINGS}),
)
