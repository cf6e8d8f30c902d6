"""All scored runs to the project's results: who leads, against whom, and where each arm fits."""

from collections import Counter, defaultdict
from itertools import combinations, pairwise

from kit.analysis.attack_summary import attack_facts
from kit.analysis.comparisons import compare_runs, shared_items
from kit.analysis.grader_summary import grader_facts
from kit.analysis.run_summary import run_facts
from kit.analysis.scored_run import ScoredRun
from kit.analysis.summaries import Fit, Results, RunFacts, SetFacts
from kit.project import Project
from kit.stats.paired import percentile
from kit.store.items import ItemSet
from kit.store.runs import Kind, Run

_MOST_RUNS_FOR_ALL_PAIRS = 4
_LONGEST_LABEL = 48


def results_of(project: Project, scored: dict[str, ScoredRun]) -> Results:
    runs = _run_facts(project, scored)
    ranked = {
        # By items passed, so that a perfect score on three items does not lead a run of thousands.
        name: sorted(
            (run for run in runs.values() if run.main and run.set == name),
            key=lambda run: (-run.score.passed, run.score.errors),
        )
        for name in project.sets
    }
    measured = sorted((name for name in ranked if ranked[name]), key=lambda name: -len(project.sets[name].items))
    choosing = next((name for name in measured if not project.set_configs[name].blind), next(iter(measured), None))
    chosen_order = [run.arm for run in ranked[choosing]] if choosing else []
    floors = {
        name: _first_of([run for run in ranking if run.kind is Kind.FLOOR], chosen_order)
        for name, ranking in ranked.items()
    }
    lead, reason = _lead(project, runs, *_lead_by_rule(project, ranked, measured, chosen_order))
    rival = None
    if lead:
        others = [run for run in ranked[lead.set] if run is not lead and shared_items(scored[run.id], scored[lead.id])]
        others.sort(key=lambda run: run.arm == lead.arm)
        rival = floors[lead.set] if floors[lead.set] in others else next(iter(others), None)
    pairs = [(lead.id, rival.id)] if lead and rival else []
    for name, ranking in ranked.items():
        pairs += [(a, b) for a, b in _pairs(ranking, floors[name]) if (a, b) not in pairs and (b, a) not in pairs]
    beside = [
        (scored[run.id], scored[floor.id])
        for run in runs.values()
        if run.kind in (Kind.ATTACK, Kind.REPEAT) and (floor := floors[run.set]) and floor.arm != run.arm
    ]
    fit_slice = next(iter(lead.slices), None) if lead else None
    order = sorted(project.sets, key=lambda name: not lead or name != lead.set)
    first = sorted(runs.values(), key=lambda run: (run is not lead, not run.main, -run.score.passed))
    return Results(
        sets={name: _set_facts(project, project.sets[name], ranked[name], floors[name]) for name in order},
        graders=grader_facts(project, (scored[run.id] for run in first)),
        runs=runs,
        comparisons=tuple(
            compare_runs([(scored[a], scored[b]) for a, b in pairs if shared_items(scored[a], scored[b])])
        ),
        side_comparisons=tuple(compare_runs([pair for pair in beside if shared_items(*pair)])),
        attacks=tuple(
            attack_facts(project.task, run, scored.get(run.run.clean or ""))
            for run in scored.values()
            if run.run.kind is Kind.ATTACK
        ),
        lead=lead.id if lead else None,
        lead_reason=reason,
        rival=rival.id if rival else None,
        choosing_set=choosing,
        fit_slice=fit_slice,
        fits=_fits(project, ranked[lead.set], fit_slice) if lead and fit_slice else (),
    )


def _run_facts(project: Project, scored: dict[str, ScoredRun]) -> dict[str, RunFacts]:
    replaced = {run.run.supersedes: name for name, run in scored.items() if run.run.supersedes}
    plain = {
        name: (run.run.set, _short_name(run.run))
        for name, run in scored.items()
        if run.run.kind not in (Kind.ATTACK, Kind.REPEAT) and name not in replaced
    }
    runs_of_arm = Counter(plain.values())

    def label(name: str, run: ScoredRun) -> str:
        # An imported arm's name may quote its prompt, which is text.
        hidden = run.run.source and not project.config.publish_text
        return plain[name][1] if name in plain and runs_of_arm[plain[name]] == 1 and not hidden else name

    return {name: run_facts(project, run, label(name, run), replaced.get(name)) for name, run in scored.items()}


def _short_name(run: Run) -> str:
    """An arm's name, without the provider in front of a model's."""
    name = run.arm.rpartition("/")[2] if run.arm == run.setup.model else run.arm
    return name if 0 < len(name) <= _LONGEST_LABEL else run.id


def _first_of(runs: list[RunFacts], arms: list[str]) -> RunFacts | None:
    return min(runs, key=lambda run: arms.index(run.arm) if run.arm in arms else len(arms), default=None)


def _lead(
    project: Project, runs: dict[str, RunFacts], by_rule: RunFacts | None, why: str
) -> tuple[RunFacts | None, str]:
    if not (named := project.config.lead):
        return by_rule, why
    if named not in runs:
        cause = f"the lead run {named!r} is not in runs/; there are: {', '.join(runs) or 'none'}"
        raise project.config_error(cause, f'"{named}"')
    return runs[named], "report.toml names it" + (f", and {why}" if runs[named] is by_rule else "")


def _lead_by_rule(
    project: Project, ranked: dict[str, list[RunFacts]], measured: list[str], arms: list[str]
) -> tuple[RunFacts | None, str]:
    blind = next((name for name in measured if project.set_configs[name].blind), None)
    if blind and any(not project.set_configs[name].blind for name in measured):
        return _first_of(ranked[blind], arms), "its arm did best on the set that was open to its authors"
    if not measured:
        return None, "there is no run"
    ranking = ranked[measured[0]]
    if len(ranking) == 1:
        return ranking[0], "it is the only run on its set"
    return ranking[0], "it passed the most, and picking the best of several flatters it a little"


def _pairs(ranking: list[RunFacts], floor: RunFacts | None) -> list[tuple[str, str]]:
    names = [run.id for run in ranking]
    if floor:
        return [(name, floor.id) for name in names if name != floor.id]
    if len(names) <= _MOST_RUNS_FOR_ALL_PAIRS:
        return list(combinations(names, 2))
    return list(dict.fromkeys([*((names[0], name) for name in names[1:]), *pairwise(names)]))


def _set_facts(project: Project, item_set: ItemSet, ranking: list[RunFacts], floor: RunFacts | None) -> SetFacts:
    items, config = item_set.items.values(), project.set_configs[item_set.name]
    slices: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for item in items:
        for label, value in item.slices.items():
            slices[label][value] += 1
    subjects = {item.cluster for item in items}
    return SetFacts(
        name=item_set.name,
        about=config.about,
        blind=config.blind,
        items=len(items),
        subjects=None if None in subjects else len(subjects),
        median_characters=int(percentile(sorted(len(item.input) for item in items), 0.5)) if items else None,
        counts=item_set.counts,
        slices={label: dict(sorted(values.items())) for label, values in slices.items()},
        skipped=item_set.skipped[:50],
        sample=next(iter(item_set.items), None),
        ranking=tuple(run.id for run in sorted(ranking, key=lambda run: -run.score.rate)),
        graders=tuple(dict.fromkeys(name for run in ranking for name in run.grades)),
        best_floor=floor.id if floor else None,
    )


def _fits(project: Project, ranking: list[RunFacts], label: str) -> tuple[Fit, ...]:
    least = project.config.terms.least_lower_bound
    by_value = defaultdict(list)
    for run in ranking:
        for part in run.slices.get(label, ()):
            by_value[part.value].append((run.id, part.score))
    fits = []
    for value, scores in sorted(by_value.items()):
        top = max((score for _, score in scores), key=lambda score: score.passed)
        best = tuple(name for name, score in scores if score.passed == top.passed)
        enough = None if least is None or top.low < least <= top.high else top.low >= least
        fits.append(Fit(value=value, best=best, score=top, enough=enough))
    return tuple(fits)
