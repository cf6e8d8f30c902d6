"""A pack while it is being invented. Money is in cents and a percent in hundredths.

These records are mutable because scenes shape them step by step; none leaves this package.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum

from msgspec import Struct

WHOLE = 10_000
"""One hundred percent."""


class Subject(StrEnum):
    CO_PENDING = "co_pending"
    CO_EXECUTED = "co_executed"
    PROGRESS = "progress"
    TICKET = "ticket"
    NONE = "none"


class Effect(StrEnum):
    EXECUTED = "executed"
    RESCINDED = "rescinded"
    VOIDED = "voided"
    RETURNED = "returned"
    INSTALLED = "installed"
    NONE = "none"


class Style(StrEnum):
    PLAIN = "plain"
    FIELD = "field"
    HARD = "hard"
    ORDER = "order"


class Step(StrEnum):
    CENT = "cent"
    DAY = "day"


class Wording(Struct, frozen=True):
    text: str
    subject: Subject
    effect: Effect
    style: Style
    id: str = ""


@dataclass(eq=False, kw_only=True)
class Record:
    day: date
    id: str = ""


@dataclass(eq=False)
class Order(Record):
    executed: bool


@dataclass(eq=False)
class Measurement(Record):
    percent: int
    basis: str


@dataclass(eq=False)
class Ticket(Record):
    cents: int
    on_site: bool = True


@dataclass(eq=False)
class Change:
    """One row of a change order."""

    order: Order
    cents: int
    description: str
    row: int = 0


@dataclass
class Slips:
    """How far each printed figure is from the right one. What follows from a figure follows its slip."""

    line_total: int = 0
    balance: int = 0
    percent: int = 0
    from_previous: int = 0
    sum_to_date: int = 0
    net_change: int = 0
    total: int = 0
    previous: int = 0
    above_register: int = 0
    due: int = 0


@dataclass(eq=False)
class Line:
    """One item: its records, and what the subcontractor bills for it."""

    base: int
    scheduled: int
    previous_work: int
    previous_stored: int
    measurements: list[Measurement]
    work: int = 0
    stored: int = 0
    on_certificate: bool = True
    changes: list[Change] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)
    slips: Slips = field(default_factory=Slips)
    item: int = 0
    description: str = ""
    material: str = ""


@dataclass(eq=False)
class Note:
    wording: Wording
    paraphrase: Wording
    record: Record | None
    other: Record | None
    day: date
    earlier: date
    later: date
    spelling: str
    foreign: str


@dataclass
class Boundary:
    """A figure or a date that sits exactly on a limit, so that one step more crosses it."""

    name: str
    step: Step
    holder: Line | Slips | Record | Note
    attribute: str

    def cross(self) -> None:
        step = 1 if self.step is Step.CENT else timedelta(days=1)
        setattr(self.holder, self.attribute, getattr(self.holder, self.attribute) + step)


class Header(Struct, frozen=True):
    firm: str
    trade: str
    project: str
    signed: date
    application_number: int
    period_start: date
    previously_certified_on: date
    applied: date
    compiled: date
    article: int


@dataclass(eq=False)
class Pack:
    header: Header
    as_at: date
    yard_accepted: bool
    brackets: bool
    """Whether a negative amount is printed (1,200.00) or -1,200.00."""
    lines: list[Line] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    slips: Slips = field(default_factory=Slips)
    boundaries: list[Boundary] = field(default_factory=list)
    number: int = 0

    @property
    def stem(self) -> str:
        return f"SPA-{self.number}"

    @property
    def subcontract(self) -> int:
        return self.number + 4000

    @property
    def application(self) -> str:
        return f"PA-{self.subcontract}-{self.header.application_number:02}"

    def row_id(self, row: int) -> str:
        return f"SV-{self.subcontract}-{row:02}"
