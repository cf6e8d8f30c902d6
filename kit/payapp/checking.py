"""One application's pre-check: an arm's answer, put through the station, with every note and rule accounted for."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from pathlib import PurePath
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kit import display
from kit.payapp.fates import Fate, NoteFate, fates
from kit.payapp.gaps import Gap, gaps
from kit.payapp.items import pack_item
from kit.payapp.money import plain
from kit.payapp.pack import Case, Record
from kit.payapp.retainage import Payment, payment
from kit.payapp.sheet import FIELDS, READINGS
from kit.payapp.sources import application_item
from kit.payapp.station import station
from kit.payapp.terms import NO_TERMS, Terms
from kit.plugins.task import Reader
from kit.store.items import Item
from kit.store.runs import REASON_MEANINGS, Answer, Call, Reason

DEFAULT_ARM = "modal"

_READING_WORDS = ("schedule rows", "measurements", "tickets")
_READ_FROM = {"progress_rows": Record.PROGRESS, "stored_tickets": Record.DELIVERIES}


class Status(StrEnum):
    """The headline, from worst to best."""

    EXCEPTIONS = "exceptions"
    NEEDS_REVIEW = "needs-review"
    PARTLY_CHECKED = "partly-checked"
    CLEAR = "clear"


class Check(Struct, frozen=True, dict=True):
    file: str
    case: Case
    answer: Answer  # The arm's own.
    result: dict[str, Any]  # After the station.
    calls: tuple[Call, ...] = ()

    @property
    def recomputed(self) -> bool:
        return "flags" in self.result

    @property
    def unanswered(self) -> str | None:
        """Why nothing was computed."""
        if reason := self.answer.reason:
            return (self.answer.detail or REASON_MEANINGS[reason]).rstrip(".")
        if self.recomputed:
            return None
        absent = [words for name, words in zip(READINGS, _READING_WORDS, strict=True) if name not in self.result]
        if absent:
            return f"the arm did not say which {display.listed(absent)} count, so nothing could be computed"
        return "the arm gave two measurements for one item, so nothing could be computed"

    @cached_property
    def notes(self) -> list[NoteFate]:
        return fates(self.case.pack, self.answer.value, self.result)

    @property
    def unread(self) -> list[NoteFate]:
        return [note for note in self.notes if note.fate is Fate.UNREAD]

    @property
    def other_referrals(self) -> list[dict[str, Any]]:
        """Those that no note of the pack raised, and so no note's fate shows."""
        return [entry for entry in self.result["referred"] if entry["note"] not in self.case.pack.notes]

    @cached_property
    def gaps(self) -> list[Gap]:
        return gaps(self.case, self.recomputed)

    @cached_property
    def payment(self) -> Payment:
        return payment(self.case)

    @property
    def not_evaluated(self) -> list[str]:
        return sorted({rule for gap in self.gaps for rule in gap.rules}, key=lambda rule: (rule[0] != "R", rule))

    @property
    def status(self) -> Status:
        if self.result.get("exceptions"):
            return Status.EXCEPTIONS
        if self.result["referred"] or self.unread:
            return Status.NEEDS_REVIEW
        return Status.PARTLY_CHECKED if self.gaps else Status.CLEAR

    @property
    def why(self) -> str:
        """What the status rests on, in a sentence."""
        counts = (
            (len(self.result.get("flags", ())), "figure", "flagged"),
            (len(self.result["referred"]), "question", "for a person"),
            (len(self.unread), "note", "unread"),
            (len(self.not_evaluated), "rule", "not evaluated"),
        )
        parts = [f"{display.count(count, unit)} {state}" for count, unit, state in counts if count]
        return f"{display.listed(parts)}." if parts else "Every rule was evaluated and holds, and no note is left open."

    @property
    def assumptions(self) -> list[str]:
        pack = self.case.pack
        if self.case.registered is not None or pack.from_sheets:
            return list(pack.assumed)
        return [
            f"No register entry was given for {pack.application}, so the pack's own previous total "
            "stands in. Agreement with the register is NOT_EVALUATED; supply it with --register.",
            *pack.assumed,
        ]

    def place_of(self, flag: dict[str, Any]) -> str:
        """A flag's cell, with its sheet, and with its file where the application has several."""
        if "cell" not in flag:
            return ""
        file = None if flag["file"] == PurePath(self.file).name else flag["file"]
        return " ".join(filter(None, (file, f"{flag['sheet']}!{flag['cell']}" if flag["sheet"] else flag["cell"])))

    def as_json(self) -> dict[str, Any]:
        """A line of `kit check --json`. A field that was not given is null, never empty."""
        pack, flags = self.case.pack, self.result.get("flags")
        fields = {name: None if _READ_FROM.get(name) in pack.lacks else self.result.get(name) for name in FIELDS}
        fields["verdict"] = fields["verdict"] or self.result.get("unchecked_verdict")
        retainage, due = self.payment.retainage, self.payment.due
        return {
            "file": self.file,
            "status": self.status.value,
            **fields,
            "retainage": None if retainage is None else plain(retainage),
            "payment_due": None if due is None else plain(due),
            "notes": msgspec.to_builtins(self.notes),
            "not_evaluated": self.not_evaluated,
            "gaps": msgspec.to_builtins(self.gaps),
            "referred": self.result["referred"],
            "flags": flags and [{"cell": None, "sheet": None, "file": None} | flag for flag in flags],
            "events": self.result["events"],
            "dropped": self.result["dropped"],
            "recomputed": self.recomputed,
            "assumptions": self.assumptions,
            "missing": self.answer.reason,
        }


def check_item(item: Item, file: str, reader: Reader) -> Check:
    calls: list[Call] = []
    answer = reader.answer(item, calls.append)
    return check_answer(file, item.context, answer, tuple(calls))


def check_answer(file: str, case: Case, answer: Answer, calls: tuple[Call, ...] = ()) -> Check:
    """An answer that leaves out the whole base schedule is not about this pack, and counts as none."""
    named = answer.value.get("sov_rows") if isinstance(answer.value, dict) else None
    base = [row.id for row in case.pack.schedule if row.order is None]
    if isinstance(named, list) and base and not any(row in named for row in base):
        detail = "the reply names no base schedule row of this pack, as when it copies the prompt's example"
        answer = replace(answer, value=None, reason=Reason.UNPARSEABLE, detail=detail)
    return Check(file, case, answer, station(case, answer.value), calls)


def check_files(
    name: str,
    files: Mapping[str, bytes],
    reader: Reader,
    register: Mapping[str, int] | None = None,
    terms: Terms = NO_TERMS,
) -> Check:
    """Pre-checks one application from its files' names and bytes. Raises InputError if it is refused.

    Pasted text, whether a pack or a sheet's cells, is one file with any name. `name` is what to call them all.
    """
    return check_item(application_item(name, files, register, terms), name, reader)


def check_pack(text: str, file: str, reader: Reader, register: dict[str, int] | None = None) -> Check:
    """Pre-checks the pack printed in `text`. Raises InputError if it is refused."""
    return check_item(pack_item(text, file, register), file, reader)
