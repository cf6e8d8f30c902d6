"""Staging a hard wording: the records that it speaks of, others to mistake them for, and its days."""

from datetime import date, timedelta
from importlib.resources import files
from itertools import combinations

import msgspec

from kit.payapp.corpus import naming
from kit.payapp.corpus.builder import Builder
from kit.payapp.corpus.draft import Effect, HardWording, Kind, Order, Record, Role, Story, Subject, Ticket

DAYS_TO_COMPILE = 14
"""From AS AT to the day on which a hard pack is compiled, which leaves room for notes written after AS AT."""
_OLDEST = 12
_SUBJECTS = {
    Role.PENDING: Subject.CO_PENDING,
    Role.EXECUTED: Subject.CO_EXECUTED,
    Role.MEASUREMENT: Subject.PROGRESS,
    Role.REMEASURE: Subject.PROGRESS,
    Role.TICKET: Subject.TICKET,
    Role.FIRST_LOAD: Subject.TICKET,
    Role.SECOND_LOAD: Subject.TICKET,
}


def hard_wordings() -> list[HardWording]:
    source = files(__package__) / "wordings" / "hard.jsonl"
    wordings = msgspec.json.Decoder(HardWording).decode_lines(source.read_bytes())
    return [msgspec.structs.replace(each, id=f"hard-{number:03}") for number, each in enumerate(wordings, start=1)]


def subject_of(wording: HardWording, part: str) -> Subject:
    return _SUBJECTS[wording.cast[part.removesuffix(".twin")]]


def stage(b: Builder, wording: HardWording, spelling: str) -> bool:
    """Add the wording's story to the pack. False if no working days fit it around this pack's AS AT."""
    options = _possible_days(wording, b.pack.as_at)
    if not options:
        return False
    revalued = any(effect is Effect.REVALUED for _, effect, _ in wording.events)
    cast: dict[str, Record] = {}
    rest = 0
    for part, role in wording.cast.items():
        cast[part], twin = _cast(b, role, billed=revalued or b.dice.chance(70 if wording.events else 40))
        if twin:
            cast[f"{part}.twin"] = twin
        if part == "a" and isinstance(record := cast[part], Order | Ticket):
            cents = record.cents if isinstance(record, Ticket) else b.pack.lines[-1].changes[0].cents
            rest = b.share(cents, 30, 80)
    if wording.events and len(cast) == 1:
        # With one record of its sort in the pack, a reader would not have to work out which is meant.
        b.sound_record(subject_of(wording, "a"))
    foreign = f"SC-{b.dice.between(7200, 8999)}"
    b.pack.stories.append(Story(wording, cast, b.dice.pick(options), rest, spelling, foreign))
    return True


def _cast(b: Builder, role: Role, billed: bool) -> tuple[Record, Record | None]:
    """A record on an item of its own, and the item's other record of that sort if it has two."""
    if role in (Role.EXECUTED, Role.MEASUREMENT, Role.TICKET):
        return b.sound_record(_SUBJECTS[role]), None
    line = b.line()
    if role is Role.PENDING:
        order = b.order(executed=False)
        b.change(line, order, billed=billed)
        return order, None
    if role is Role.REMEASURE:
        second = b.remeasure(line, b.ago(13, 17))
        b.bill(line)
        return second, line.measurements[0]
    first, last = b.ticket(line), b.ticket(line)
    first.day, last.day = b.ago(20, 26), b.ago(13, 18)
    return (first, last) if role is Role.FIRST_LOAD else (last, first)


def _possible_days(wording: HardWording, as_at: date) -> list[dict[str, date]]:
    """Every way to date the story. Days are counted from AS AT here, so that a positive one is too late."""
    printed = {("d1", 0), *filter(None, map(naming.day_field, naming.fields("".join(wording.texts))))}
    names = sorted({name for name, _ in printed})
    weekday = 0 if wording.week else wording.weekday
    found = []
    for days in combinations(range(-_OLDEST, 8), len(names)):
        each = [days[names.index(name)] + offset for name, offset in printed]
        last = days[-1] + (6 if wording.week else 0)
        in_place = days[-1] > 0 >= max(days[:-1], default=0) if wording.late else last <= 0
        if wording.late:
            # Where the note also prints an earlier day, taking that one should give the wrong answer.
            bites = min(each) <= 0 or min(each) == days[-1]
        else:
            # A relative date matters only if the note's own date is on the other side of AS AT.
            bites = wording.style is not Kind.RELATIVE or not wording.events or max(each) == days[-1] or max(each) > 0
        if (
            in_place
            and bites
            and min(each) >= -_OLDEST
            and all((as_at.weekday() + day) % 7 < 5 for day in each)
            and weekday in (None, (as_at.weekday() + days[0]) % 7)
        ):
            found.append({name: as_at + timedelta(days=day) for name, day in zip(names, days, strict=True)})
    return found
