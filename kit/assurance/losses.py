"""Takes parts of a run away, and scores what is left with the code that makes the headline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from kit.analysis.grader_choice import RecordedGrader
from kit.analysis.measures import Rate
from kit.analysis.scoring import ScoredRun, Trial, grade_answer
from kit.assurance.scope import MOST_PROBED, Scope, spread
from kit.store.runs import Answer, Reason

Lose = Callable[[Answer, Trial], Answer | None]


@dataclass(frozen=True)
class Loss:
    what: str
    touched: int  # Answers.
    before: Rate
    after: Rate
    tally: int | None  # The change in the task's first tally, if it has one.

    @property
    def pays(self) -> bool:
        return self.after.rate > self.before.rate or self.after.low > self.before.low


def losses(scope: Scope, run: ScoredRun) -> list[Loss]:
    task, items = scope.project.task, scope.project.sets[run.run.set].items
    names = spread(list(run.trials), MOST_PROBED)
    headline = {run.headline: run.graders[run.headline]}

    def tallied(trials: dict[str, tuple[Trial, ...]]) -> int:
        tally = task.tallies[0]
        return sum(
            tally.amount(trial.final, items[name].key) or 0
            for name, repeats in trials.items()
            for trial in repeats
            if not trial.reason and tally.among(items[name].key)
        )

    def without(what: str, lose: Lose) -> Loss:
        def regraded(name: str, trial: Trial) -> Trial:
            left = trial.answer and lose(trial.answer, trial)
            if left is trial.answer:
                return trial
            return grade_answer(task, tuple(headline.values()), items.get(name), run.run.planned[name], left)

        after = {name: tuple(regraded(name, trial) for trial in whole[name]) for name in names}
        touched = sum(a is not b for name in names for a, b in zip(whole[name], after[name], strict=True))
        change = tallied(after) - tallied(whole) if task.tallies else None
        return Loss(what, touched, before, ScoredRun(run.stored, headline, after).rate(), change)

    whole = {name: run.trials[name] for name in names}
    before = ScoredRun(run.stored, headline, whole).rate()
    return [without(what, lose) for what, lose in _ways(scope, run)]


def _ways(scope: Scope, run: ScoredRun) -> Iterator[tuple[str, Lose]]:
    def if_wrong(lose: Callable[[Answer], Answer | None]) -> Lose:
        return lambda answer, trial: answer if trial.scores[0] == 1 else lose(answer)

    def part(name: str) -> Lose:
        def lose(answer: Answer, trial: Trial) -> Answer:
            if not isinstance(answer.value, dict) or name not in answer.value:
                return answer
            return replace(answer, value={key: value for key, value in answer.value.items() if key != name})

        return lose

    yield "Every wrong answer is never recorded", if_wrong(lambda answer: None)
    yield (
        "Every wrong answer becomes a failed call",
        if_wrong(lambda answer: replace(answer, value=None, reason=Reason.TRANSPORT)),
    )
    yield "Every answer is lost", lambda answer, trial: None
    if run.run.repeats > 1:
        yield "The first repeat is lost", lambda answer, trial: answer if answer.repeat else None
    if isinstance(run.graders[run.headline], RecordedGrader):
        yield "Every failing grade is lost", if_wrong(lambda answer: replace(answer, grades={}))
    for name in scope.probes.parts:
        yield f"Every answer leaves out {name}", part(name)
