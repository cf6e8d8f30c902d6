"""Turns the heads' scores into a reading."""

from datetime import date

import numpy as np

from kit.payapp.local.base import Array
from kit.payapp.local.encoder import softmax
from kit.payapp.local.masking import MaskedNote
from kit.payapp.notes.events import EFFECTS, Effect, Question, Reading, Subject

# The date head also reads a layer this far below the last, where tokens have kept more of their own meaning.
DATE_LAYER_GAP = 4


def choices(subject: Subject) -> tuple[Effect, ...]:
    """The effects that the first scores of the effect head stand for."""
    return (Effect.NONE, *EFFECTS[subject])


def decide(question: Question, note: MaskedNote, effect_scores: Array, date_scores: Array) -> Reading:
    """`date_scores` has one score for "no date is given", then one for each date that the model saw."""
    effects = choices(question.subject)
    chances = dict(zip(effects, softmax(effect_scores[: len(effects)]).tolist(), strict=True))
    # Returned and installed both end a ticket's standing, so doubt between them changes no pack.
    gone = {Effect.RETURNED, Effect.INSTALLED}
    outcomes = {
        effect: sum(chances[each] for each in gone) if effect in gone else chance for effect, chance in chances.items()
    }
    effect = max(effects, key=lambda each: (outcomes[each], chances[each]))
    if effect is Effect.NONE:
        return Reading(effect, confidence=outcomes[effect])

    days: dict[date | None, float] = {}
    candidates = [None, *(each.mention.day for each in note.dates)]
    for day, chance in zip(candidates, softmax(date_scores).tolist(), strict=False):
        days[day] = days.get(day, 0.0) + chance
    day = max(days, key=lambda each: days[each])
    return Reading(effect, day, confidence=outcomes[effect] * days[day])


def pool(layers: list[Array], claim_start: int, dates: tuple[int, ...]) -> tuple[Array, Array]:
    """What the two heads read: the mean over the claim; and the first token, then each date."""
    places = [0, *dates]
    by_date = np.concatenate([layers[-1][places], layers[-1 - DATE_LAYER_GAP][places]], axis=1)
    return layers[-1][claim_start:-1].mean(axis=0), by_date
