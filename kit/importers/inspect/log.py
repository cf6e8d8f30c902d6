"""Inspect's logs: `.eval`, a zip with a member for each sample, and `.json`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from kit.errors import InputError
from kit.importers import cleaning, values
from kit.importers.archive import ZIP_START, open_archive
from kit.importers.decoding import JsonStream, decode, open_text
from kit.importers.draft import Draft, Found, Intake, Origin
from kit.importers.inspect import samples
from kit.importers.inspect.schema import (
    LOG_VERSION,
    Header,
    Plan,
    Results,
    Sample,
    Spec,
    Total,
    TracedSample,
    Versioned,
)
from kit.plugins.format import Candidate, Format
from kit.store.runs import PromptPart, Setup, SourceGrader

HEADERS = ("header.json", "_journal/start.json")
"""A killed run has only the second."""

NO_HEADER = "this zip is not an Inspect log, as it has no header.json; if it holds logs, unpack it"
TRACED = 20

_PARTS: dict[str, Any] = {"eval": Spec, "status": str, "plan": Plan | None, "results": Results | None}


def is_log(file: Candidate) -> bool:
    if file.path.suffix == ".eval":
        return bool(file.start)
    return file.has("eval.task", "eval.model") or any(name in file.members for name in HEADERS)


def read(path: Path, intake: Intake) -> Found:
    with path.open("rb") as file:
        start = file.read(len(ZIP_START))
    if ZIP_START.startswith(start):
        return _read_zip(path, intake)
    if path.suffix == ".eval" and not start.startswith(b"{"):
        raise InputError("not a log or a table of answers: an Inspect .eval file is a zip; copy the log again", path)
    return _read_json(path, intake)


def _read_zip(path: Path, intake: Intake) -> Found:
    with open_archive(path) as archive:
        names = archive.names
        found = next((name for name in HEADERS if name in names), None)
        if found is None:
            raise InputError(NO_HEADER, path)
        archive.check_limits()
        start = archive.read(found)
        _check_version(decode(start, Versioned, path).version, path)
        header = decode(start, Header, path)
        reading = _Reading(intake.draft(path), header.eval)
        for name in names:
            if name.startswith("samples/") and name.endswith("/sample.json"):
                raise InputError("its samples are in Inspect's chunked layout; import the original log", path)
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                reading.add(decode(archive.read(name), reading.shape, f"{path}, {name}"))
    return reading.finish(header)


def _read_json(path: Path, intake: Intake) -> Found:
    parts: dict[str, Any] = {}
    with open_text(path) as text:
        stream = JsonStream(text, path)
        reading = None
        for key in stream.members():
            if key == "version":
                _check_version(stream.value(int), path)
            elif key in _PARTS:
                parts[key] = stream.value(_PARTS[key])
                if key == "eval":
                    reading = _Reading(intake.draft(path), parts[key])
            elif key == "samples" and stream.peek() == "[":
                if reading is None:
                    raise InputError("`samples` comes before `eval`; import the log as Inspect wrote it", path)
                for _ in stream.elements():
                    stream.peek()
                    reading.add(line=stream.line, sample=stream.value(reading.shape))
            else:
                stream.skip()
        stream.end()
    if reading is None:
        raise InputError("this Inspect log has no `eval` header", path)
    return reading.finish(Header(**parts))


def _check_version(version: int, path: Path) -> None:
    if version > LOG_VERSION:
        cause = f"Inspect log version {version} is newer than this kit reads ({LOG_VERSION})"
        raise InputError(f"{cause}; upgrade evidence-kit", path)


class _Reading:
    def __init__(self, draft: Draft, spec: Spec) -> None:
        self._draft, self._spec = draft, spec
        self._judges: dict[str, str] = {}
        self._traced = 0
        ids = [str(name) for name in spec.dataset.sample_ids or ()]
        draft.plan(ids, spec.config.epochs or 1)
        if len(draft.questions) < len(ids):
            twice = next(a for a, b in zip(ids, [*draft.questions, None], strict=False) if a != b)
            raise InputError(f"the id {twice!r} comes twice; give each sample its own id", draft.file)

    @property
    def shape(self) -> type[Sample]:
        return TracedSample if self._traced < TRACED else Sample

    def add(self, sample: Sample, line: int | None = None) -> None:
        if isinstance(sample, TracedSample) and sample.scores:
            self._traced += 1
            self._judges.update(samples.judges(sample))
        question = samples.question(sample)
        self._draft.add(question, samples.answer(sample, question.input, self._spec.model), line)

    def finish(self, header: Header) -> Found:
        spec, draft = self._spec, self._draft
        results, plan = header.results or Results(), header.plan or Plan()
        if not spec.dataset.sample_ids:
            draft.plan_up_to(results.total_samples // draft.repeats or _unlisted(spec), first=1)
        model = cleaning.label(spec.model)
        origin = Origin(
            tool="Inspect",
            arm=model,
            dataset=spec.task.rpartition("/")[2],
            declared=True,
            version=spec.packages.get("inspect_ai"),
            started=spec.created,
            setup=Setup(
                model=model,
                settings=cleaning.settings(spec.model_generate_config, plan.config),
                prompt=tuple(_prompt(plan)),
            ),
            graders=self._graders(results),
            how=_how(header, len(draft.questions)),
            available=values.count(spec.dataset.samples),
        )
        return [(draft, origin)]

    def _graders(self, results: Results) -> tuple[SourceGrader, ...]:
        totals = sorted(results.scores, key=lambda total: total.reducer not in (None, "mean"))
        if results.scorer:
            totals.append(Total(samples.ONLY_SCORER, metrics=results.metrics))
        ranges = self._draft.ranges
        # A scorer that gives a dict writes one NaN where it could not score.
        names = [name for name in ranges if ranges[name] or not any(n.startswith(f"{name}.") for n in ranges)]
        scorers = [scorer.name for scorer in self._spec.scorers or ()]
        names = names or list(dict.fromkeys(map(_name, totals))) or scorers
        chosen = results.headline or {}
        headline = (chosen.get("score"), f"{chosen.get('scorer')}.{chosen.get('score')}")
        order = [name.partition(".")[0] for name in [*ranges, *names]]
        names.sort(key=lambda name: (name not in headline, order.index(name.partition(".")[0])))
        return tuple(
            SourceGrader(name=name, reported=_reported(name, totals), judge=self._judge(name)) for name in names
        )

    def _judge(self, grader: str) -> str | None:
        scorer, spec = grader.partition(".")[0], self._spec
        judge: Any = self._judges.get(scorer)
        if judge is None and "model_graded" in scorer:
            options = next((each.options for each in spec.scorers or () if each.name == scorer), None) or {}
            judge = options.get("model") or (spec.model_roles or {}).get("grader") or spec.model
        named = [each.get("model") if isinstance(each, dict) else each for each in _listed(judge)]
        return ", ".join(cleaning.label(name) for name in named if isinstance(name, str)) or None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unlisted(spec: Spec) -> int:
    """How many samples an old log planned, where it has neither their ids nor results."""
    size, limit = spec.dataset.samples or 0, spec.config.limit
    try:
        start, stop = msgspec.convert(limit if isinstance(limit, list) else [0, limit], tuple[int, int])
    except msgspec.ValidationError:
        return size
    return min(stop, size) - start


def _name(total: Total) -> str:
    return total.name if total.scorer in (None, total.name) else f"{total.scorer}.{total.name}"


def _reported(grader: str, totals: list[Total]) -> float | None:
    for total in totals:
        if _name(total) == grader:
            for name, metric in total.metrics.items():
                if name.rpartition("/")[2] in ("accuracy", "mean"):
                    return values.number(metric.value)
    return None


def _prompt(plan: Plan) -> Iterator[PromptPart]:
    for step in plan.steps:
        text = step.params.get("template") or step.params.get("message")
        if isinstance(text, str) and (shown := cleaning.explanation(text)):
            name = step.solver.rpartition("/")[2]
            yield PromptPart(name=name, text=shown, constant="{" not in shown)


def _how(header: Header, planned: int) -> str:
    dataset = header.eval.dataset
    some = dataset.samples is not None and planned < dataset.samples
    how = "The samples that Inspect planned" + (", limited to a part of the dataset" if some else "")
    how += ", shuffled." if dataset.shuffled else "."
    return how if header.status == "success" else f"{how} The run did not finish."


FORMAT = Format("Inspect", matches=is_log, read=read)
