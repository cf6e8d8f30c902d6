"""A pay application pack, as printed. Amounts are cents; percents are hundredths."""

from datetime import date

from msgspec import Struct

from kit.payapp.notes.events import Effect

SITE = "SITE LAYDOWN"
YARD = "OFF-SITE YARD"
CLAUSES = {"ON SITE ONLY": (SITE,), "ON SITE OR OFF-SITE YARD": (SITE, YARD)}
"""The places that each stored-materials clause accepts."""


class ScheduleRow(Struct, frozen=True):
    id: str
    item: str
    description: str
    value: int
    order: str | None  # The change order; None on a base schedule row.
    pending: bool
    dated: date


class Measurement(Struct, frozen=True):
    id: str
    item: str
    measured: date
    percent: int


class Ticket(Struct, frozen=True):
    id: str
    item: str
    received: date
    location: str
    value: int


class Line(Struct, frozen=True):
    """A line of the continuation sheet."""

    item: str
    scheduled: int
    previous: int
    period: int
    stored: int
    total: int
    percent: int
    balance: int

    @property
    def work(self) -> int:
        return self.previous + self.period


class Summary(Struct, frozen=True):
    original: int
    net_change: int
    sum_to_date: int
    total: int
    previous: int
    due: int


class Pack(Struct, frozen=True, kw_only=True):
    file: str
    application: str
    subcontract: str
    subcontractor: str
    currency: str
    as_at: date
    clause: str
    schedule: tuple[ScheduleRow, ...]
    previous_work: dict[str, int]  # By item, from the previous certificate.
    previous_total: int
    progress: tuple[Measurement, ...]
    tickets: tuple[Ticket, ...]
    lines: tuple[Line, ...]
    summary: Summary
    desk_status: str
    notes: tuple[str, ...]


class Happened(Struct, frozen=True):
    """An event, as the procedure takes it."""

    record: str
    effect: Effect
    day: date


class NoteLabel(Struct, frozen=True):
    wording: str
    effect: Effect
    style: str = ""
    record: str | None = None
    paraphrase: str | None = None


class Pair(Struct, frozen=True):
    boundary: str
    kind: str
    side: str
    other: str


class Script(Struct, frozen=True):
    """What the generator put in a pack: a line of `events.jsonl`. No arm reads it."""

    file: str
    events: tuple[Happened, ...] = ()
    notes: tuple[NoteLabel, ...] = ()
    pairs: tuple[Pair, ...] = ()


class Case(Struct, frozen=True):
    """An item's context: the pack, and the register's previous total if there is one."""

    pack: Pack
    registered: int | None = None
    script: Script | None = None
