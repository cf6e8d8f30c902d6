"""Picks the sentences of a note that the model is shown, for it takes in about eighty words."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import pairwise, takewhile
from typing import TypeVar

from msgspec.structs import replace

from kit.payapp.local.marking import Sentence
from kit.payapp.notes.descriptions import KIND_WORDS
from kit.payapp.notes.events import Mark, Question, Subject
from kit.payapp.notes.mentions import RecordMention
from kit.payapp.notes.records import Link
from kit.payapp.notes.vocabulary import EVENT_WORDS

_Span = TypeVar("_Span", bound=Link | Mark)

_WHOLE = 300  # A note of up to so many characters is shown whole.
_LONGEST = 440
_FOLLOWING = 3
_NEW_TOPIC = re.compile(r"\(?\d\d?(?:\.\d\d?)?[.)]?\s|item \d|(?!note|update|correction)(?:\w+ ){0,2}\w+:\s", re.I)
_TAKES_BACK = re.compile(
    r"\b(?:correction|disregard|scratch that|retract\w*|ignore|in error|mistake\w*|reinstat\w+|revers\w+|restored"
    r"|spoke too soon|after all|turns out|p\.?s\b)",
    re.IGNORECASE,
)
_WITHDRAWS_A_NOTE = re.compile(
    r"\b(?:disregard|ignore|scratch|strike|retract\w*|correction to) (?:that\b|(?:my|the|our) (?:last|previous|prior"
    r"|earlier|above|note|message|e-?mail))",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"\bone of\b|\b(?:(?:an?|one|some|the|that|\w+['\u2019]s)(?: stored)? (?:load|delivery|shipment|material|stuff)s?"
    r"|an? (?:change(?: order)?|co|extra|measurement|reading))\b(?! (?:of|for|on|order)\b)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:it|they|them|this|that|these|those|same|both|the lot)\b", re.IGNORECASE)
_MAY_REPORT = re.compile(
    r"\b(?:stol\w+|theft|thie\w+|missing|gone|walked|scrap\w*|junk\w*|dumpster|destroy\w*|ruin\w*|writ\w+ off|dispos\w+"
    r"|(?:an)?other (?:job|project|site)\w*|transferr\w+|divert\w+|off[- ]?site|rma|return\w*|took|taken|refus\w+"
    r"|revis\w+|reduc\w+|corrected|delet\w+|drop\w+|sign\w+|devol\w+|anul\w+|cancel\w+|firm\w+|instal\w+)\b",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r";\s|,\s(?=and\b|but\b|while\b|also\b)|\s(?=and (?:a|an|one|some|the)\b)", re.IGNORECASE)


def about(sentences: Sequence[Sentence], means: Callable[[Link], bool]) -> list[Sentence]:
    """The sentences with a link that `means` the record, and those around them that may go on about it."""
    if sum(len(each.text) for each in sentences) <= _WHOLE:
        return list(sentences)
    named = [at for at, each in enumerate(sentences) if any(map(means, each.links))] or [0]
    kept, room = set(named), _LONGEST - sum(len(sentences[at].text) for at in named)
    for at in _neighbours(sentences, named):
        if at not in kept and len(sentences[at].text) <= room:
            kept.add(at)
            room -= len(sentences[at].text)
    return [sentences[at] for at in sorted(kept)]


def _neighbours(sentences: Sequence[Sentence], named: list[int]) -> Iterator[int]:
    """The likeliest first."""
    later = [at for at in range(named[0] + 1, len(sentences)) if not is_linked(sentences[at])]
    yield from (at for at in later if _TAKES_BACK.search(sentences[at].text))
    in_replies = [at for at in later if sentences[at].message > sentences[named[0]].message]
    yield from (at for at in in_replies if sentences[at].dates or may_report(sentences[at]))
    following = []
    for first in named:
        for step, each in enumerate(sentences[first + 1 : first + 1 + _FOLLOWING], 1):
            if _NEW_TOPIC.match(each.text) or (is_linked(each) and not _POINTS_BACK.search(each.text)):
                break
            following.append((step, first + step))
    yield from (at for _, at in sorted(following))
    yield from in_replies
    yield from (at - 1 for at in named if at and not sentences[at].dates and sentences[at - 1].dates)


def strays(sentences: Sequence[Sentence], passage: Sequence[Sentence]) -> list[Sentence]:
    """The first dated sentence after the passage whose "it" may reach back to it, with no record named between."""
    later = sentences[sentences.index(passage[-1]) + 1 :]
    unlinked = takewhile(lambda each: not is_linked(each), later)
    return [each for each in unlinked if each.dates and _POINTS_BACK.search(each.text) and may_report(each)][:1]


def is_linked(sentence: Sentence) -> bool:
    return any(not link.faint for link in sentence.links)


def may_report(sentence: Sentence) -> bool:
    """A wide net, which spares the model most of a page of minutes."""
    patterns = (_MAY_REPORT, _TAKES_BACK, *KIND_WORDS.values(), *(words.pattern for words in EVENT_WORDS.values()))
    return bool(sentence.links) or any(pattern.search(sentence.text) for pattern in patterns)


def has_event_word(passage: Sequence[Sentence]) -> bool:
    """And a day for it."""
    return any(may_report(replace(each, links=())) and (each.dates or each.written) for each in passage)


def is_vague(passage: Sequence[Sentence]) -> bool:
    """Whether it speaks of "a load" or "one of the changes", which would fit any name."""
    return any(_VAGUE.search(each.text) for each in passage)


def takes_back(sentences: Sequence[Sentence]) -> bool:
    return any(_WITHDRAWS_A_NOTE.search(each.text) for each in sentences)


def loose_ends(sentences: Sequence[Sentence], shown: set[Sentence], used: set[date | None]) -> Iterator[list[Sentence]]:
    """Passages that are tied to no record, and yet may report an event.

    `shown` are the sentences that the model has seen, and `used` the days of the events that it found in them.
    """
    if not any(map(is_linked, sentences)) and sum(len(each.text) for each in sentences) <= _WHOLE:
        yield from [list(sentences)] if sentences else []
        return
    for at, sentence in enumerate(sentences):
        for clause in _clauses(sentence) if is_linked(sentence) else [sentence]:
            is_news = sentence not in shown or any(each.day not in used for each in clause.dates)
            is_news = is_news or (
                sentence in shown and bool(clause.links) and bool(used) and may_report(replace(clause, links=()))
            )
            if is_news and not is_linked(clause) and may_report(clause):
                yield [*_lead_in(sentences, at), clause] if _POINTS_BACK.search(clause.text) else [clause]


def _lead_in(sentences: Sequence[Sentence], at: int) -> Sequence[Sentence]:
    """The sentences before the one `at`, as far back as its "it" may point."""
    start = at
    while (
        start > max(0, at - 2) and not _NEW_TOPIC.match(sentences[start].text) and not is_linked(sentences[start - 1])
    ):
        if sum(len(each.text) for each in sentences[start - 1 : at + 1]) > _WHOLE:
            break
        start -= 1
    return sentences[start:at]


def _clauses(sentence: Sentence) -> Iterator[Sentence]:
    cuts = [0, *(found.end() for found in _CLAUSE.finditer(sentence.text)), len(sentence.text)]
    for start, end in pairwise(cuts):
        links, dates, others = (
            tuple(_moved(mark, -start) for mark in marks if start <= mark.start < end)
            for marks in (sentence.links, sentence.dates, sentence.others)
        )
        yield replace(sentence, text=sentence.text[start:end], links=links, dates=dates, others=others, dateline=None)


def question_on(
    passage: Sequence[Sentence], record: str, subject: Subject, means: Callable[[Link], bool], as_at: date
) -> Question:
    """The passage as one text, with the links that `means` marked as `record`."""
    text = ""
    marks: list[Mark] = []
    for before, sentence in zip([None, *passage], passage, strict=False):
        if before:
            text += " " if text.rstrip("\"')")[-1:] in ".!?:;," else ". "
            text += "Reply: " if sentence.message != before.message else ""
        words = sentence.text
        if line := sentence.dateline:
            words = words[: line.start] + " " * (line.end - line.start) + words[line.end :]
        found: list[Mark] = [
            *_mentions(sentence, record, means),
            *sentence.others,
            *(d for d in sentence.dates if d != line),
        ]
        marks += [_moved(mark, len(text)) for mark in found]
        text += words
    return Question(0, text, record, subject, as_at, tuple(marks))


def _mentions(sentence: Sentence, record: str, means: Callable[[Link], bool]) -> Iterator[RecordMention]:
    meant = [link for link in sentence.links if means(link)]
    for link in sentence.links:
        shares_words = any(link.start < each.end and each.start < link.end for each in meant)
        if link in meant or not (link.faint or shares_words):
            yield RecordMention(
                link.end if link.described else link.start, link.end, record * (link in meant), link.noun
            )


def _moved(mark: _Span, by: int) -> _Span:
    return replace(mark, start=mark.start + by, end=mark.end + by)
