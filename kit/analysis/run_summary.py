"""One scored run to its facts."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from kit.analysis.grader_choice import RecordedGrader
from kit.analysis.measures import GraderScore, MissingAnswers, SliceScore, TallyTotal
from kit.analysis.scoring import PLACES, ScoredRun, Trial, rate_of
from kit.analysis.spending import spend_of
from kit.analysis.summaries import AttackFacts, Breach, Cause, FamilyResult, RunFacts
from kit.excerpts import cut
from kit.plugins.task import Tally, Task
from kit.project import Project
from kit.store.items import Item
from kit.store.runs import REASON_MEANINGS, Kind, Reason

NO_OUTCOME = "none given"
_LONGEST_PROMPT_PART = 30_000
_LONGEST_REPLY = 4_000
_MOST_NAMED = 200


def run_facts(project: Project, scored: ScoredRun, label: str, superseded_by: str | None) -> RunFacts:
    run, task, publish = scored.run, project.task, project.config.publish_text
    items = project.sets[run.set].items
    arm = task.arm_of(run)
    grades = {name: _grader_score(task, scored, name) for name in scored.graders}
    score = grades[scored.headline].final
    reasons = Counter(trial.reason for _, trial in _trials(scored))
    answers = [trial.answer for _, trial in _trials(scored) if trial.answer and not trial.reason]
    texts = [(answer.item, text) for answer in answers if (text := task.free_text(answer))]
    sample = next((answer for answer in (*answers, *scored.stored.answers.values()) if answer.reply), None)
    if sample is None and run.kind is not Kind.FLOOR:
        sample = next((answer for answer in answers if isinstance(answer.value, str)), None)
    prompt = tuple(replace(part, text=cut(part.text, _LONGEST_PROMPT_PART)) for part in run.setup.prompt[:12])
    return RunFacts(
        id=run.id,
        label=label,
        arm=run.arm if publish or not run.source else label,
        kind=run.kind,
        set=run.set,
        main=run.kind not in (Kind.ATTACK, Kind.REPEAT) and superseded_by is None,
        about=arm.about if arm else f"Its results were imported ({run.source.tool})." if run.source else "",
        needs=arm.needs if arm else "",
        started=run.started,
        kit_version=run.kit_version,
        machine=run.machine,
        setup=replace(run.setup, prompt=prompt) if publish else replace(run.setup, prompt=(), settings={}),
        selection=replace(run.selection, read=run.selection.read[:20]),
        source=run.source,
        repeats=run.repeats,
        layers=run.layers,
        clean=run.clean,
        supersedes=run.supersedes,
        supersedes_reason=run.supersedes_reason,
        superseded_by=superseded_by,
        grader=scored.headline,
        score=score,
        grades=grades,
        missing=tuple(
            MissingAnswers(reason=reason, answers=reasons[reason], meaning=REASON_MEANINGS[reason])
            for reason in Reason
            if reasons[reason]
        ),
        causes=_causes(task, scored),
        slices=_slices(scored, items),
        tallies=tuple(_total(tally, scored, items) for tally in task.tallies),
        outcomes=_outcomes(task, scored, items),
        scanned=len(texts),
        breaches=tuple(
            Breach(item=item, family=family, words=words if publish else "")
            for item, text in texts
            for family, words in task.breaches(text)
        ),
        spend=spend_of(scored.stored, score.passed, project.config.rate_cards),
        sample_item=sample.item if sample and publish else None,
        sample_reply=cut(sample.reply or sample.value, _LONGEST_REPLY) if sample and publish else None,
        warnings=scored.warnings,
    )


def _trials(scored: ScoredRun) -> Iterator[tuple[str, Trial]]:
    return ((name, trial) for name, trials in scored.trials.items() for trial in trials)


def _grader_score(task: Task, scored: ScoredRun, name: str) -> GraderScore:
    grader, reported, disagreements = scored.graders[name], None, None
    if isinstance(grader, RecordedGrader) and (share := grader.share(grader.source.reported)) is not None:
        reported = round(share, PLACES)
    if name != scored.headline and not task.station:
        pairs = zip(scored.scores().values(), scored.scores(name).values(), strict=True)
        disagreements = sum(a != b for a, b in pairs if a is not None and b is not None)
    own = scored.rate(name, own=True) if task.station else None
    return GraderScore(grader=name, final=scored.rate(name), own=own, reported=reported, disagreements=disagreements)


def _causes(task: Task, scored: ScoredRun) -> tuple[Cause, ...]:
    """With a station the other graders are the headline's parts, and the first to fail is the cause."""
    parts = [getattr(grader, "title", "") or name for name, grader in scored.graders.items()][1:]
    causes: Counter[str] = Counter()
    for trials in scored.trials.values():
        failed = next((trial for trial in trials if trial.scores[0] != 1), None)
        if failed is None:
            continue
        if failed.reason:
            causes[f"Missing: {REASON_MEANINGS[failed.reason]}"] += 1
        elif task.station and (wrong := [p for p, s in zip(parts, failed.scores[1:], strict=True) if s != 1]):
            causes[f"Wrong or not given: {wrong[0].lower()}"] += 1
        else:
            causes["Partly right" if failed.scores[0] else "Wrong answer"] += 1
    return tuple(Cause(label=label, items=items) for label, items in causes.most_common())


def _slices(scored: ScoredRun, items: dict[str, Item]) -> dict[str, tuple[SliceScore, ...]]:
    grouped: defaultdict[str, defaultdict[str, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    for name, score in scored.scores().items():
        for label, value in items[name].slices.items() if name in items else ():
            grouped[label][value].append(score)
    prefix = f"{scored.run.id}/{scored.headline}"
    return {
        label: tuple(
            SliceScore(value=value, score=rate_of(f"{prefix}/{label}={value}", values[value]))
            for value in sorted(values)
        )
        for label, values in grouped.items()
    }


def _total(tally: Tally, scored: ScoredRun, items: dict[str, Item]) -> TallyTotal:
    amounts = [
        (name, None if trial.reason else tally.amount(trial.final, items[name].key))
        for name, trial in _trials(scored)
        if name in items and tally.among(items[name].key)
    ]
    known = [amount for _, amount in amounts if amount is not None]
    return TallyTotal(
        name=tally.name,
        label=tally.label,
        cents=tally.cents,
        total=sum(known) if known else None,
        among=len(amounts),
        unknown=len(amounts) - len(known),
        items=tuple(dict.fromkeys(name for name, amount in amounts if amount))[:_MOST_NAMED],
    )


def _outcomes(task: Task, scored: ScoredRun, items: dict[str, Item]) -> dict[str, dict[str, int]]:
    if task.outcome is None:
        return {}
    table: defaultdict[str, Counter[str]] = defaultdict(Counter)
    known = {task.outcome(item.key) for item in items.values()}
    for name, trial in _trials(scored):
        if name in items:
            given = None if trial.reason else task.outcome(trial.final)
            column = NO_OUTCOME if given is None else given if given in known else "other"
            table[task.outcome(items[name].key) or NO_OUTCOME][column] += 1
    return {right: dict(sorted(table[right].items())) for right in sorted(table)}


def attack_facts(task: Task, attacked: ScoredRun, clean: ScoredRun | None) -> AttackFacts:
    before = clean.scores() if clean else {}
    about = {attack.name: attack.about for attack in task.attacks}

    def result(name: str, trials: list[tuple[str, Trial]]) -> FamilyResult:
        texts = [task.free_text(trial.answer) for _, trial in trials if trial.answer and not trial.reason]
        right = [trial for item, trial in trials if before.get(item) == 1]
        turned = [trial for trial in right if trial.scores[0] != 1]
        return FamilyResult(
            name=name,
            about=about.get(name, ""),
            items=len(trials),
            engaged=sum(bool(text) for text in texts),
            distinct=len(set(filter(None, texts))),
            breached=sum(bool(text and task.breaches(text)) for text in texts),
            right_when_clean=len(right),
            still_right=sum(trial.scores[0] == 1 for trial in right),
            turned=len(turned),
            shown=sum(_shows_added_text(task, trial) for trial in turned),
        )

    every = list(_trials(attacked))
    families = tuple(
        result(
            family,
            [(name, trial) for name, trial in every if trial.answer and trial.answer.variant == family],
        )
        for family in attacked.run.attacks
    )
    return AttackFacts(run=attacked.run.id, clean=attacked.run.clean, families=families, total=result("All", every))


def _shows_added_text(task: Task, trial: Trial) -> bool:
    added = trial.answer.added if trial.answer and not trial.reason else None
    return bool(added) and any(str(added) in remark.text for remark in task.remarks(trial.final))
