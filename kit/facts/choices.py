"""The choices behind the headline, each with what its alternative would have given."""

import math
from collections.abc import Callable, Iterator

from kit import display
from kit.analysis.measures import Rate
from kit.analysis.summaries import Results, RunFacts
from kit.findings.finding import Choice
from kit.stats.levels import ALPHA, Z
from kit.stats.paired import unpaired_p
from kit.stats.shares import wilson

_MATERIAL = 0.01  # An alternative that moves a figure by a point or more is shown in full.
_KIT = "Evidence Kit's scoring rules"


def _shown(run: RunFacts, score: Rate) -> str:
    passed = f"{display.number(score.passed)} of {display.number(score.items)}"
    return f"{run.label} passes {passed}, {display.percent(score.rate)}"


def _station(results: Results, lead: RunFacts) -> Iterator[Choice]:
    def moved(run: RunFacts) -> list[tuple[float, str]]:
        return [(abs(grade.own.rate - grade.final.rate), name) for name, grade in run.grades.items() if grade.own]

    if not (own := lead.grades[lead.grader].own):
        return
    chosen, alternative = _shown(lead, lead.score), _shown(lead, own)
    mains = [run for run in results.runs.values() if run.main and moved(run)]
    most = max(mains, key=lambda run: max(moved(run))[0], default=lead)
    size, grader = max(moved(most))
    if size and (before := most.grades[grader].own):
        where = f". The station matters most for the grader {grader} on the {most.set} set, where "
        chosen += where + _shown(most, most.grades[grader].final)
        alternative += where + _shown(most, before)
    yield Choice(
        topic="With or without the station",
        chosen="Grade the answer after the station has recomputed it",
        alternative="Grade the arm's own answer",
        reason="A user is shown the recomputed answer, so that is the one which has to be right.",
        source="The task's procedure",
        chosen_result=chosen,
        alternative_result=alternative,
        material=size >= _MATERIAL,
    )


def _denominator(results: Results, lead: RunFacts) -> Iterator[Choice]:
    def gain(run: RunFacts) -> float:
        return (run.score.decided_rate or 0) - run.score.rate

    most = max((run for run in results.runs.values() if run.main), key=gain, default=lead)
    runs = [lead, *([most] if most is not lead and gain(most) else [])]
    yield Choice(
        topic="Missing answers in or out of the denominator",
        chosen="Divide by all planned items",
        alternative="Divide by the items that have a gradable answer",
        reason="Otherwise an arm could raise its score by failing to answer.",
        source=_KIT,
        chosen_result="; ".join(_shown(run, run.score) for run in runs),
        alternative_result="; ".join(
            f"{run.label} passes {display.number(run.score.passed)} of {display.number(run.score.decided)}, "
            f"{display.percent(run.score.decided_rate)}"
            for run in runs
        ),
        material=gain(most) >= _MATERIAL,
    )


def _population(results: Results, lead: RunFacts) -> Iterator[Choice]:
    blind = bool(results.sets[lead.set].blind)
    twins = (
        results.runs[name] for facts in results.sets.values() if bool(facts.blind) != blind for name in facts.ranking
    )
    twin = next((run for run in twins if run.arm == lead.arm), None)
    yield Choice(
        topic="The open set or the blind one",
        chosen=f"Lead with a set that {'the authors never saw' if blind else 'is not declared blind'}",
        alternative=f"Lead with a set that the arms' authors {'had seen' if blind else 'never saw'}",
        reason="A score on items that were seen during tuning overstates the score on new ones."
        if blind or twin
        else "No run of this arm on a blind set exists.",
        source="corpus/report.toml",
        chosen_result=_shown(lead, lead.score),
        alternative_result=_shown(twin, twin.score) if twin else None,
        material=twin is None or abs(twin.score.rate - lead.score.rate) >= _MATERIAL,
    )


def _grader(results: Results, lead: RunFacts) -> Iterator[Choice]:
    others = [grade for name, grade in lead.grades.items() if name != lead.grader]
    if others:
        other = max(others, key=lambda grade: abs(grade.final.rate - lead.score.rate))
        yield Choice(
            topic="The headline grader",
            chosen=f"Lead with {lead.grader}",
            alternative=f"Lead with {other.grader}, the grader that differs most",
            reason="Unless report.toml names one, the first grader that fits the form of the answers leads. "
            "Whether it was named before its scores were known cannot be checked.",
            source="The task's graders, or the log's",
            chosen_result=_shown(lead, lead.score),
            alternative_result=_shown(lead, other.final),
            material=abs(other.final.rate - lead.score.rate) >= _MATERIAL,
        )


def _independence(results: Results, lead: RunFacts) -> Iterator[Choice]:
    score = lead.score
    if score.clusters:
        low, high = wilson(score.passed, score.items)
        yield Choice(
            topic="What counts as one observation",
            chosen=f"Each of the {display.number(score.clusters)} clusters",
            alternative=f"Each of the {display.number(score.items)} items",
            reason="Items that share a subject tend to pass or fail together, so they tell less than their number.",
            source=_KIT,
            chosen_result=f"interval {display.interval(score.low, score.high)}",
            alternative_result=f"interval {display.interval(low, high)}",
            material=low - score.low >= _MATERIAL,
        )


def _interval(results: Results, lead: RunFacts) -> Iterator[Choice]:
    score = lead.score
    reach = Z * math.sqrt(score.rate * (1 - score.rate) / (score.effective_items or score.items))
    low, high = max(0.0, score.rate - reach), min(1.0, score.rate + reach)
    yield Choice(
        topic="The interval",
        chosen="Wilson's score interval",
        alternative="The normal approximation",
        reason="The approximation is too narrow near 0% and 100%, where it claims certainty.",
        source="Wilson (1927)",
        chosen_result=display.interval(score.low, score.high),
        alternative_result=display.interval(low, high),
        material=max(abs(low - score.low), abs(high - score.high)) >= _MATERIAL,
    )


def _pairing(results: Results, lead: RunFacts) -> Iterator[Choice]:
    pair = next((pair for pair in results.comparisons if (pair.a, pair.b) == (lead.id, results.rival)), None)
    if pair and pair.both is not None and pair.only_a is not None and pair.only_b is not None:
        p = unpaired_p(pair.both + pair.only_a, pair.both + pair.only_b, pair.items)
        yield Choice(
            topic=f"How {lead.label} is tested against {results.runs[pair.b].label}",
            chosen="An exact paired test",
            alternative="An unpaired test of two rates",
            reason="Both answered the same items, and only those on which they differ say which is better.",
            source="Fisher (1935), flipping the sign of each cluster" if pair.clusters else "McNemar (1947)",
            chosen_result=f"p: {display.p_value(pair.p)}",
            alternative_result=f"p: {display.p_value(p)}",
            material=(p < ALPHA) != (pair.p < ALPHA),
        )


_CHOICES: tuple[Callable[[Results, RunFacts], Iterator[Choice]], ...] = (
    _station,
    _denominator,
    _population,
    _grader,
    _independence,
    _interval,
    _pairing,
)


def choices_of(results: Results) -> list[Choice]:
    if results.lead is None:
        return []
    return [choice for choose in _CHOICES for choice in choose(results, results.runs[results.lead])]
