"""Sentences that interpret a figure. The facts choose them, so they cannot outlive the facts."""

from kit import display
from kit.analysis.measures import Comparison, Rate, Standing


def score_sentence(label: str, score: Rate, unit: str) -> str:
    """The headline, the score on decided items and the coverage, which always travel together."""
    head = (
        f"{label} passed {display.number(score.passed)} of {display.count(score.items, unit)}: "
        f"{display.percent(score.rate)} (95% interval {display.interval(score.low, score.high)})"
    )
    if not score.errors:
        return f"{head}, with an answer for every one (coverage 100%)."
    if score.decided_rate is None:
        return f"{head}; none had a gradable answer (coverage 0%), so there is no score on decided {unit}s."
    return (
        f"{head}; {display.number(score.errors)} had no gradable answer (coverage "
        f"{display.percent(score.coverage)}), and the score on the rest is {display.percent(score.decided_rate)}."
    )


def comparison_sentence(pair: Comparison, a: str, b: str, unit: str) -> str:
    p = display.p_value(pair.adjusted_p)
    test = f"{'adjusted ' if pair.adjusted_p != pair.p else ''}p {p if p.startswith('<') else '= ' + p}"
    spread = f"95% interval {display.points(pair.low)} to {display.points(pair.high)}"
    if pair.standing is not Standing.NOT_SEPARATED:
        side = "ahead of" if pair.standing is Standing.AHEAD else "behind"
        return f"{a} is {side} {b} by {display.size_in_points(pair.difference)} points ({spread}; {test})."
    sentence = f"{a} and {b} are not separated: the gap is {display.points(pair.difference)} points ({spread}; {test})."
    if pair.rests_on_missing:
        return (
            f"{sentence} The gap rests on missing answers: it does not hold on the "
            f"{display.count(pair.decided, unit)} that both answered."
        )
    if pair.interval_disagrees:
        sentence += " The interval excludes 0, but the test decides, and it does not separate them."
    if pair.items_needed and pair.items_needed > pair.items:
        sentence += f" About {display.count(pair.items_needed, unit)} would separate a gap of that size."
    return sentence
