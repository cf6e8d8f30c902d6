"""Compares a folder's key with what the rules give."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .branches import Branch
from .events import Event, revalue
from .outcome import derive_outcome
from .pack import Pack, read_pack
from .readings import Readings, derive_readings
from .sidecars import KeyRow, Sidecar, read_events, read_key, read_register


@dataclass(frozen=True, slots=True)
class Disagreement:
    """One field that differs. Where nothing could be compared, field is "pack" and derived says why."""

    file: str
    field: str
    key: str
    derived: str


@dataclass(frozen=True, slots=True)
class Verification:
    """`branches` gives, for every named branch of the rules, how many packs reached it."""

    packs: int
    from_events: bool
    disagreements: tuple[Disagreement, ...]
    branches: dict[str, int]


def verify_folder(folder: Path) -> Verification:
    """Re-derive the key: all six fields with events.jsonl, else the three computed ones.

    Input that cannot be read is reported as a disagreement, and the other packs are still checked.
    """
    paths = {path.stem: path for path in folder.glob("*.[tT][xX][tT]")}
    events_path, register_path = folder / "events.jsonl", folder / "register.csv"
    from_events = events_path.exists()
    key = read_key(folder / "key.jsonl")
    events: Sidecar[list[Event]] = read_events(events_path) if from_events else Sidecar({}, [])
    register: Sidecar[int] = read_register(register_path) if register_path.exists() else Sidecar({}, [])
    faults = {"key.jsonl": key.faults, events_path.name: events.faults, register_path.name: register.faults}
    found = [Disagreement(name, "pack", "", fault) for name in faults for fault in faults[name]]
    counts: Counter[Branch] = Counter()
    for name in sorted({*paths, *key.rows, *events.rows}):
        reached: set[Branch] = set()
        try:
            if name not in paths:
                raise ValueError(f"there is a row for {name}, but no {name}.txt")
            if name not in key.rows:
                raise ValueError("key.jsonl has no readable row for this pack")
            if from_events and name not in events.rows:
                raise ValueError("events.jsonl has no readable row for this pack")
            pack, row = read_pack(paths[name]), key.rows[name]
            if from_events:
                pack = revalue(pack, events.rows[name], reached)
                readings = derive_readings(pack, events.rows[name], reached)
            else:
                readings = _possible(pack, row.readings)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            found.append(Disagreement(name, "pack", "", str(cause)))
            continue
        outcome = derive_outcome(pack, readings, register.rows.get(pack.application), reached)
        found += _differences(name, row, KeyRow(readings, outcome))
        counts.update(reached)
    return Verification(len(paths), from_events, tuple(found), {each.value: counts[each] for each in Branch})


def _possible(pack: Pack, given: Readings) -> Readings:
    """The key's own readings, less what no note could justify, so that the comparison shows it."""
    chosen = [row for row in pack.measurements if row.id in given.progress_rows]
    one_per_item = {row.item: row.id for row in sorted(chosen, key=lambda row: row.day)}
    return Readings(
        given.sov_rows & {row.id for row in pack.schedule},
        frozenset(one_per_item.values()),
        given.stored_tickets & {ticket.id for ticket in pack.tickets},
    )


def _ids(ids: frozenset[str]) -> str:
    return _listed(tuple(sorted(ids)))


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(names) or "(none)"


def _money(cents: int) -> str:
    return f"{'-' if cents < 0 else ''}{abs(cents) // 100}.{abs(cents) % 100:02}"


def _differences(name: str, key: KeyRow, derived: KeyRow) -> Iterator[Disagreement]:
    fields: tuple[tuple[str, object, object, Callable[[Any], str]], ...] = (
        ("sov_rows", key.readings, derived.readings, _ids),
        ("progress_rows", key.readings, derived.readings, _ids),
        ("stored_tickets", key.readings, derived.readings, _ids),
        ("supportable_to_date", key.outcome, derived.outcome, _money),
        ("exceptions", key.outcome, derived.outcome, _listed),
        ("verdict", key.outcome, derived.outcome, str),
    )
    for field, theirs, ours, show in fields:
        if getattr(theirs, field) != getattr(ours, field):
            yield Disagreement(name, field, show(getattr(theirs, field)), show(getattr(ours, field)))
