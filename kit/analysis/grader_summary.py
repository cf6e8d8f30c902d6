"""What each grader's page says."""

from collections.abc import Iterable

from kit.analysis.grader_choice import AnyGrader, RecordedGrader
from kit.analysis.scoring import PLACES, ScoredRun
from kit.analysis.summaries import GraderExample, GraderFacts
from kit.excerpts import as_text, cut
from kit.facts.source_code import formula_of
from kit.findings.finding import Confidence
from kit.project import Project

_LONGEST_EXAMPLE = 1_200


def grader_facts(project: Project, runs: Iterable[ScoredRun]) -> dict[str, GraderFacts]:
    """Each grader that any run has. Its example comes from the first of `runs` that it failed, or else graded."""
    found: dict[str, GraderFacts] = {}
    for scored in runs:
        for name, grader in scored.graders.items():
            shown = found[name].example if name in found else None
            if shown is None or shown.score == 1:
                example = _example(project, scored, name)
                if shown is None or (example and example.score != 1):
                    found[name] = _facts(name, grader, scored, example)
    if not found and project.task.station:
        found = {grader.name: _facts(grader.name, grader, None, None) for grader in project.task.graders}
    return found


def _facts(name: str, grader: AnyGrader, scored: ScoredRun | None, example: GraderExample | None) -> GraderFacts:
    if not isinstance(grader, RecordedGrader):
        return GraderFacts(
            name=name,
            title=(grader.title or name) + ("" if name == grader.name else ", replayed"),
            asks=grader.asks or "Its author did not say. The formula below is all that it does.",
            fails=grader.fails,
            monitor=grader.monitor,
            use=grader.use,
            tool=None,
            judge=None,
            formula=formula_of(grader.grade),
            confidence=Confidence.COMPUTED,
            example=example,
        )
    tool = scored.run.source.tool if scored and scored.run.source else "the source"
    judge = grader.source.judge
    return GraderFacts(
        name=name,
        title=name,
        asks=f"What did the model {judge} make of the reply?" if judge else f"What grade did {tool} record?",
        fails="It cannot be run again here, so a fault in it passes into this report. A grade that is absent or "
        "is not a number is a missing grade, never 0.",
        monitor="Items on which it disagrees with a replayed grader, and the source's own total against ours.",
        use="To see the result as the tool that ran the evaluation graded it.",
        tool=tool,
        judge=judge,
        formula=None,
        confidence=Confidence.UNVALIDATED,
        example=example,
    )


def _example(project: Project, scored: ScoredRun, name: str) -> GraderExample | None:
    """A row that it failed, which teaches more than one that it passed."""
    at = list(scored.graders).index(name)
    graded = [(item, trials[0]) for item, trials in scored.trials.items() if trials[0].scores[at] is not None]
    if not graded:
        return None
    item, trial = min(graded, key=lambda entry: entry[1].scores[at] == 1)
    key, answer = project.sets[scored.run.set].items[item].key, trial.final
    if isinstance(key, dict) and isinstance(answer, dict):
        fields = [name] if name in key else list(key)
        key, answer = (
            "\n".join(f"{field}: {as_text(side.get(field, 'not given'))}" for field in fields) for side in (key, answer)
        )
    grade = trial.answer.grades.get(name) if trial.answer else None

    def shown(value: object) -> str | None:
        return cut(as_text(value), _LONGEST_EXAMPLE) if project.config.publish_text and value is not None else None

    return GraderExample(
        run=scored.run.id,
        set=scored.run.set,
        item=item,
        score=round(trial.scores[at] or 0.0, PLACES),
        key=shown(key),
        answer=shown(answer),
        explanation=shown(grade.explanation if grade else None),
    )
