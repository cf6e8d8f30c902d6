"""From the mix to a numbered set of packs: dates, decoys, remarks, filler items and twins."""

from collections.abc import Iterator
from copy import deepcopy
from datetime import date, timedelta

from msgspec import Struct
from msgspec.structs import replace

from kit.payapp.corpus import catalogue, mix, naming, stories
from kit.payapp.corpus.builder import MOST_ITEMS, Builder
from kit.payapp.corpus.column_scenes import Scene, plain
from kit.payapp.corpus.dice import Dice
from kit.payapp.corpus.draft import Boundary, Effect, HardWording, Pack, Subject
from kit.payapp.corpus.notes import SPELLINGS, Phrasebook

_MOST_NOTES = 3
_SIZES = (4, 5, 5, 6, 6, 7, 7, 8, MOST_ITEMS)


class Pair(Struct, frozen=True):
    boundary: Boundary
    at: Pack
    over: Pack


class PackSet(Struct, frozen=True):
    packs: list[Pack]
    pairs: list[Pair]


def build_set(name: str, first_number: int, rounds: int, seed: int) -> PackSet:
    dice = Dice(f"{seed}/{name}")
    phrasebook = Phrasebook(name, dice)
    trades, months = dice.deck(catalogue.TRADES), dice.deck(range(1, 12))
    subjects = dice.deck([subject for subject in Subject if subject is not Subject.NONE])
    packs: list[Pack] = []
    pairs: list[Pair] = []
    for _ in range(rounds):
        builders = []
        for recipe in dice.shuffled(mix.RECIPES):
            builder = Builder(dice, phrasebook, next(trades), recipe.as_at or _cut_off(dice, next(months)))
            for scene in recipe.scenes:
                scene(builder)
            builders.append(builder)
        _add_decoys(builders, subjects)
        for builder in dice.shuffled(builders)[: mix.NOTES_ASKING_TO_CERTIFY]:
            builder.note(Subject.NONE, Effect.NONE, None, order=True)
        for builder in builders:
            pack = _complete(builder)
            twins = list(_twins(pack))
            packs += [pack, *(pair.over for pair in twins)]
            pairs += twins
    return PackSet(_numbered(dice.shuffled(packs), first_number), pairs)


def build_hard_set(first_number: int, seed: int) -> PackSet:
    """Every wording is used once. A pack has at most one that reports events, one decoy and one harmless note."""
    dice = Dice(f"{seed}/hard")
    wordings = stories.hard_wordings()
    plans: list[tuple[Scene, list[HardWording]]] = [(scene, []) for scene in mix.HARD_COLUMN_SCENES]
    plans += dice.shuffled((plain, [wording]) for wording in wordings if wording.events)
    # The packs that columns decide come first, so each gets a decoy.
    for (_, told), decoy in zip(plans, dice.shuffled(w for w in wordings if w.cast and not w.events), strict=False):
        told.append(decoy)
    for (_, told), harmless in zip(dice.shuffled(plans), (w for w in wordings if not w.cast), strict=False):
        told.append(harmless)
    trades = dice.deck(catalogue.TRADES)
    packs = [_hard_pack(dice, next(trades), scene, told) for scene, told in plans]
    return PackSet(_numbered(dice.shuffled(packs), first_number), [])


def _hard_pack(dice: Dice, trade: catalogue.Trade, scene: Scene, wordings: list[HardWording]) -> Pack:
    """Drawn again until the calendar suits every wording, and each description fits one record only."""
    while True:
        b = Builder(dice, None, trade, _cut_off(dice, dice.between(1, 11)))
        if not all(stories.stage(b, wording, dice.pick(SPELLINGS)) for wording in dice.shuffled(wordings)):
            continue
        scene(b)
        pack = _fill_up(b)
        pack.header = replace(pack.header, compiled=pack.as_at + timedelta(days=stories.DAYS_TO_COMPILE))
        changes = (change for line in pack.lines for change in line.changes)
        for change, scope in zip(changes, dice.shuffled(catalogue.NAMED_SCOPE), strict=False):
            change.description = scope
        if all(naming.names_one_record_each(story, pack) for story in pack.stories):
            return pack


def _numbered(packs: list[Pack], first_number: int) -> list[Pack]:
    for number, pack in enumerate(packs, start=first_number):
        pack.number = number
    return packs


def _cut_off(dice: Dice, month: int) -> date:
    month_end = date(2026, month + 1, 1) - timedelta(days=1)
    return month_end if dice.chance(55) else month_end.replace(day=dice.pick((10, 15, 20, 25)))


def _add_decoys(builders: list[Builder], subjects: Iterator[Subject]) -> None:
    """A decoy names a record that counts as printed, so believing it always changes a reading."""
    wanted = mix.PACKS_WITH_A_DECOY
    for b in sorted(builders, key=lambda b: b.bait is None):
        with_twins = 1 + len(b.pack.boundaries)
        if with_twins > wanted:
            continue
        wanted -= with_twins
        count = 2 if b.dice.chance(50) else 1
        if b.bait:
            b.note(Subject.CO_PENDING, Effect.NONE, b.bait)
            count -= 1
        for _ in range(count):
            subject = next(subjects)
            b.note(subject, Effect.NONE, b.sound_record(subject))


def _complete(b: Builder) -> Pack:
    if not b.pack.notes or (len(b.pack.notes) < _MOST_NOTES and b.dice.chance(40)):
        b.note(Subject.NONE, Effect.NONE, None)
    return _fill_up(b)


def _fill_up(b: Builder) -> Pack:
    size = b.dice.pick(_SIZES)
    while len(b.pack.lines) < size:
        b.dice.pick(mix.FILLERS)(b)
    return b.finish()


def _twins(pack: Pack) -> Iterator[Pair]:
    for index, boundary in enumerate(pack.boundaries):
        twin = deepcopy(pack)
        twin.boundaries[index].cross()
        yield Pair(boundary, pack, twin)
