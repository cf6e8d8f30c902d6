"""Find the dates in a note, spelled as people type them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from msgspec import Struct

# Notes on a monthly bill speak of this period and its neighbours, so a reading further off than this loses
# to one that is nearer.
PLAUSIBLE_DAYS = 45


class DateMention(Struct, frozen=True):
    """A date in a note. `day` is None if it is impossible or ambiguous; `options` are its readings."""

    start: int
    end: int
    day: date | None
    options: tuple[date, ...] = ()


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPANISH_MONTHS = {"ene": "jan", "abr": "apr", "ago": "aug", "dic": "dec"}
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    r"|(?<=de[ ])(?:enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre)"
    r"|may(?!\s+(?:be|have|not|need|still|yet|also|now|get|go|come|well|never|proceed)\b))(?![a-z])"
)
_YEAR = r"20[1-9]\d"
_TH = r"(?:st|nd|rd|th)"
_DATE = re.compile(
    rf"""(?<![\w$€£#])(?<!\d[.,/:])(?:
        (?P<iso>{_YEAR}(?P<s1>[-/.])\d\d?(?P=s1)\d\d?)(?:T\d\d:\d\d(?::\d\d)?Z?)?
      | (?P<packed>{_YEAR}[01]\d[0-3]\d)
      | (?P<y0>{_YEAR})[-/ ](?P<m0>{MONTH})[-/ ](?P<d0>\d\d?)
      | (?P<full>\d\d?(?P<s2>[-/.])\d\d?(?P=s2)(?:\d{{4}}|\d\d))
      | (?:the\s+(?=\d\d?{_TH}))?(?P<d1>\d\d?){_TH}?(?:\s+(?:(?:day\s+)?of|de)\s+|\.?\s*|[-/])(?P<m1>{MONTH})
        (?!\.?\s+\d\d?(?:{_TH}|,\s*{_YEAR})\b)
        (?:(?:\.?,?\s*|[-/]|\ del?\ )(?P<y1>{_YEAR})|(?:[-/]|\s*['\u2019])?(?P<yy1>\d\d)
          |\ (?P<loose>\d\d)(?![:/]|\s*{MONTH}))?
      | (?P<m2>{MONTH})(?:\.?\s*|[-/])(?:the\s+)?(?P<d2>\d\d?){_TH}?
        (?:(?:,\s*|\s+|[-/])(?P<y2>{_YEAR})|(?:[-/]|,?\s*['\u2019])(?P<yy2>\d\d))?
      | (?P<short>\d\d?[-/.]\d\d?)
      | (?:the\s+)?(?P<bare>\d\d?){_TH}
    )(?![\w%]|[.,/]\d|\s?(?:%|percent\b|pct\b))""",
    re.IGNORECASE | re.VERBOSE,
)
# Blanked first, or "CO 2 Sep 25" would hold the second of September.
_ID = re.compile(
    r"\b(?:C[./]?[O0]\.?|PCO|PR|DT|SV|SC|PJ|PO|RFI|No\.|change order)[-\u2010-\u2015 #]{0,2}\d+\b(?![/.]\d|-\d\d-)",
    re.IGNORECASE,
)
_LEADS_A_DATE = re.compile(
    r"\b(?:on|dated|dtd|as of|as at|since|until|till|effective|eff|by|from|before|after"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)[.,]?\s+$",
    re.IGNORECASE,
)
_MEASURED = re.compile(
    r"""\s*(?:["\u2033]|in\.|inch|-?in\b(?!\s+\w)|(?:of|ft|mm|tons?|pallets|pcs|bundles|days|weeks|hours)\b)""",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    r"[\s-]+(?:floor|fl|flr|level|stor(?:e?y)|lift|pour|bay|tier|deck|landing|street|st|ave(?:nue)?|shift|party"
    r"|attempt|try|time|pass|round|draft|copy|revision|rev|page|load|truck|delivery|batch|coat|fix|phase"
    r"|week|month|quarter|application|request|notice|reminder|signature|measurement|reading|one|row|line)s?\b",
    re.IGNORECASE,
)
_ENDS_A_PHRASE = re.compile(r"\s*(?:$|[^\w\s-]|-\s|(?:and|but|so|by|at|in|per|when|after|as|for)\b)", re.IGNORECASE)
_FRACTION = re.compile(r"1/2|[12]/3|[13]/4|[1357]/8|(?:[13579]|1[135])/16")
_ARTICLE = re.compile(r"\s+(?:the|a)\b", re.IGNORECASE)
_CONTEXT = 16
_YEARS = range(1000, 3000)  # Counting days from any other could run off the calendar.


def find_dates(text: str, as_at: date) -> list[DateMention]:
    """Return the dates in `text`, in order. A missing year or month is the one nearest `as_at`."""
    blanked = _ID.sub(lambda found: "_" * len(found[0]), text)
    mentions = []
    for found in _DATE.finditer(blanked):
        mention = _read(found, as_at)
        if mention is not None:
            mentions.append(mention)
    return mentions


def month_number(name: str) -> int:
    """From 1, for a name that matches `MONTH`."""
    short = name[:3].lower()
    return _MONTHS.index(_SPANISH_MONTHS.get(short, short)) + 1


def _read(found: re.Match[str], as_at: date) -> DateMention | None:
    if found["bare"]:
        return _bare_day(found, as_at)
    if found["short"] or found["full"]:
        return _numeric(found, as_at)
    end = found.end()
    year: int | None
    if found["iso"]:
        year, month, day = map(int, re.split(r"\D", found["iso"]))
    elif packed := found["packed"]:
        year, month, day = int(packed[:4]), int(packed[4:6]), int(packed[6:])
    else:
        month = month_number(found["m0"] or found["m1"] or found["m2"])
        day = int(found["d0"] or found["d1"] or found["d2"])
        typed = found["y0"] or found["y1"] or found["y2"] or found["yy1"] or found["yy2"] or found["loose"]
        year = _full_year(typed) if typed else None
        if found["loose"] and (year is None or abs(year - as_at.year) > 1 or _MEASURED.match(found.string, end)):
            year, end = None, found.end("m1")  # "25 Sep 12 pallets": a count, not a year
    options = _days(year, month, day, as_at)
    return DateMention(found.start(), end, options[0] if options else None, options)


def _numeric(found: re.Match[str], as_at: date) -> DateMention | None:
    first, second, *rest = re.split(r"\D", found[0])
    year = _full_year(rest[0]) if rest else None
    month_first = _days(year, int(first), int(second), as_at)
    valid = tuple(dict.fromkeys(month_first + _days(year, int(second), int(first), as_at)))
    plausible = tuple(day for day in valid if abs((day - as_at).days) <= PLAUSIBLE_DAYS)
    if year is None and not _is_short_date(found, bool(valid), bool(plausible)):
        return None
    options = plausible or valid
    return DateMention(found.start(), found.end(), options[0] if len(options) == 1 else None, options)


def _is_short_date(found: re.Match[str], valid: bool, plausible: bool) -> bool:
    """Tell "9/25" from a fraction, a size, a range or a decimal."""
    led = _is_led(found)
    measured = _MEASURED.match(found.string, found.end())
    if "/" not in found[0]:
        return led and plausible and not measured
    if _FRACTION.fullmatch(found[0]):
        part = measured or (not found[0].endswith("16") and _ARTICLE.match(found.string, found.end()))
        return plausible and (led or not part)
    return led or plausible or (valid and not measured and found[0] != "24/7")


def _bare_day(found: re.Match[str], as_at: date) -> DateMention | None:
    """Read "the 25th", but not "the 2nd floor"."""
    alone = found[0][0].isalpha() and _ENDS_A_PHRASE.match(found.string, found.end())
    if _COUNTED.match(found.string, found.end()) or not (alone or _is_led(found)):
        return None
    this_month = as_at.year * 12 + as_at.month - 1
    months = (divmod(this_month + step, 12) for step in (-1, 0, 1))
    days = _real((year, month + 1, int(found["bare"])) for year, month in months)
    days.sort(key=lambda day: abs(day - as_at))
    # The writer may as well have meant the month of the bill.
    options = tuple(day for day in days if day == days[0] or day.month == as_at.month)
    return DateMention(found.start(), found.end(), days[0] if days else None, options)


def _is_led(found: re.Match[str]) -> bool:
    return bool(_LEADS_A_DATE.search(found.string, max(0, found.start() - _CONTEXT), found.start()))


def _full_year(typed: str) -> int:
    return int(typed) + (2000 if len(typed) == 2 else 0)


def _days(year: int | None, month: int, day: int, as_at: date) -> tuple[date, ...]:
    """Return the one day meant, or nothing if there is no such day."""
    years = (as_at.year - 1, as_at.year, as_at.year + 1) if year is None else (year,)
    days = _real((each, month, day) for each in years)
    return (min(days, key=lambda each: abs(each - as_at)),) if days else ()


def _real(candidates: Iterable[tuple[int, int, int]]) -> list[date]:
    days = []
    for candidate in candidates:
        with suppress(ValueError):
            days.append(date(*candidate))
    return [day for day in days if day.year in _YEARS]
