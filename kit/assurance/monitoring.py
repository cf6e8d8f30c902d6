"""The monitoring board: which runs of one arm may be differenced, and whether they held their bands."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec

from kit import display
from kit.analysis.measures import PLACES
from kit.analysis.scored_run import ScoredRun
from kit.assurance.experiments import Experiments
from kit.assurance.linked_figures import ripples_of
from kit.assurance.noise import IDENTICAL, NEVER_ASKED, replies_of
from kit.assurance.outcomes import Band, Deviation, Guard, HistoryBlock, HistoryRow, Monitoring
from kit.assurance.scope import few
from kit.store.files import digest
from kit.store.runs import Kind, Reason, Run

LEAST_TIME_BAND = 0.5
DRIFTS_IN_A_BAND = 3

_GUARDS: tuple[tuple[str, str, Callable[[Run], object]], ...] = (
    ("corpus", "The planned items, and each one's input.", lambda run: run.planned),
    ("prompt", "Every part of the prompt, as sent.", lambda run: run.setup.prompt),
    (
        "model",
        "The model's name, and its weights where known.",
        lambda run: (run.setup.model, run.setup.weights),
    ),
    (
        "settings",
        "What was sent beside the prompt, the repeats, and any layer or attack.",
        lambda run: (run.setup.settings, run.setup.streamed, run.repeats, run.layers, run.attacks),
    ),
)
_BLOCKS = (
    ("Floors", (Kind.FLOOR,)),
    ("Model runs", (Kind.MODEL, Kind.IMPORTED)),
    ("Repeats", (Kind.REPEAT,)),
    ("Attacks", (Kind.ATTACK,)),
)


@dataclass(frozen=True)
class _Width:
    """A band, and the evidence for it."""

    size: float
    shown: str
    evidence: str


def _score_band(scope: Experiments, run: ScoredRun) -> _Width:
    """Its size is in items."""
    arm = scope.project.task.arm_of(run.run)
    if arm and arm.replayable:
        return _Width(0, "exact", "The arm is plain code, with no chance in it.")
    series = [one for one in scope.series if one.speaks_for(run) and not one.judge]
    passes = [each for one in series for each in one.passes if each.source == IDENTICAL]
    repeats = display.count(len(passes), "repeat")
    if passes and not any(each.flips for each in passes):
        return _Width(0, "exact", f"Every grade held over {repeats}.")
    drift = max((abs(each.change) for each in passes), default=0) * len(run.run.planned)
    size = max(1, math.ceil(round(drift, PLACES)))
    evidence = f"The worst drift over {repeats}, and at least one." if passes else "No repeats, so the least step."
    return _Width(size, f"± {scope.count(size)}", evidence)


def _time_band(scope: Experiments, run: ScoredRun) -> _Width | None:
    """Its size is a share of the earlier median. With no measured drift there is no band."""
    drifts = []
    for other in scope.scored.values() if run.run.kind is not Kind.FLOOR else ():
        alike = (other.run.arm, other.run.setup, other.run.machine) == (
            run.run.arm,
            run.run.setup,
            run.run.machine,
        )
        if alike and other.run.repeats > 1 and not other.run.layers:
            medians = other.columns.median_seconds
            drifts += [max(medians) / min(medians) - 1] if medians[1:] else []
    if not drifts:
        return None
    size = max(LEAST_TIME_BAND, DRIFTS_IN_A_BAND * max(drifts))
    evidence = (
        f"Repeats drifted by {display.percent(max(drifts))}; "
        f"the band is {DRIFTS_IN_A_BAND} times that, and at least half."
    )
    return _Width(size, f"up to {display.percent(size)} slower", evidence)


def _differing(before: ScoredRun, after: ScoredRun) -> tuple[str, ...]:
    names = [name for name, _, value in _GUARDS if value(before.run) != value(after.run)]
    return (*names, *["grader"] * (before.headline != after.headline))


def _deviations(scope: Experiments, before: ScoredRun, after: ScoredRun) -> Iterator[Deviation]:
    # What the earlier run never got to ask is no baseline, and what the later one has yet to ask is no drift.
    asked = [
        name
        for name in before.scores()
        if all(before.columns.reasons[slot] not in NEVER_ASKED for slot in before.slots(name))
        and all(after.columns.reasons[slot] is not Reason.NOT_RUN for slot in after.slots(name))
    ]
    old, new = before.scores(), after.scores()
    was, now = (round(math.fsum(scores[name] or 0 for name in asked), PLACES) for scores in (old, new))
    moved = [name for name in asked if (old[name] or 0) != (new[name] or 0)]
    ids = {"before": before.run.id, "after": after.run.id}
    band = _score_band(scope, before)
    if abs(now - was) > band.size + 1e-9 or (moved and not band.size):
        lost = sum(new[name] is None for name in moved)
        cause = (
            "The replies are the same, so the grader moved."
            if replies_of(before) == replies_of(after)
            else "No guard moved."
        )
        yield Deviation(
            figure=f"{scope.unit.capitalize()}s passed",
            was=f"{display.number(was)} of {len(asked):,}",
            now=f"{display.number(now)} of {len(asked):,}",
            band=band.shown,
            changed=f"{cause} {scope.count(len(moved))} got another grade, {lost:,} of them for want of an answer.",
            **ids,
        )
    first, second = (scope.results.runs[name].spend.median_seconds for name in ids.values())
    slack = _time_band(scope, before) if before.run.machine == after.run.machine else None
    if slack and first and second and second > first * (1 + slack.size):
        yield Deviation(
            figure="Median time",
            was=display.duration(first),
            now=display.duration(second),
            band=slack.shown,
            changed="No guard moved, and the machine is described alike.",
            **ids,
        )


def _guards(run: Run | None) -> Iterator[Guard]:
    for name, about, value in _GUARDS:
        shown = digest(msgspec.json.encode(value(run), order="sorted"))[:8] if run else display.NOT_MEASURED
        yield Guard(name=name, about=about, value=shown)


def _bands(scope: Experiments) -> Iterator[Band]:
    """Those of each arm's latest runs. Sets that share a band share its row."""
    latest = {(run.arm, run.set): run for run in sorted(scope.main_runs, key=lambda run: run.started or "")}
    sets: defaultdict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    for facts in scope.main_runs:
        if latest[facts.arm, facts.set] is facts:
            run, arm = scope.scored[facts.id], facts.label if facts.source else facts.arm
            widths = {"Score": _score_band(scope, run), "Median time": _time_band(scope, run)}
            for figure, width in widths.items():
                if width:
                    sets[arm, figure, width.shown, width.evidence].append(facts.set)
    for (arm, figure, shown, evidence), names in sets.items():
        yield Band(arm=arm, set=few(names), figure=figure, width=shown, evidence=evidence)


def _finished(scope: Experiments, run: ScoredRun) -> bool:
    return not scope.results.runs[run.run.id].unfinished


def _in_order(scope: Experiments) -> list[ScoredRun]:
    """By time. Within one second, a run follows the one that it supersedes."""

    def place(run: ScoredRun) -> tuple[str, bool, str]:
        return run.run.started or "", not scope.results.runs[run.run.id].superseded_by, run.run.id

    return sorted(scope.scored.values(), key=place)


def monitoring_of(scope: Experiments) -> Monitoring:
    lines: defaultdict[tuple[object, ...], list[ScoredRun]] = defaultdict(list)
    for run in _in_order(scope):
        lines[run.run.arm, run.run.set, run.run.kind, bool(run.run.layers)].append(run)
    rows: list[HistoryRow] = []
    deviations: list[Deviation] = []
    broken = 0
    for line in lines.values():
        rows.append(HistoryRow(run=line[0].run.id, previous=None, differing=(), change=None))
        before, standing = line[0], 0
        for after in line[1:]:
            differing, change, found = _differing(before, after), None, []
            if not differing:
                was, now = (scope.results.runs[run.run.id].score.rate for run in (before, after))
                change, found = round(now - was, PLACES), list(_deviations(scope, before, after))
            rows.append(HistoryRow(run=after.run.id, previous=before.run.id, differing=differing, change=change))
            deviations += found
            # A breach stays in the history, and fails the gate until a later run is whole and holds.
            # A canary can add a breach, and can neither clear one nor become the baseline.
            if _finished(scope, after) or not _finished(scope, before):
                before, standing = after, len(found)
            else:
                standing += len(found)
        broken += standing
    blocks = (
        HistoryBlock(heading=heading, rows=tuple(row for row in rows if scope.scored[row.run].run.kind in kinds))
        for heading, kinds in _BLOCKS
    )
    return Monitoring(
        guards=tuple(_guards(scope.scored[scope.lead.id].run if scope.lead else None)),
        bands=tuple(_bands(scope)),
        history=tuple(block for block in blocks if block.rows),
        deviations=tuple(deviations),
        ripples=tuple(ripples_of(scope)),
        differenced=sum(row.change is not None for row in rows),
        broken_bands=broken,
    )
