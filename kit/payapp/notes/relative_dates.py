"""Works out "yesterday", "last Thursday" and "the week of", from a note's own date and the dates near them."""

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from kit.payapp.notes.dates import MONTH, DateMention, month_number
from kit.payapp.notes.numerals import SPELLED, whole_number

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SPANISH = ("lun", "mar", "mié", "jue", "vie", "sáb", "dom")
_WEEKDAY = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|(?<=last[ ])(?:sat|sun)"
    r"|lunes|martes|miércoles|jueves|viernes|sábado|domingo)"
)
_STEPS = {
    -2: "(?:the )?day before yesterday|anteayer|antier",
    -1: "yesterday(?: morning| afternoon| evening)?|yday|yest|last night|last nite|ayer|anoche",
    0: "(?:earlier )?today|this (?:morning|afternoon|evening|a\\.?m|p\\.?m)|tonight|just now|hoy",
    1: "tomorrow",
}
_STEP = "|".join(_STEPS.values()).replace(" ", "[ ]")
_RELATIVE = re.compile(
    rf"""\b(?:
        (?P<step>{_STEP})
      | (?:(?P<count>\d\d?|{SPELLED}|an?(?:\ couple(?:\ of)?|\ few)?|the)\ )(?P<unit>day|week|fortnight)s?
        \ (?:ago(?:\ (?P<from>today|yesterday))?|back|(?P<way>later|after(?:wards?)?|earlier|before|prior(?:\ to)?))
      | (?:the\ )?(?P<same>same|next|following|previous|prior)\ (?:day|morning|afternoon|evening|night)
      | (?:(?P<which>last|this\ past|this\ coming|this|past|next|the\ following|the\ previous|the)\ )?
        (?P<weekday>{_WEEKDAY})(?:\ (?:morning|afternoon|evening|night))?
        (?:,?\ (?:of\ )?(?P<of>last|this)\ week|\ (?P<side>before\ last|before|after))?
      | (?:(?:early|late|earlier)\ )?(?P<when>last|this|next|over\ the|the\ previous)\ (?P<span>weekend|week|month)
      | (?P<part>early|mid|late|(?:the\ )?(?:start|beginning|middle|end|first\ week|last\ week|last\ day)\ of|in|during)
        [-\ ](?P<month>{MONTH})(?!\.?\ \d\d?\b)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PARTS = {"early|start|beginning": (1, 10), "first": (1, 7), "mid": (11, 20), "last day": (31, 31), "la|end": (22, 31)}
_WEEK_OF = re.compile(r"\b(?:week|wk) (?:of|beginning|commencing|starting|(ending|ended))\s+$|\bw/[co]\s+$", re.I)
_DATELINE_OPENS = re.compile(
    r"(?:^|[(\[]|\b(?:log|minutes|meeting|mtg|notes?|memo|report|diary|entry|update|letter|e-?mail|text|voicemail|call"
    r"|written|posted|sent|date|today is|today)\b[^.;]{0,40}?|^[^.;]{0,40}[,:\u2013\u2014-])\W*(?:"
    + _WEEKDAY
    + r"\W+)?$",
    re.IGNORECASE,
)
_DATELINE_CLOSES = re.compile(r"\s*(?:[:,.;|)\]\u2013\u2014(-]|$|\d\d?:\d\d)")
_TOLD_ON = re.compile(
    r"\b(?:it['\u2019]?s|it is|today is|as of today,?|held|writing(?: this)?|(?:called|phoned|spoke|talked|met|heard"
    r"|checked|texted|emailed|wrote|told|said|says|reported|discovered|noticed|learned)(?: \w+){0,4})(?: on)? (?:"
    + _WEEKDAY
    + r"\W+)?$",
    re.IGNORECASE,
)
_SIGNED_OFF = re.compile(
    r"(?:[(\[]|(?:^|\s)[-\u2013\u2014]{1,2}|^)\s?(?:(?!Next|Due)[A-Z][a-zA-Z.]*,? ){0,3}$"
    r"|(?i:\b(?:written|(?:note|memo) dated|posted|entered|logged|noted)(?: on)?,? (?:\w+day,? )?)$"
)
_ASIDE = re.compile(
    r"\s*(?:(?:as of|per \w+(?: \w+)? on|sent|entered|logged|written|posted|noted|dated)(?: on)? )?", re.IGNORECASE
)
_DATELINE_WITHIN = 100  # Characters from the start.


def dateline(sentences: Sequence[tuple[str, Sequence[DateMention]]]) -> DateMention | None:
    """The date that a message gives as its own, at its start or after a signature. Each sentence has its dates."""
    passed = 0
    for sentence, dates in sentences:
        if dates and passed + dates[0].start <= _DATELINE_WITHIN:
            first, before = dates[0], sentence[: dates[0].start]
            opens = not re.sub(_WEEKDAY, "", before, flags=re.IGNORECASE).strip(" ,.([")
            rest = sentence[first.end :].lower()
            is_set_off = _DATELINE_CLOSES.match(rest) or re.match(
                r" (?:\w+ )?(?:log|notes?|report|update|minutes)", rest
            )
            if opens or _TOLD_ON.search(before) or (_DATELINE_OPENS.search(before) and is_set_off):
                return first
            break
        passed += len(sentence)
    sentence, dates = sentences[-1]
    if dates and not sentence[dates[-1].end :].strip(" .)]") and _SIGNED_OFF.search(sentence[: dates[-1].start]):
        return dates[-1]
    return _only_anchor(sentences)


def _only_anchor(sentences: Sequence[tuple[str, Sequence[DateMention]]]) -> DateMention | None:
    """In a message that says "yesterday" or the like, its one date, if that stands in a short aside."""
    dated = [(sentence, mention) for sentence, dates in sentences for mention in dates]
    if len(dated) != 1 or not any(_RELATIVE.search(sentence) for sentence, _ in sentences):
        return None
    [(sentence, mention)] = dated
    lead = re.split(r"[,;:(\[]", sentence[: mention.start])[-1]
    return mention if _ASIDE.fullmatch(lead) else None


def with_relative_dates(
    sentence: str, dates: Sequence[DateMention], own: date | None, last: date | None, as_at: date
) -> list[DateMention]:
    """`dates`, and those that the sentence gives by relation. `last` is the date that came before the sentence.

    A stretch of days has its first and last as `options`. With no `own` date, "yesterday" stays unread.
    """
    found = [_as_week(sentence, mention) for mention in dates]
    for match in _RELATIVE.finditer(sentence):
        if any(each.start < match.end() and match.start() < each.end for each in found):
            continue
        before = max((each for each in found if each.end <= match.start()), key=lambda each: each.end, default=None)
        after = min((each for each in found if each.start >= match.end()), key=lambda each: each.start, default=None)
        leads = after is not None and bool(re.fullmatch(r"[ ,.(]*(?:the )?", sentence[match.end() : after.start]))
        is_offset = bool(match["way"] or match["side"])
        if not is_offset and (leads or (before and re.fullmatch(r"[ ,(]*", sentence[before.end : match.start()]))):
            continue  # "Friday, 24 July" is one date.
        if is_offset and not leads and re.match(r" (?:the|we|it was|they|a)\b", sentence[match.end() :], re.IGNORECASE):
            continue  # "The day after the storm".
        near = after if leads else before
        if days := _days(match, own, near.day if near else last, as_at):
            end = after.end if leads and after else match.end()
            found = [each for each in found if not (leads and each is after)]
            found.append(DateMention(match.start(), end, days[0], tuple(dict.fromkeys(days))))
    return sorted(found, key=lambda each: each.start)


def _as_week(sentence: str, mention: DateMention) -> DateMention:
    week = _WEEK_OF.search(sentence, 0, mention.start)
    if not (week and mention.day):
        return mention
    # To the Friday, since that is when a site's week ends.
    other = mention.day + timedelta(-4 if week[1] else (4 - mention.day.weekday()) % 7)
    return replace(mention, options=(mention.day, other))


def _days(match: re.Match[str], own: date | None, near: date | None, as_at: date) -> list[date]:
    """The day meant, then any other that may be."""
    said = {name: (words or "").lower() for name, words in match.groupdict().items()}
    if said["month"]:
        month = min(
            (date(as_at.year + step, month_number(said["month"]), 1) for step in (-1, 0, 1)),
            key=lambda day: abs(day - as_at),
        )
        ends = next((ends for words, ends in _PARTS.items() if re.search(words, said["part"])), (1, 31))
        return [month.replace(day=min(end, monthrange(month.year, month.month)[1])) for end in ends]
    by_near = said["way"] or said["same"] or said["side"] in ("before", "after") or said["which"].startswith("the ")
    start = near if by_near else own
    if start is None:
        return []
    return [start + timedelta(step) for step in _steps(said, start)]


def _steps(said: dict[str, str], start: date) -> Sequence[int]:
    """How many days after `start` it may be."""
    weekday = start.weekday()
    if said["step"]:
        return [next(step for step, words in _STEPS.items() if re.fullmatch(words, said["step"]))]
    if said["same"]:
        return [{"same": 0, "next": 1, "following": 1}.get(said["same"], -1)]
    if said["unit"]:
        vague = {"a": [1], "an": [1], "the": [1], "a couple": [2, 3], "a couple of": [2, 3], "a few": [3, 2, 5]}
        size = {"day": 1, "week": 7, "fortnight": 14}[said["unit"]] * (1 if said["way"][:2] in ("la", "af") else -1)
        counts = vague.get(said["count"]) or [whole_number(said["count"])]
        return [min(count, 99) * size - (said["from"] == "yesterday") for count in counts]
    if said["weekday"]:
        name = said["weekday"][:3]
        ahead = (_WEEKDAYS.index(name) if name in _WEEKDAYS else _SPANISH.index(name)) - weekday
        if said["of"]:
            return [ahead - 7 * (said["of"] == "last")]
        if said["which"] in ("next", "this coming", "the following") or said["side"] == "after":
            return [ahead % 7 or 7]
        back = -(-ahead % 7)
        if said["which"] in ("", "this", "the") and not said["side"]:
            return [back]
        back = (back or -7) - 7 * (said["side"] == "before last")
        # Said on a Friday, "last Thursday" may be yesterday or eight days ago.
        return [back, back - 7] if said["which"] == "last" and ahead < 0 else [back]
    shift = {"this": 0, "next": 1}.get(said["when"], -1)
    if said["span"] == "weekend":
        return [-weekday - 2 + 7 * (shift > 0), -weekday - 1 + 7 * (shift > 0)]
    if said["span"] == "week":
        return [7 * shift - weekday, 7 * shift - weekday + 4 if shift else 0]
    return {0: [1 - start.day, 0], -1: [-start.day, -start.day - 27], 1: [32 - start.day]}[shift]
