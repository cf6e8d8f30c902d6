"""The files that stand beside a set's packs: the key, the events and the register."""

import json
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from kit.payapp.corpus import key, sheet
from kit.payapp.corpus.assembly import PackSet, Pair
from kit.payapp.corpus.draft import Effect, Event, Kind, Pack, Subject
from kit.payapp.corpus.notes import fill
from kit.payapp.corpus.sentence_scenes import CASES
from kit.payapp.corpus.stories import subject_of

_COLUMN_CASES = {
    key.Flag.ARITHMETIC: "arithmetic",
    key.Flag.SCHEDULE: "scheduled value",
    key.Flag.PROGRESS: "progress",
    key.Flag.STORED: "stored material",
    key.NO_EXCEPTION: "clean",
}
_KINDS = {
    Kind.DESCRIBED: "record named by what it is",
    Kind.TYPED: "id as typed",
    Kind.FORMAL: "formal prose",
    Kind.RELATIVE: "relative date",
    Kind.EMAIL: "email",
    Kind.SEVERAL: "several events",
    Kind.LONG: "long note",
    Kind.GONE: "load gone another way",
    Kind.AMOUNT: "part of a load, or a revised amount",
}
_PLAINLY = {
    Effect.EXECUTED: "was executed",
    Effect.RESCINDED: "was rescinded",
    Effect.VOIDED: "was voided",
    Effect.RETURNED: "was taken off the project in full",
    Effect.INSTALLED: "was installed in full",
    Effect.RESTORED: "was reinstated",
    Effect.REVALUED: "was reduced to ${value}",
}


def sidecars(pack_set: PackSet) -> dict[str, str]:
    """File name to content."""
    packs = pack_set.packs
    register = (f"{pack.application},{sheet.decimal(sheet.register_total(pack))}\n" for pack in packs)
    return {
        "key.jsonl": _json_lines(_key_row(pack) for pack in packs),
        "events.jsonl": _json_lines(_events_row(pack, pack_set.pairs) for pack in packs),
        "register.csv": "application,previously_certified\n" + "".join(register),
    }


def _json_lines(rows: Iterable[dict[str, object]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _key_row(pack: Pack) -> dict[str, object]:
    answer = key.answer(pack)
    events = pack.events
    kind = next((_KINDS[story.wording.style] for story in pack.stories if story.wording.events), None)
    if not events:
        decided_by, case = "columns", _COLUMN_CASES[answer.verdict]
    elif all(event.day > pack.as_at for event in events):
        decided_by, case = "trap", kind or "date trap"
    else:
        decided_by, case = "sentence", kind or CASES[events[0].effect]
    return {"file": pack.stem, "decided_by": decided_by, "case": case, **asdict(answer)}


def _events_row(pack: Pack, pairs: list[Pair]) -> dict[str, object]:
    return {
        "file": pack.stem,
        "events": [
            {"record": event.record.id, "effect": event.effect, "day": str(event.day), "note": event.note}
            | ({} if event.value is None else {"value": sheet.decimal(event.value)})
            for event in pack.events
        ],
        "notes": list(_labels(pack)),
        "pairs": [
            {"boundary": pair.boundary.name, "kind": pair.boundary.step, "side": side, "other": other.stem}
            for pair in pairs
            for side, this, other in (("at", pair.at, pair.over), ("over", pair.over, pair.at))
            if this is pack
        ],
    }


def _labels(pack: Pack) -> Iterator[dict[str, object]]:
    for note in pack.notes:
        yield {
            "wording": note.wording.id,
            "subject": note.wording.subject,
            "effect": note.wording.effect,
            "style": note.wording.style,
            "record": note.record.id if note.record else None,
            "paraphrase": fill(note, note.paraphrase),
        }
    told = [(story, index) for story in pack.stories for index in range(len(story.wording.texts))]
    for position, (story, index) in enumerate(told, start=len(pack.notes) + 1):
        wording = story.wording
        part, effect, _ = wording.events[index] if wording.events else ("a", Effect.NONE, "")
        plainly = [_plainly(event) for event in pack.events if event.note == position]
        plainly = plainly or [f"{record.id} stands as logged." for record in story.cast.values()]
        yield {
            "wording": wording.id,
            "subject": subject_of(wording, part) if story.cast else Subject.NONE,
            "effect": effect,
            "style": wording.style,
            "record": story.cast[part].id if story.cast else None,
            "paraphrase": " ".join(plainly) or None,
        }


def _plainly(event: Event) -> str:
    happened = _PLAINLY[event.effect].format(value=sheet.decimal(event.value or 0, ","))
    return f"{event.record.id} {happened} on {event.day}."
