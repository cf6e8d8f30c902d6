"""An import from start to end. All is written to a staging folder first, so a failure changes nothing."""

import codecs
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from kit.errors import InputError
from kit.importers.columns import ROLES
from kit.importers.draft import Intake, Options
from kit.importers.gathering import Gathered, Logged, gather
from kit.importers.placing import LONGEST_SLUG, Corpus, GrowingSet, file_hint, run_name, slug, unused
from kit.project import PROSE_FOLDER, Project, load_project
from kit.store.files import digest, write_lines
from kit.store.run_files import ANSWERS_FILE, checked_name, read_header, run_folders, write_header
from kit.store.runs import FORMAT_VERSION, Kind, Run, Selection, Source
from kit.version import __version__

TASK = "qa"
MOST_NAMES = 100


class Imported(Struct, frozen=True, kw_only=True):
    run: str
    arm: str
    set: str
    items: int
    file: str
    graders: tuple[str, ...]
    new: bool  # False when the project held this run already.


def import_logs(
    project: Project | str | Path,
    paths: Iterable[str | Path] | str | Path,
    options: Options | None = None,
    *,
    tell: Callable[[str], None] = lambda message: None,
) -> list[Imported]:
    """Adds the runs in these files and folders to a project. Progress and notes go to `tell`.

    Raises InputError, and changes nothing, if any of them is bad. Load the project again to see the runs.
    """
    project = load_project(project.root if isinstance(project, Project) else project)
    options = options or Options()
    _check(project, options)
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    with tempfile.TemporaryDirectory(prefix=".import-", dir=project.root) as folder:
        staging = Path(folder)
        gathered = gather(given, project.root, Intake(staging, options, tell))
        runs = [read_header(folder) for folder in run_folders(project.runs_dir)]
        corpus = Corpus(project, runs)
        results, fresh = _placed(gathered.runs, corpus, runs, options, tell)
        names = _run_ids(fresh, runs, project, options)
        for name, (logged, home) in zip(names, fresh, strict=True):
            run = _run(name, home.name, logged, gathered, options.model)
            write_header(staging / "runs" / name, run)
            logged.draft.spool.rename(staging / "runs" / name / ANSWERS_FILE)
            results.append(_result(run, new=True))
            for note in _notes(logged, project):
                tell(f"{name}: {note}")
        moves = [_stage_set(home, staging) for home in corpus.sets.values() if home.changes]
        moves += [(staging / "runs" / each.run, project.runs_dir / each.run) for each in results if each.new]
        _move_in(moves, staging)
    return results


def _check(project: Project, options: Options) -> None:
    if project.task.name != TASK:
        cause = f"this project's task is {project.task.name!r}, and logs go into a {TASK!r} project"
        raise project.config_error(f"{cause}; make one with `kit init DIR`", "task")
    if options.set is not None and checked_name(options.set, "a set's name").casefold() == PROSE_FOLDER:
        raise InputError(f"corpus/{PROSE_FOLDER} holds the report's prose; give the set another name")
    for role in options.columns:
        if role not in ROLES:
            raise InputError(f"--map knows no role {role!r}; write ROLE=COLUMN with one of: {', '.join(ROLES)}")
    try:
        "".encode(codecs.lookup(options.encoding).name)
    except LookupError as error:
        raise InputError(f"the encoding {options.encoding!r} is unknown; try cp1252 or utf-16") from error


def _placed(
    found: list[Logged], corpus: Corpus, runs: list[Run], options: Options, tell: Callable[[str], None]
) -> tuple[list[Imported], list[tuple[Logged, GrowingSet]]]:
    """The runs that the project holds already, and the new ones with their sets."""
    if options.model and len({each.origin.arm for each in found if each.origin.setup.model}) > 1:
        raise InputError("--model gives one name, and these logs hold several models or prompts; leave it out")
    held = {(run.source.digest, run.arm): run for run in runs if run.source and options.set in (None, run.set)}
    old, fresh = [], []
    for key, logged in {(each.digest, options.model or each.origin.arm): each for each in found}.items():
        if key in held:
            old.append(_result(held[key], new=False))
            continue
        home, note = corpus.place(logged, options.set)
        fresh.append((logged, home))
        if note:
            tell(f"{logged.file} goes into the set {home.name}: {note}")
    return old, fresh


def _run_ids(fresh: list[tuple[Logged, GrowingSet]], runs: list[Run], project: Project, options: Options) -> list[str]:
    """The model's name; then the set's, the file's or a number, as far as it takes to tell runs apart."""
    taken = [path.name for path in project.runs_dir.iterdir()] if project.runs_dir.is_dir() else []
    several = len({home.name for _, home in fresh}) > 1
    elsewhere = {run.id: run.set for run in runs}
    names: list[str] = []
    for logged, home in fresh:
        name = run_name(options.model or logged.origin.short or logged.origin.arm)
        task = slug(logged.origin.dataset) if logged.origin.declared else ""
        if task and not home.name.startswith(task) and (several or name in taken + names):
            name = f"{task}-{name}"  # Another task on the same questions.
        elif name != home.name and (several or elsewhere.get(name, home.name) != home.name):
            name = f"{home.name[:LONGEST_SLUG]}-{name}"
        if name in taken + names and (hint := file_hint(logged.file)) not in name:
            name = f"{name}-{hint}"
        names.append(unused(name, taken + names))
    return names


def _run(name: str, set_name: str, logged: Logged, gathered: Gathered, model: str | None) -> Run:
    origin, draft = logged.origin, logged.draft
    file = "/".join(logged.file.split("/")[-3:])
    return Run(
        format=FORMAT_VERSION,
        id=name,
        arm=model or origin.arm,
        kind=Kind.IMPORTED,
        task=TASK,
        set=set_name,
        started=origin.started,
        kit_version=__version__,
        selection=Selection(
            how=origin.how,
            available=origin.available,
            read=(file, *origin.beside),
            skipped=_some(gathered.skipped),
            unopened=_some(gathered.unopened),
        ),
        setup=replace(origin.setup, model=origin.setup.model or model),
        repeats=draft.repeats,
        source=Source(
            tool=origin.tool,
            version=origin.version,
            file=file,
            digest=logged.digest,
            graders=origin.graders,
            has_replies=origin.has_replies,
        ),
        planned={item: digest(asked.input) if asked else "" for item, asked in draft.questions.items()},
    )


def _some(names: list[str]) -> tuple[str, ...]:
    more = len(names) - MOST_NAMES
    return (*names[:MOST_NAMES], *([f"and {more:,} more"] if more > 0 else []))


def _result(run: Run, *, new: bool) -> Imported:
    return Imported(
        run=run.id,
        arm=run.arm,
        set=run.set,
        items=len(run.planned),
        file=run.source.file if run.source else "",
        graders=tuple(grader.name for grader in run.source.graders) if run.source else (),
        new=new,
    )


def _notes(logged: Logged, project: Project) -> Iterator[str]:
    draft = logged.draft
    planned = len(draft.questions) * draft.repeats
    if draft.answered < planned:
        yield f"{planned - draft.answered:,} of {planned:,} planned answers are absent, and count as missing"
    for grader in logged.origin.graders:
        low, high = draft.ranges.get(grader.name) or (0, 1)
        if (low < 0 or high > 1) and grader.name not in project.config.scales:
            yield (
                f"{grader.name} runs from {low:g} to {high:g}, and is scored only once corpus/report.toml "
                f'declares its scale: [scales] "{grader.name}" = [low, high]'
            )


def _stage_set(home: GrowingSet, staging: Path) -> tuple[Path, Path]:
    staged = staging / "corpus" / home.name / home.file.name
    staged.parent.mkdir(parents=True)
    write_lines(staged, home.lines())
    return (staged, home.file) if home.file.parent.exists() else (staged.parent, home.file.parent)


def _move_in(moves: list[tuple[Path, Path]], staging: Path) -> None:
    """Sets go before runs, so that even a kill leaves a valid project. A failure undoes the moves so far."""
    with ExitStack() as undo:
        for number, (staged, place) in enumerate(moves):
            if not place.parent.exists():
                place.parent.mkdir()
                undo.callback(place.parent.rmdir)
            if place.is_file():
                kept = Path(shutil.copy2(place, staging / f"kept-{number}"))
                staged.replace(place)
                undo.callback(kept.replace, place)
            else:
                staged.rename(place)
                undo.callback(place.rename, staged)
        undo.pop_all()
