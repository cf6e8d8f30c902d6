"""Splits text into stems, so that a note's words can be matched with a record's."""

import re

from msgspec import Struct

# The first of each row stands for the others.
_SAME = (
    "light|luminaire|light fixture|lighting fixture|troffer|downlight|luminaria|lampara",
    "rebar|reinforcing bar|reinforcing steel|reinforcement|reinforcing|varilla",
    "drywall|gypsum board|gypsum wallboard|gyp board|gypsum|gyp|wallboard|sheetrock|plasterboard|gwb|tablaroca",
    "block|cmu|concrete block|concrete masonry unit|masonry unit|bloque",
    "ahu|air handling unit|air handler",
    "rtu|rooftop unit|roof top unit",
    "vav|variable air volume",
    "vfd|variable frequency drive",
    "ats|transfer switch|automatic transfer switch",
    "transformer|xfmr|transformador",
    "generator|genset|generador",
    "panelboard|panel board|electrical panel|breaker panel|tablero",
    "switchgear|switch gear|swgr|gear",
    "cable|wire|wiring|conductor",
    "conduit|emt",
    "pipe|piping|pipework|tube|tubing|tuberia|tubo",
    "duct|ductwork|ducto",
    "lavatory|lav|sink",
    "toilet|water closet",
    "glass|glazing|igu|lite|vidrio",
    "insulation|batt|mineral wool|rockwool|aislamiento",
    "membrane|tpo|epdm",
    "mesh|wwf|wire mesh|welded wire fabric",
    "lumber|timber|madera",
    "cabinet|casework|cabinetry",
    "louver|louvre",
    "vapor|vapour",
    "equipment|equip|equipo",
    "fan|ventilador|extractor",
    "box|caja",
    "door|puerta",
    "window|ventana",
    "pump|bomba",
    "valve|valvula",
    "brick|ladrillo",
    "beam|viga",
    "steel|acero",
    "copper|cobre",
    "roof|techo",
    "add|added|additional|addl|extra|adder",
    "delete|deleted|deletion|deduct|deductive",
    "revise|revised|revision",
    "walk|walkdown|walk down|walkthrough|walk through",
    "remeasure|re measure|remeasurement|re measurement|remeasured|re measured",
    "level|lvl|floor",
)
_WORD = re.compile(r"[^\W\d_]+(?:['\u2019]s)?|\d+")
_PLAIN = str.maketrans("áéíóúñ", "aeioun")
_LONGEST_PHRASE = 3


class Word(Struct, frozen=True):
    start: int
    end: int
    stem: str


def _stem(word: str) -> str:
    word = re.sub(r"['\u2019]s$", "", word.lower().translate(_PLAIN))
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<=..[^s])s$", "", word)
    return re.sub(r"(?<=...)(?:ing|e)$", "", word).lstrip("0")


_STANDS_FOR = {
    tuple(map(_stem, phrase.split())): _stem(row.partition("|")[0]) for row in _SAME for phrase in row.split("|")
}


def words_of(text: str) -> list[Word]:
    """The words of `text`, with a trade's other names for one thing made the same."""
    typed = [Word(*found.span(), _stem(found[0])) for found in _WORD.finditer(text)]
    words, at = [], 0
    while at < len(typed):
        phrases = (typed[at : at + length] for length in range(_LONGEST_PHRASE, 1, -1))
        phrase = next((each for each in phrases if tuple(word.stem for word in each) in _STANDS_FOR), [typed[at]])
        stem = _STANDS_FOR.get(tuple(word.stem for word in phrase), phrase[0].stem)
        words.append(Word(phrase[0].start, phrase[-1].end, stem))
        at += len(phrase)
    return words


def stems(text: str) -> tuple[str, ...]:
    return tuple(word.stem for word in words_of(text))


def stem_set(words: str) -> frozenset[str]:
    return frozenset(stem for word in words.split() for stem in stems(word))
