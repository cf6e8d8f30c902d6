"""Each item with its key, every run's answer, and what differed."""

from collections.abc import Iterator
from typing import Any

from kit.analysis.grading import Trial
from kit.analysis.measures import PLACES
from kit.analysis.scored_run import ScoredRun
from kit.excerpts import as_text, cut
from kit.facts.rows import Attempt, ItemResult, ItemRow, Line
from kit.plugins.task import Task
from kit.project import Project
from kit.store.items import Item
from kit.store.runs import Kind

_LONGEST_INPUT = 10_000
_LONGEST_TEXT = 4_000
_ROOM_FOR_ANSWERS = 40_000  # Characters an item, shared by its answers, so that it fits on one page.
_MOST_ATTEMPTS = 10
_MOST_MESSAGES = 30


def item_rows(project: Project, set_name: str, runs: list[ScoredRun]) -> Iterator[ItemRow]:
    publish = project.config.publish_text
    most_attempts = max(1, min(_MOST_ATTEMPTS, 200 // max(1, len(runs))))
    shown = sum(min(run.run.repeats, most_attempts) for run in runs)
    room = min(_LONGEST_TEXT, _ROOM_FOR_ANSWERS // (3 * max(1, shown)))
    scores = [(run, [(name, run.scores(name)) for name in run.graders]) for run in runs]
    items = project.sets[set_name].items
    streams = [run.trials(filter(run.run.planned.__contains__, items)) for run in runs]
    for name, item in items.items():
        results = {}
        for (run, by_grader), stream in zip(scores, streams, strict=True):
            if name not in run.run.planned:
                continue
            _, trials = next(stream)
            score = by_grader[0][1].get(name)
            results[run.run.id] = ItemResult(
                score=score and round(score, PLACES),
                grades={
                    grader: other and round(other, PLACES)
                    for grader, graded in by_grader
                    if (other := graded.get(name)) != score
                },
                attempts=tuple(
                    [
                        _attempt(project.task, run, item, trial, room) if publish else _bare(trial)
                        for trial in trials[:most_attempts]
                    ]
                ),
                more_attempts=max(0, len(trials) - most_attempts),
            )
        yield ItemRow(
            id=name,
            input=cut(item.input, _LONGEST_INPUT) if publish else None,
            key=_key_lines(project.task, item.key) if publish else (),
            slices=item.slices,
            results=results,
        )


def _key_lines(task: Task, key: Any) -> tuple[Line, ...]:
    if key is None:
        return ()
    if task.fields:
        return tuple(Line(cut(field, 80), cut(as_text(value), 1_000)) for field, value in task.fields(key).items())
    return (Line("Target", cut(as_text(key), _LONGEST_TEXT)),)


def _bare(trial: Trial) -> Attempt:
    score = trial.scores[0]
    variant = trial.answer.variant if trial.answer else None
    return Attempt(score=score and round(score, PLACES), reason=trial.reason, variant=variant)


def _attempt(task: Task, run: ScoredRun, item: Item, trial: Trial, room: int) -> Attempt:
    answer, final, score = trial.answer, trial.final, trial.scores[0]
    if answer is None:
        return _bare(trial)
    lines = [Line("Added", cut(answer.added, room))] if answer.added else []
    if answer.detail:
        lines.append(Line("Why", cut(answer.detail, room)))
    for grader, grade in answer.grades.items():
        if grade.explanation and grade.explanation != final:
            lines.append(Line(f"{cut(grader, 80)} says", cut(grade.explanation, room // len(answer.grades))))
    shown, remarks = None, []
    if final is not None:
        shown = task.show(final)
        lines += [Line(remark.label, cut(remark.text, 600)) for remark in task.explain(final, item.key)]
        if run.run.kind is not Kind.REPEAT or score != 1:
            remarks = [Line(remark.label, cut(remark.text, 600)) for remark in task.remarks(final)[:20]]
    messages = answer.messages[: min(_MOST_MESSAGES, room // 40)]
    talk = [Line(cut(message.role, 40), cut(message.text, room // len(messages))) for message in messages]
    if len(answer.messages) > len(messages):
        talk.append(Line("…", f"[cut: {len(answer.messages) - len(messages):,} more messages]"))
    return Attempt(
        score=score and round(score, PLACES),
        reason=trial.reason,
        variant=answer.variant,
        answer=shown and cut(shown, room),
        lines=tuple(lines),
        remarks=tuple(remarks),
        reply=cut(answer.reply, room) if answer.reply else None,
        messages=tuple(talk),
    )
