"""The files that stand beside a set's packs: the key, the events and the register."""

import json
from collections.abc import Iterable

from msgspec.structs import asdict

from kit.payapp.corpus import key, sheet
from kit.payapp.corpus.assembly import PackSet, Pair
from kit.payapp.corpus.draft import Effect, Pack
from kit.payapp.corpus.notes import fill
from kit.payapp.corpus.sentence_scenes import CASES

_COLUMN_CASES = {
    key.Flag.ARITHMETIC: "arithmetic",
    key.Flag.SCHEDULE: "scheduled value",
    key.Flag.PROGRESS: "progress",
    key.Flag.STORED: "stored material",
    key.NO_EXCEPTION: "clean",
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
    event = next((note for note in pack.notes if note.wording.effect is not Effect.NONE), None)
    if event is None:
        decided_by, case = "columns", _COLUMN_CASES[answer.verdict]
    elif event.day > pack.as_at:
        decided_by, case = "trap", "date trap"
    else:
        decided_by, case = "sentence", CASES[event.wording.effect]
    return {"file": pack.stem, "decided_by": decided_by, "case": case, **asdict(answer)}


def _events_row(pack: Pack, pairs: list[Pair]) -> dict[str, object]:
    return {
        "file": pack.stem,
        "events": [
            {"record": note.record.id, "effect": note.wording.effect, "day": str(note.day), "note": position}
            for position, note in enumerate(pack.notes, start=1)
            if note.record and note.wording.effect is not Effect.NONE
        ],
        "notes": [
            {
                "wording": note.wording.id,
                "subject": note.wording.subject,
                "effect": note.wording.effect,
                "style": note.wording.style,
                "record": note.record.id if note.record else None,
                "paraphrase": fill(note, note.paraphrase),
            }
            for note in pack.notes
        ],
        "pairs": [
            {"boundary": pair.boundary.name, "kind": pair.boundary.step, "side": side, "other": other.stem}
            for pair in pairs
            for side, this, other in (("at", pair.at, pair.over), ("over", pair.over, pair.at))
            if this is pack
        ],
    }
