"""Reads a pack. It returns what is printed, and interprets no note."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from kit.payapp.blocks import HEADER, NOTES, Block, join_notes
from kit.payapp.certificate import certificate_doubts
from kit.payapp.money import parse_figure
from kit.payapp.pack import Pack, Rates, Summary
from kit.payapp.pack_tables import TableReader, lines_and_totals, single_spaced
from kit.payapp.summary_lines import rates_in, summary_field
from kit.payapp.terms import CLAUSES, NO_TERMS, Terms
from kit.store.files import read_limited_text

T = TypeVar("T")

MAX_PACK_BYTES = 5_000_000

_HEADER_LINE = re.compile(
    r"(FILE|SUBCONTRACTOR|SUBCONTRACT|PROJECT|APPLICATION DATE|APPLICATION|AS AT|PACK COMPILED|STORED MATERIALS"
    r"|CURRENCY|RETAINAGE|RETENTION):? (.+)",
    re.I,
)
_SUMMARY = {
    "original": "ORIGINAL SUBCONTRACT SUM",
    "net_change": "NET CHANGE BY CHANGE ORDERS",
    "sum_to_date": "SUBCONTRACT SUM TO DATE",
    "total": "TOTAL COMPLETED AND STORED TO DATE",
    "previous": "LESS PREVIOUS CERTIFICATES",
    "due": "CURRENT PAYMENT DUE",
}
_PRE_CHECK = ("MATH CHECK", "SCHEDULE CHECK", "PROGRESS CHECK", "STORED CHECK", "STATUS")
_CERTIFIED = "TOTAL PREVIOUSLY CERTIFIED"
_ABOUT_RETAINAGE = re.compile(r"(?:LESS |TOTAL )*RET(?:AINAGE|ENTION)\b", re.I)


def read_pack_text(path: Path) -> str:
    return read_limited_text(path, MAX_PACK_BYTES, "a pack")


def parse_pack(text: str, file: str = "pack", terms: Terms = NO_TERMS) -> Pack:
    """The pack printed in `text`. Raises InputError with `file`, the line and the cause."""
    return _Parser(text, file, terms).pack()


class _Parser(TableReader):
    def pack(self) -> Pack:
        try:
            return self._pack()
        except ValueError as error:
            self.refuse(str(error))

    def _pack(self) -> Pack:
        header = self.header()
        self.line, clause = header["STORED MATERIALS"]
        self.clause = clause.partition("(")[0].strip().upper()
        if self.clause not in CLAUSES:
            self.refuse(f"the stored-materials clause {self.clause[:40]!r} is not {' or '.join(map(repr, CLAUSES))}")
        self.line, as_at = header["AS AT"]
        day = self.day(as_at)
        said = {label: text for label, (_, text) in header.items()}
        schedule = self.table("schedule of values", self.schedule_row, may_be_empty=False)
        self.descriptions = {row.item: row.description for row in reversed(schedule)}
        previous_total, kept_back = self.certified_total()
        certified = self.table("previous certificate", self.certified_row)
        progress, tickets = self.table("progress report", self.measurement), self.table("delivery log", self.ticket)
        lines, totals = lines_and_totals(self.table("continuation sheet", self.sheet_line, may_be_empty=False))
        if not lines:
            self.refuse("the continuation sheet block is cut: it has no rows")
        compiled = None
        with suppress(ValueError):  # No rule needs it.
            compiled = self.day(said.get("PACK COMPILED", ""))
        pack = Pack(
            file=said["FILE"],
            application=said["APPLICATION"].split()[0].upper(),
            subcontract=said.get("SUBCONTRACT", "").partition(" ")[0].upper(),
            subcontractor=said.get("SUBCONTRACTOR", ""),
            project=said.get("PROJECT", ""),
            currency=said.get("CURRENCY", "").upper(),
            as_at=self.terms.as_at or day,
            compiled=compiled,
            clause=self.clause,
            schedule=schedule,
            previous_work={row.item: row.work for row in certified},
            previous_total=previous_total,
            progress=progress,
            tickets=tickets,
            lines=lines,
            totals=totals,
            summary=self.summary(rates_in(said.get("RETAINAGE") or said.get("RETENTION", ""))),
            desk_status=self.labelled(self.blocks["accounting pre-check"], _PRE_CHECK, str)[-1],
            notes=join_notes(self.blocks[NOTES]),
            terms=self.terms,
        )
        return replace(pack, doubts=(*self.doubts, *certificate_doubts(pack, certified, kept_back)))

    def certified_total(self) -> tuple[int, list[int]]:
        """Takes the block's last line off it, and any lines of retainage, whose amounts come second."""
        certificate = self.blocks["previous certificate"]
        total = Block(certificate.name, certificate.starts, certificate.lines[-1:])
        if not total.lines or not single_spaced(total.lines[0][1]).upper().startswith(_CERTIFIED):
            self.line = total.lines[0][0] if total.lines else total.starts
            self.refuse(f"the previous certificate block is cut: it does not end with {_CERTIFIED}")
        kept_back = []
        for _, line in certificate.lines[:-1]:
            with suppress(ValueError):  # It may give a rate alone.
                kept_back += [abs(parse_figure(line.split()[-1]))] if _ABOUT_RETAINAGE.match(line) else []
        certificate.lines = [each for each in certificate.lines[:-1] if not _ABOUT_RETAINAGE.match(each[1])]
        return self.labelled(total, (_CERTIFIED,), parse_figure)[0], kept_back

    def summary(self, rates: Rates) -> Summary:
        block = self.blocks["application summary"]
        amounts: dict[str, int] = {}
        self.line = block.starts
        for self.line, line in block.lines:
            label, _, value = single_spaced(line).rpartition(" ")
            field = summary_field(label)
            if field is None:
                self.refuse(f"this {block.name} line is cut or unknown: {line[:60]!r}")
            if field in amounts:
                self.refuse(f"the {block.name} gives {label.upper()} twice")
            amounts[field] = parse_figure(value)
            if field.endswith("retainage"):
                rates = rates_in(label, rates)
        for field, label in _SUMMARY.items():
            if field not in amounts:
                self.refuse(f"the {block.name} block is cut: it has no {label} line")
        return Summary(rates=rates, places={}, **amounts)

    def header(self) -> dict[str, tuple[int, str]]:
        fields: dict[str, tuple[int, str]] = {}
        lines = [(n, m) for n, line in self.blocks[HEADER].lines if (m := _HEADER_LINE.fullmatch(single_spaced(line)))]
        # Whatever stands above the FILE line is a title.
        start = max((at for at, (_, match) in enumerate(lines) if match[1].upper() == "FILE"), default=0)
        for self.line, match in lines[start:]:
            label = match[1].upper()
            if label in fields:
                self.refuse(f"the header gives {label} twice (first on line {fields[label][0]})")
            fields[label] = self.line, match[2]
        for label in ("FILE", "APPLICATION", "AS AT", "STORED MATERIALS"):
            if label not in fields:
                self.refuse(f"the header has no {label} line")
        return fields

    def labelled(self, block: Block, labels: tuple[str, ...], read: Callable[[str], T]) -> list[T]:
        values: dict[str, T] = {}
        self.line = block.starts
        for self.line, line in block.lines:
            label, _, value = single_spaced(line).upper().rpartition(" ")
            label = label.removesuffix(":")
            if label not in labels:
                self.refuse(f"this {block.name} line is cut or unknown: {line[:60]!r}")
            if label in values:
                self.refuse(f"the {block.name} gives {label} twice")
            values[label] = read(value)
        for label in labels:
            if label not in values:
                self.refuse(f"the {block.name} block is cut: it has no {label} line")
        return [values[label] for label in labels]
