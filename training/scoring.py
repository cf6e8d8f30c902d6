"""Scores readings against known answers, and sets the threshold for referral."""

from collections.abc import Sequence

from msgspec import Struct

from kit.payapp.notes.events import Reading
from training.examples import Example

# At about 1.3 questions a pack, this refers some 10% of packs.
REFERRED_SHARE = 0.08


class Score(Struct, frozen=True):
    questions: int
    effect_right: int
    right: int
    unsure: int
    wrong_and_sure: int

    def __str__(self) -> str:
        return (
            f"{self.right} of {self.questions} right ({self.right / self.questions:.1%}), "
            f"effect alone {self.effect_right}, unsure {self.unsure}, wrong and sure {self.wrong_and_sure}"
        )


def is_right(example: Example, reading: Reading) -> bool:
    return (reading.effect, reading.day) == (example.effect, example.day)


def score(examples: Sequence[Example], readings: Sequence[Reading]) -> Score:
    pairs = list(zip(examples, readings, strict=True))
    return Score(
        questions=len(pairs),
        effect_right=sum(reading.effect is example.effect for example, reading in pairs),
        right=sum(is_right(*pair) for pair in pairs),
        unsure=sum(not reading.sure for reading in readings),
        wrong_and_sure=sum(reading.sure and not is_right(example, reading) for example, reading in pairs),
    )


def mistakes(examples: Sequence[Example], readings: Sequence[Reading]) -> str:
    """A line for each reading that is wrong or unsure, the most confident first."""
    pairs = sorted(zip(examples, readings, strict=True), key=lambda pair: -(pair[1].confidence or 0.0))
    return "".join(
        f"{'unsure' if is_right(example, reading) else 'wrong'} {reading.confidence:.3f} "
        f"{example.question.record} is {example.effect} {example.day or ''}, "
        f"read {reading.effect} {reading.day or ''}: {example.question.text}\n"
        for example, reading in pairs
        if not (reading.sure and is_right(example, reading))
    )


def threshold(readings: Sequence[Reading]) -> float:
    """The confidence that the least confident `REFERRED_SHARE` of readings fall below.

    A quantile rests on every reading. A threshold set just above the worst mistake would rest on one.
    """
    confidences = sorted(reading.confidence or 0.0 for reading in readings)
    return confidences[int(REFERRED_SHARE * len(confidences))]
