"""Choosing note wordings and filling them in."""

from collections import defaultdict
from datetime import date
from importlib.resources import files

import msgspec

from kit.payapp.corpus.dice import Dice
from kit.payapp.corpus.draft import Effect, Note, Style, Subject, Wording

# Written out because the standard library's month names follow the locale.
_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_ISO = "{y}-{m:02}-{d:02}"
_YEARLESS = ("{d} {month:.3}", "{month:.3} {d}", "{m}/{d}")
_WITH_YEAR = ("{month} {d}, {y}", "{d} {month} {y}", "{m}/{d}/{yy:02}", "{d}-{month:.3}-{yy:02}")
SPELLINGS = (_ISO, *_YEARLESS, *_WITH_YEAR)


class Phrasebook:
    """One set's wordings, dealt so that none comes twice while another of its kind is unused."""

    def __init__(self, set_name: str, dice: Dice) -> None:
        source = files(__package__) / "wordings" / f"{set_name}.jsonl"
        wordings = msgspec.json.Decoder(Wording).decode_lines(source.read_bytes())
        self._kinds: dict[tuple[Subject, Effect, bool], list[Wording]] = defaultdict(list)
        for number, wording in enumerate(wordings, start=1):
            numbered = msgspec.structs.replace(wording, id=f"{set_name}-{number:03}")
            self._kinds[_kind(wording)].append(numbered)
        self._dice = dice
        self._decks = {kind: dice.deck(options) for kind, options in self._kinds.items()}
        self._spellings = dice.deck((_ISO,) * 7 + _YEARLESS + _WITH_YEAR)

    def deal(self, subject: Subject, effect: Effect, order: bool) -> Wording:
        return next(self._decks[subject, effect, order])

    def paraphrase(self, wording: Wording) -> Wording:
        """Another wording of the same kind, which names a second record only if the first does."""
        options = [
            other
            for other in self._kinds[_kind(wording)]
            if other is not wording and (names_other(wording) or not names_other(other))
        ]
        return self._dice.pick(options)

    def spelling(self, yearless: bool) -> str:
        return self._dice.pick(_YEARLESS) if yearless else next(self._spellings)


def _kind(wording: Wording) -> tuple[Subject, Effect, bool]:
    return wording.subject, wording.effect, wording.style is Style.ORDER


def names_other(wording: Wording) -> bool:
    return "{other}" in wording.text


def spell(day: date, spelling: str) -> str:
    return spelling.format(y=day.year, yy=day.year % 100, m=day.month, month=_MONTHS[day.month - 1], d=day.day)


def fill(note: Note, wording: Wording) -> str:
    days = {"date": note.day, "earlier": note.earlier, "later": note.later}
    records = {"id": note.record, "other": note.other}
    return wording.text.format(
        foreign=note.foreign,
        **{name: spell(day, note.spelling) for name, day in days.items()},
        **{name: record.id for name, record in records.items() if record},
    )
