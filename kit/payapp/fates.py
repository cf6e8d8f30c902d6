"""What became of each note, whichever arm answered."""

from collections import defaultdict
from datetime import date
from enum import StrEnum
from typing import Any

from msgspec import Struct

from kit.payapp.notes.apply import questions
from kit.payapp.pack import Case, Pack
from kit.payapp.procedure import apply_procedure, six_fields
from kit.payapp.sheet import READINGS
from kit.payapp.tallies import event_summary


class Fate(StrEnum):
    APPLIED = "applied"
    NO_CHANGE = "no-change"
    REFERRED = "referred"
    UNREAD = "unread"


class NoteFate(Struct, frozen=True):
    number: int
    note: str
    fate: Fate
    file: str | None
    dated: date | None
    says: tuple[str, ...]  # The events read in it, and the questions that it raises.


def fates(pack: Pack, answer: Any, result: dict[str, Any]) -> list[NoteFate]:
    """`answer` is the arm's own, and `result` the station's. A note is unread unless the answer shows otherwise."""
    given = answer if isinstance(answer, dict) and "flags" in result else {}
    read = _read(pack, given)
    applied = {str(event["note"]) for event in result["events"] if event["applied"]}
    if read and "events" not in given:
        applied, explained = _behind_changes(pack, result)
        read = read if explained else set()
    referred = {str(entry["note"]) for entry in result["referred"]}
    judged = {str(event["note"]) for event in result["events"]}

    def fate(number: int, note: str) -> Fate:
        if note in referred:
            return Fate.REFERRED
        if note in applied:
            return Fate.APPLIED
        return Fate.NO_CHANGE if number in read or note in judged else Fate.UNREAD

    says: defaultdict[str, list[str]] = defaultdict(list)
    for event in result["events"]:
        says[str(event["note"])].append(f"{event_summary(event)}.")
    for entry in result["referred"]:
        says[str(entry["note"])].append(str(entry["question"]))
    files = dict(enumerate(pack.note_files, 1))
    return [
        NoteFate(number, note, fate(number, note), files.get(number), pack.note_date(number), tuple(says[note]))
        for number, note in enumerate(pack.notes, 1)
    ]


def _read(pack: Pack, answer: dict[str, Any]) -> set[int]:
    """The notes that the arm judged. An answer that does not list them shows its kind of arm by its other keys."""
    if isinstance(answer.get("read"), list):
        return {number for number in answer["read"] if isinstance(number, int)}
    if "events" in answer:  # It was asked about the notes that name a record.
        return {question.note for question in questions(pack)}
    # A floor that reads nothing refers; a model that is given the whole pack gives the six fields alone.
    return set(range(1, len(pack.notes) + 1)) if answer and "referred" not in answer else set()


def _behind_changes(pack: Pack, result: dict[str, Any]) -> tuple[set[str], bool]:
    """For an arm that reports no events: the notes that name a record on which it departs from the columns.

    Also whether they explain every departure. If not, nothing shows what it made of the other notes.
    """
    columns = six_fields(apply_procedure(Case(pack)))
    changed = {record for name in READINGS for record in set(columns[name]) ^ set(result[name])}
    # A measurement that takes a voided one's place needs no note of its own.
    subjects = {row.id: row.order or row.id for row in pack.schedule} | {row.id: row.item for row in pack.progress}
    moved = {subjects.get(record, record) for record in changed}
    orders = {row.order for row in pack.schedule if row.id in changed}
    naming = [question for question in questions(pack) if question.record in changed | orders]
    named = {subjects.get(question.record, question.record) for question in naming}
    return {question.text for question in naming}, moved <= named
