"""The ways in which a hard wording may name a record or a day, and filling one in."""

from collections.abc import Iterator
from datetime import date, timedelta
from string import Formatter

from kit.payapp.corpus import catalogue, sheet
from kit.payapp.corpus.draft import Line, Measurement, Order, Pack, Record, Story, Ticket
from kit.payapp.corpus.notes import spell

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_MAY_BE_SHARED = ("amount", "k", "pct", "day", "tail3")
"""Ways of naming that fit two records unless the pack is checked. The others differ by construction."""


def fields(text: str) -> list[str]:
    return [field for _, field, _, _ in Formatter().parse(text) if field]


def day_field(field: str) -> tuple[str, int] | None:
    """`d1+3` is three days after the story's day `d1`."""
    return (field[:2], int(field[2:] or 0)) if field[:2] in ("d1", "d2") else None


def _records(line: Line) -> list[Record]:
    return [*(change.order for change in line.changes), *line.measurements, *line.tickets]


def _dollars(cents: int) -> str:
    return "$" + sheet.decimal(cents, ",").removesuffix(".00")


def _names(record: Record, line: Line, story: Story) -> dict[str, str]:
    digits = record.id[3:]
    names = {
        "": record.id,
        "n": digits.lstrip("0"),
        "nn": digits,
        "tail": digits[-4:],
        "tail3": digits[-3:],
        "day": spell(record.day, story.spelling),
        "item": line.description.lower(),
        "Item": line.description,
    }
    if isinstance(record, Measurement):
        return names | {"pct": sheet.decimal(record.percent).rstrip("0").removesuffix(".") + "%"}
    if isinstance(record, Order):
        change = next(change for change in line.changes if change.order is record)
        cents = change.cents
        names |= {"word": _NUMBERS[int(digits) - 1], "scope": catalogue.NAMED_SCOPE.get(change.description, "")}
    else:
        assert isinstance(record, Ticket)
        cents = record.cents
        names |= {"material": line.material, "Material": line.material[0].upper() + line.material[1:]}
    return names | {
        "amount": _dollars(cents),
        "k": f"${sheet.decimal((cents + 5000) // 10_000 * 10)[:-1]}k",
        "part": _dollars(cents - story.rest),
        "rest": _dollars(story.rest),
    }


def _named(field: str, story: Story) -> tuple[Record, str]:
    role, _, way = (field, "", "") if field in story.cast else field.rpartition(".")
    return story.cast[role], way


def _each_record(pack: Pack) -> Iterator[tuple[Record, Line]]:
    return ((record, line) for line in pack.lines for record in _records(line))


def fill(text: str, story: Story, pack: Pack) -> str:
    lines = dict(_each_record(pack))

    def value(field: str, form: str | None) -> str:
        if field == "foreign":
            return story.foreign
        if counted := day_field(field):
            day: date = story.days[counted[0]] + timedelta(days=counted[1])
            return _WEEKDAYS[day.weekday()] if form == "weekday" else spell(day, story.spelling)
        record, way = _named(field, story)
        return _names(record, lines[record], story)[way]

    parts = Formatter().parse(text)
    return "".join(literal + (value(field, form) if field else "") for literal, field, form, _ in parts)


def names_one_record_each(story: Story, pack: Pack) -> bool:
    """Whether every amount, percent, day or last digits that the story names a record by fits no other of its sort."""
    names = {record: _names(record, line, story) for record, line in _each_record(pack)}
    for field in fields("".join(story.wording.texts)):
        if field.split(".")[0] in story.cast:
            record, way = _named(field, story)
            alike = [other for other in names if type(other) is type(record) and other is not record]
            if way in _MAY_BE_SHARED and any(names[other][way] == names[record][way] for other in alike):
                return False
    return True
