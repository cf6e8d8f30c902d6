"""Reads one note: a question for each record that it is tied to, then a look at whatever is left."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from kit.payapp.local.marking import Sentence
from kit.payapp.local.passages import about, has_event_word, is_vague, loose_ends, question_on, strays, takes_back
from kit.payapp.local.valuing import valued
from kit.payapp.notes.events import EFFECTS, NOUNS, Effect, Question, Reading, Subject
from kit.payapp.notes.records import Link, LoggedRecord

_SUBJECT_OF = {EFFECTS[subject][0]: subject for subject in NOUNS}
_MOST_NAMES = 8  # Each costs a run of the model.
_CLEAR = 0.9  # Less sure than this that a passage reports nothing, the reader tries the loads by name.
_REPLY = 1_000  # Later than any message of one note.
_Means = Callable[[Link], bool]


@dataclass
class NoteReading:
    """`untied` is, for each event that fits no one record, what it may be about and what to ask."""

    sentences: Sequence[Sentence]
    readings: dict[str, Reading] = field(default_factory=dict)
    untied: dict[str, str] = field(default_factory=dict)
    takes_back: bool = False  # Something, without saying what.


@dataclass(frozen=True)
class NoteReader:
    answer: Callable[[Question], Reading]
    records: dict[str, LoggedRecord]
    as_at: date

    def read(self, sentences: Sequence[Sentence]) -> NoteReading:
        note = NoteReading(sentences)
        links = [link for sentence in sentences for link in sentence.links if link.records and not link.faint]
        single = {link.records[0] for link in links if len(link.records) == 1}
        shown: set[Sentence] = set()
        for fits in dict.fromkeys(_among(link, single) for link in links):

            def means(link: Link, fits: tuple[str, ...] = fits) -> bool:
                return not link.faint and _among(link, single) == fits

            passage = about(sentences, means)
            shown.update(passage)
            self._tie(note, fits, passage, means)
            if len(fits) == 1 and (far := strays(sentences, passage)):
                self._doubt_if_meant(note, self.records[fits[0]], [*passage, *far], means)
        used = {each.day for reading in note.readings.values() for each in (reading, reading.undoing) if each}
        note.takes_back |= not links and takes_back(sentences)
        nouns = {link.noun for link in links}
        for passage in loose_ends(sentences, shown, used - {None}):
            # Among sentences that were read for a record, another of its kind is most likely itself again.
            self._screen(note, passage, nouns if any(passage[-1].text in each.text for each in shown) else set())
        return note

    def ask(self, record: LoggedRecord, passage: Sequence[Sentence], means: _Means | None = None) -> Reading:
        """With no link that `means` the record, the model is told its name, and judges whether that is meant."""
        question = question_on(passage, record.id, record.subject, means or _no_link, self.as_at)
        reading = _dated(self.answer(question if means else replace(question, name=record.name)), passage, self.as_at)
        by_id = means and any(means(link) and not link.described for each in passage for link in each.links)
        if reading.effect is not Effect.NONE and record.rows > 1 and record.subject is Subject.TICKET and not by_id:
            doubt = f"{record.id} has several rows, and the note may be about only one."
            return replace(reading, effect=Effect.PARTIAL, undoing=None, doubt=doubt)
        own = _own_words(passage, means) if means else (sentence.text for sentence in passage)
        return valued(reading, " ".join(own), record, self.as_at)

    def read_on(self, record: str, note: NoteReading, reply: NoteReading) -> Reading:
        """Read a note again, with another as the reply to it."""

        def means(link: Link) -> bool:
            return link.records == (record,)

        passage = [*note.sentences, *(replace(each, message=_REPLY) for each in reply.sentences)]
        named = any(means(link) for each in passage for link in each.links)
        return self.ask(self.records[record], about(passage, means) if named else passage, means if named else None)

    def as_executed(self, record: str, note: NoteReading) -> Reading:
        """Read a note about a pending change order as if the log had it executed."""

        def means(link: Link) -> bool:
            return link.records == (record,)

        executed = replace(self.records[record], subject=Subject.CO_EXECUTED)
        return self.ask(executed, about(note.sentences, means), means)

    def _tie(self, note: NoteReading, fits: tuple[str, ...], passage: Sequence[Sentence], means: _Means) -> None:
        """Where the words fit several records, the event itself may leave only one."""
        records = [self.records[each] for each in fits]
        for subject in dict.fromkeys(record.subject for record in records):
            alike = [record for record in records if record.subject is subject]
            reading = self.ask(alike[0], passage, means)
            open_to = alike if reading.effect is Effect.EXECUTED else records
            existing = [record for record in open_to if record.day <= (reading.day or date.max)] or open_to
            if len(records) == 1 or (reading.effect is not Effect.NONE and existing == alike[:1]):
                note.readings.setdefault(alike[0].id, reading)
            elif reading.effect is not Effect.NONE and len(existing) == 1 and existing[0] in alike:
                note.readings.setdefault(existing[0].id, self.ask(existing[0], passage, means))
            elif self._matters(reading):
                note.untied[" or ".join(fits)] = f"The note may report an event, and fits each of {', '.join(fits)}."
            note.takes_back |= len(records) > 1 and bool(reading.retracts or reading.undoing)

    def _doubt_if_meant(
        self, note: NoteReading, record: LoggedRecord, passage: Sequence[Sentence], means: _Means
    ) -> None:
        reading = note.readings[record.id]
        if reading.effect is Effect.NONE and self.ask(record, passage, means).effect is not Effect.NONE:
            note.readings[record.id] = replace(reading, sure=False, doubt="A later sentence may be about it.")

    def _screen(self, note: NoteReading, passage: Sequence[Sentence], read_for: set[str]) -> None:
        """Does a passage that is tied to no record report an event? If so, of which record?"""
        reading = self.answer(question_on(passage, "", Subject.ANY, _no_link, self.as_at))
        note.takes_back |= reading.retracts and not note.readings
        singled = {link.records[0] for each in passage for link in each.links if len(link.records) == 1}
        is_quiet = reading.effect is Effect.NONE and reading.sure
        noun = NOUNS.get(_SUBJECT_OF.get(reading.effect, Subject.ANY), "record")
        is_again = noun in read_for or (bool(read_for) and noun == "record")
        if is_again and not singled and reading.day in {None, *(each.day for each in note.readings.values())}:
            return
        found: dict[str, Reading] = {}
        for records in self._suspects(note, passage, reading):
            readings = {each.id: self.ask(each, passage) for each in records}
            found = {record: each for record, each in readings.items() if each.effect is not Effect.NONE}
            sure = {record: each for record, each in found.items() if each.sure}
            if found := sure if is_quiet else sure or found:
                break
        if len(found) == 1 or (found and set(found) <= singled):
            for record, each in found.items():
                guess = replace(each, sure=False, doubt=f"The note names no record, and {record} is the nearest.")
                note.readings[record] = each if record in singled and not is_quiet else guess
        elif found or (self._matters(reading) and not is_again):
            note.untied[f"a {noun}"] = f"The note may report an event, and cannot be tied to one {noun}."

    def _suspects(self, note: NoteReading, passage: Sequence[Sentence], read: Reading) -> Iterator[list[LoggedRecord]]:
        """The records to try by name, in groups, the likeliest first. `read` is what the passage seems to report."""
        hinted = {record for each in passage for link in each.links if link.faint for record in link.records}
        # A load is what passes for harmless, since tools and rentals also come and go.
        subject = _SUBJECT_OF.get(read.effect, Subject.TICKET)
        unread = [each for each in self.records.values() if each.id not in note.readings and each.name]
        alike = [each for each in unread if each.subject is subject]
        is_clear = read.effect is Effect.NONE and (read.confidence or 0) >= _CLEAR
        groups = [[each for each in alike if each.id in hinted]] if not is_clear or has_event_word(passage) else []
        if self._matters(read):
            groups.append([each for each in unread if each.id in hinted and each not in alike])
        if (self._matters(read) or (read.effect is Effect.NONE and not is_clear)) and not is_vague(passage):
            groups.append([each for each in alike if each.id not in hinted])
        yield from (group for group in groups if len(group) <= _MOST_NAMES)

    def _matters(self, reading: Reading) -> bool:
        is_late = reading.day is not None and reading.day > self.as_at
        return not reading.sure or (reading.effect is not Effect.NONE and not is_late)


def _no_link(link: Link) -> bool:
    return False


def _among(link: Link, single: set[str]) -> tuple[str, ...]:
    """Words that fit several records mean the one that the note has singled out elsewhere."""
    return (
        tuple(record for record in link.records if record in single)
        if len(single & set(link.records)) == 1
        else link.records
    )


def _dated(reading: Reading, passage: Sequence[Sentence], as_at: date) -> Reading:
    """An event with no date had happened by the day of its note, which settles it if that is by AS AT."""
    written = passage[-1].written
    if not written or written > as_at:
        return reading
    undoing = reading.undoing and replace(reading.undoing, day=reading.undoing.day or written)
    return replace(reading, day=reading.day or (None if reading.effect is Effect.NONE else written), undoing=undoing)


def _own_words(passage: Sequence[Sentence], means: _Means) -> Iterator[str]:
    """The passage without what follows the id of another record, whose amounts are its own."""
    for sentence in passage:
        ids = [link for link in sentence.links if means(link) or not (link.described or link.faint)]
        ids.sort(key=lambda link: link.start)
        for at, link in enumerate(ids):
            if means(link):
                yield sentence.text[link.start if at else 0 : ids[at + 1].start if at + 1 < len(ids) else None]
        if not ids:
            yield sentence.text
