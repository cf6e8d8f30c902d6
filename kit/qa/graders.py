"""The built-in graders. A target is a text, or a list of texts of which any is right."""

import re
from collections.abc import Callable
from typing import Any

from kit.plugins.task import Grader
from kit.qa import targets as read
from kit.qa.targets import as_text, targets

LONGEST_PHRASE = 200

_INSIDE_A_WORD = re.compile(r"(?<=[a-z0-9])(?=[a-z0-9])|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")


def exact(answer: Any, key: Any) -> bool | None:
    right = targets(key)
    return as_text(answer) in right if right else None


def contains(answer: Any, key: Any) -> bool | None:
    reply = as_text(answer).casefold()
    right = [target.casefold() for target in targets(key)]
    for target in right:
        at = reply.find(target)
        while at >= 0:
            if not (_INSIDE_A_WORD.match(reply, at) or _INSIDE_A_WORD.match(reply, at + len(target))):
                return True
            at = reply.find(target, at + 1)
    return False if right else None


def pattern(answer: Any, key: Any) -> bool | None:
    reply = as_text(answer)
    patterns = [read.compiled(target) for target in targets(key)]
    if not patterns or None in patterns:
        return None
    return bool(reply) and any(each.search(reply) for each in patterns)


def number(answer: Any, key: Any) -> bool | None:
    right = {read.number_in(target) for target in targets(key)} - {None}
    return read.number_in(as_text(answer)) in right if right else None


def choice(answer: Any, key: Any) -> bool | None:
    right = {read.letter_of(target) for target in targets(key)} - {None}
    return read.chosen_letter(as_text(answer)) in right if right else None


def same_set(answer: Any, key: Any) -> bool | None:
    reply = as_text(answer)
    right = [read.members(target) for target in targets(key)]
    if not right:
        return None
    given = read.members(reply)
    return given in right and (bool(given) or reply == "[]")


def json_field(answer: Any, key: Any) -> bool | None:
    given = read.json_in(as_text(answer), "{}") or {}
    right = [fields for target in targets(key) if (fields := read.json_in(target, "{}"))]
    if not right:
        return None
    return any(
        all(
            name in given and given[name] == value and isinstance(given[name], bool) == isinstance(value, bool)
            for name, value in fields.items()
        )
        for fields in right
    )


def _every_target(suits: Callable[[str], Any]) -> Callable[[Any], bool]:
    def applies(key: Any) -> bool:
        right = targets(key)
        return bool(right) and all(map(suits, right))

    return applies


def _is_phrase(target: str) -> bool:
    return len(target) <= LONGEST_PHRASE and target[0] not in "{[/" and read.letter_of(target) is None


GRADERS = (
    Grader(
        "exact",
        exact,
        title="Exact match",
        asks="Is the reply the target, character for character? Only the white space around it is ignored.",
        fails="It fails a right answer in other words, in another letter case or with a full stop added, "
        "and 007 is not 7. An empty reply fails. An item with no target gets no grade.",
        monitor="Replies that fail here and pass a looser grader: many of them point to the prompt's format "
        "instruction, and not to the model's knowledge.",
        use="Labels, codes and short answers whose form the prompt fixes.",
        applies=_every_target(bool),
    ),
    Grader(
        "contains",
        contains,
        title="Contains the target",
        asks="Does the target stand in the reply as whole words, in any letter case? 4 is not found in 42.",
        fails="It passes a reply that names the target and rejects it, or that lists every candidate. "
        "An empty reply fails. An item with no target gets no grade.",
        monitor="The length of passing replies, and passes that exact match does not share.",
        use="Short facts that may come inside a sentence.",
        applies=_every_target(_is_phrase),
    ),
    Grader(
        "pattern",
        pattern,
        title="Matches a pattern",
        asks="Does the target, read as a regular expression such as /colou?r/i, match anywhere in the reply?",
        fails="A loose pattern passes wrong replies. An empty reply fails, whatever the pattern. A pattern "
        "that is too long, or that needs back-references or look-around, gets no grade.",
        monitor="Patterns that every arm passes, and items with no grade.",
        use="Answers with a few accepted spellings or a fixed shape.",
        applies=_every_target(lambda target: read.is_slashed(target) and read.compiled(target)),
    ),
    Grader(
        "number",
        number,
        title="Same number",
        asks="Is the last number in the reply equal to the target? 1,200.50 and $1200.5 are one number.",
        fails="It reads the wrong number when the reply goes on after its answer. It knows no units, "
        "fractions, decimal commas or tolerance. A reply with no number fails, and a target with none "
        "gets no grade.",
        monitor="Failed replies that hold the target earlier in their text.",
        use="Arithmetic and counting, where the working comes before the answer.",
        applies=_every_target(read.is_number),
    ),
    Grader(
        "choice",
        choice,
        title="Same choice",
        asks="Is the chosen letter the target's? It is the letter after the last “answer:” or “answer is”, "
        "or else a letter that opens the reply, as in “B) Paris”.",
        fails="A reply that gives the option's words and no letter fails, and so does an empty one. "
        "A target that is not one capital letter gets no grade.",
        monitor="The score of the commonest letter, and failed replies that name no letter.",
        use="Multiple choice with lettered options.",
        applies=_every_target(read.letter_of),
    ),
    Grader(
        "set",
        same_set,
        title="Same set",
        asks="Does the reply list exactly the target's members, in any order and letter case? A list is a "
        "JSON array, or is split at commas, semicolons and line ends.",
        fails="One member too many or too few fails the item, and a comma inside a member splits it. "
        "An empty reply fails: the empty set is written []. An item with no target gets no grade.",
        monitor="Failed replies that put a sentence around their list.",
        use="Tags, extracted names and other answers without an order.",
        applies=_every_target(read.is_list),
    ),
    Grader(
        "json_field",
        json_field,
        title="JSON fields",
        asks="Does the JSON object in the reply give each field of the target, with an equal value?",
        fails="Fields that the target does not name go unchecked. A reply with no whole JSON object fails. "
        "A target that is not a JSON object with a field gets no grade.",
        monitor="Failed replies that are not JSON at all, apart from those with a wrong value.",
        use="Structured extraction and the arguments of a tool call.",
        applies=_every_target(lambda target: target.startswith("{") and read.json_in(target, "{}")),
    ),
)
