"""Scores, counts and answers from the loose values that logs hold."""

import math
from typing import Any

from kit.store.runs import Answer, Message, Reason, RecordedGrade, Usage

CUT_OFF = frozenset({"length", "max_tokens", "model_length", "max_output_tokens"})

_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = dict.fromkeys(["true", "yes", "pass", "passed", "correct"], 1.0) | dict.fromkeys(
    ["false", "no", "fail", "failed", "incorrect", "wrong"], 0.0
)


def number(value: Any) -> float | None:
    """A finite number, which may be written as text."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def score(value: Any) -> float | None:
    if isinstance(value, str):
        word = value.strip()
        known = _LETTERS.get(word, _WORDS.get(word.lower()))
        if known is not None:
            return known
    return number(value)


def amount(value: Any) -> float | None:
    result = number(value)
    return result if result is not None and 0 <= result < 1e15 else None


def count(value: Any) -> int | None:
    result = amount(value)
    return None if result is None else int(result)


def usage(input: Any, output: Any, cached: Any = None, reasoning: Any = None) -> Usage | None:
    """None where nothing was counted, which tools write as zeros."""
    if not (count(input) or count(output)):
        return None
    return Usage(
        input_tokens=count(input),
        output_tokens=count(output),
        cached_tokens=count(cached),
        reasoning_tokens=count(reasoning),
    )


def replied(
    item: str,
    reply: str,
    grades: dict[str, RecordedGrade],
    *,
    repeat: int = 0,
    cut_off: bool = False,
    seconds: float | None = None,
    usage: Usage | None = None,
    messages: tuple[Message, ...] = (),
) -> Answer:
    """An empty or cut-off reply has its reason and keeps its grades: scoring decides what they are worth."""
    reason = Reason.TRUNCATED if cut_off else None if reply.strip() else Reason.EMPTY
    return Answer(
        item=item,
        repeat=repeat,
        value=None if reason else reply,
        reason=reason,
        reply=reply if reason and reply else None,
        seconds=seconds,
        usage=usage,
        grades=grades,
        messages=messages,
    )
