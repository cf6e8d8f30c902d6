"""The ripple map: figures that move together."""

from collections.abc import Iterator

from kit import display
from kit.assurance.experiments import Experiments
from kit.assurance.outcomes import Ripple
from kit.store.runs import Kind


def ripples_of(scope: Experiments) -> Iterator[Ripple]:
    if not (lead := scope.lead):
        return
    yield from _between_graders(scope, lead.id)
    if loss := next((loss for loss in scope.losses if loss.touched), None):
        before, after = loss.before, loss.after
        yield Ripple(
            cause="Missing answers",
            effect=f"Coverage, and the score on decided {scope.unit}s",
            measured=True,
            evidence=f"{loss.what}: coverage goes from {display.percent(before.coverage)} to "
            f"{display.percent(after.coverage)}, and the headline moves "
            f"{display.points(after.rate - before.rate)} points.",
        )
    if varied := [one for one in scope.series_for(lead.id) if one.varied]:
        worst = display.size_in_points(max(one.worst for one in varied))
        evidence = f"Equivalent input moved {lead.label} by up to {worst} points."
        yield Ripple(cause="The input's wording", effect="The headline", measured=True, evidence=evidence)
    reasoned = [
        (f"The number of {scope.unit}s", "The interval", "Four times as many halve its width."),
        (
            f"An edit to the {scope.unit}s",
            "Coverage and the headline",
            "Answers to the old input become stale.",
        ),
    ]
    if any(run.spend.input_tokens for run in scope.main_runs):
        reasoned.append(("The prompt's length", "Tokens, cost and time", "The prompt is sent with every call."))
    if any(run.spend.calls for run in scope.main_runs if run.kind is Kind.MODEL):
        reasoned.append(("Retries", "Time and the daily cap", "Each retry is one more call."))
    for cause, effect, evidence in reasoned:
        yield Ripple(cause=cause, effect=effect, measured=False, evidence=evidence)


def _between_graders(scope: Experiments, name: str) -> Iterator[Ripple]:
    """Early parts of the headline feed later ones. Each is paired with the one that it drags down most."""
    run = scope.scored[name]
    parts = [part for part in scope.project.task.parts if part in run.graders]
    failed = {part: {item for item, score in run.scores(part).items() if score == 0} for part in parts}
    title = {part: scope.results.graders[part].title for part in parts}
    for place, part in enumerate(parts):
        shared = {later: len(failed[part] & failed[later]) for later in parts[place + 1 :]}
        later = max(shared, key=shared.__getitem__, default=None)
        if later and shared[later]:
            yield Ripple(
                cause=title[part],
                effect=title[later],
                measured=True,
                evidence=f"In {name}, the first is wrong on {scope.count(len(failed[part]))}, "
                f"and the second on {shared[later]:,} of those.",
            )
