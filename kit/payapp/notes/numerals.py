"""Numbers that are written as words."""

import re

_UNITS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_VALUES = {word: n for n, word in enumerate(_UNITS.split(), 1)}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"thousand": 1_000, "grand": 1_000, "million": 1_000_000}

ORDINALS = {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
_WORD = "|".join(sorted(_VALUES, key=len, reverse=True))
SPELLED = rf"(?:{_WORD})\b(?:[- ](?:{_WORD}|hundred(?: and)?|{'|'.join(_SCALES)})\b){{0,9}}"
"""The pattern of a whole number in words, such as "twenty-four thousand"."""


def whole_number(text: str) -> int:
    """The value of digits, or of words that match `SPELLED`."""
    if text.isdecimal():
        return int(text)
    total = group = 0
    for word in re.split("[- ]", text.lower()):
        if word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + _VALUES.get(word, 0)
    return total + group
