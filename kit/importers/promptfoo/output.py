"""promptfoo's output, versions 1 to 3. A run is a column: one provider with one prompt.

Rows come in any order and the settings follow them, so the file is read twice: plan first, then answers.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from kit.errors import InputError
from kit.importers import cleaning, values
from kit.importers.decoding import JsonStream, open_text, records
from kit.importers.draft import Draft, Found, Intake, Origin
from kit.importers.promptfoo import rows
from kit.importers.promptfoo.schema import (
    OUTPUT_VERSION,
    About,
    Config,
    Prompt,
    Provider,
    Row,
    Runtime,
    Table,
    Totals,
)
from kit.plugins.format import Candidate, Format
from kit.store.files import digest
from kit.store.runs import PromptPart, Setup, SourceGrader

LONGEST_NAME = 60

_PARTS: dict[str, Any] = {
    "timestamp": str | None,
    "prompts": list[Prompt] | None,
    "table": Table | None,
    "config": Config | None,
    "metadata": About | None,
    "runtimeOptions": Runtime | None,
}
_CODE = re.compile(r"\.(py|[cm]?[jt]s)\b")


@dataclass
class _Column:
    draft: Draft
    index: int | None
    provider: Provider
    prompt: str
    rows: defaultdict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    judges: dict[str, str] = field(default_factory=dict)
    scored: bool = False  # Whether any score is more than its pass or fail.


@dataclass(frozen=True)
class _Test:
    place: int
    name: str
    variables: str  # A digest.
    for_all: bool  # False where the test names the providers or prompts that it is for.


def is_output(file: Candidate) -> bool:
    """The earliest output has no `version`, and is version 1 in all else."""
    if file.has("promptIdx", "success") or file.has("evalId", "results"):
        return True
    if file.has("results.results"):
        return any(file.has(f"results.{key}") for key in ("version", "prompts", "stats", "table"))
    if file.has("results.success", "results.prompt"):
        return file.has("results.vars") or file.has("results.provider")
    return file.has("version", "results", "stats.successes")


def read(path: Path, intake: Intake) -> Found:
    lines = _is_rows_alone(path)
    parts: dict[str, Any] = {}
    columns: dict[object, _Column] = {}
    tests: dict[str, _Test] = {}
    by_index: dict[int, str] = {}
    for number, row in enumerate(_rows(path, parts, lines)):
        provider = row.provider if isinstance(row.provider, Provider) else Provider(row.provider)
        prompt = row.prompt.label or row.prompt.display or ""
        key = (provider.id, provider.label, prompt) if row.prompt_idx is None else row.prompt_idx
        if key not in columns:
            columns[key] = _Column(intake.draft(path), row.prompt_idx, provider, prompt)
        test = rows.identity(row)
        if row.test_idx is not None:
            test = by_index.setdefault(row.test_idx, test)
        place = number if row.test_idx is None else row.test_idx
        if test not in tests or place < tests[test].place:
            some = row.test_case and (row.test_case.providers or row.test_case.prompts)
            variables = digest(msgspec.json.encode(rows.variables(row), order="sorted"))
            tests[test] = _Test(place, rows.given_name(row), variables, not some)
        columns[key].rows[test].append((place, number))
    slots = _plan(list(columns.values()), tests, _declared_repeats(parts))
    for number, row in enumerate(_rows(path, {}, lines)):
        column, item, repeat = slots[number]
        question = column.draft.questions[item] or rows.question(row, item)
        column.draft.add(question, rows.answer(row, question, repeat))
        column.judges.update(rows.judges(row))
        column.scored |= row.score is not None and row.score != row.success
    return _described(list(columns.values()), parts)


def _is_rows_alone(path: Path) -> bool:
    with open_text(path) as text:
        stream = JsonStream(text, path)
        for key in stream.members() if stream.peek() == "{" else ():
            if key in ("results", "promptIdx"):
                return key == "promptIdx"
            stream.skip()
    return True


def _rows(path: Path, parts: dict[str, Any], lines: bool) -> Iterator[Row]:
    """Each row. What else the file says is put into `parts`."""
    if lines:
        yield from (row for _, row in records(path, Row))
        return
    with open_text(path) as text:
        stream = JsonStream(text, path)
        yield from _walk(stream, path, parts, outer=True)
        stream.end()


def _walk(stream: JsonStream, path: Path, parts: dict[str, Any], *, outer: bool) -> Iterator[Row]:
    for key in stream.members():
        if key == "results" and outer and stream.peek() == "{":
            yield from _walk(stream, path, parts, outer=False)
        elif key == "results":
            yield from (stream.value(Row) for _ in stream.elements())
        elif key == "version":
            if (version := stream.value(int)) > OUTPUT_VERSION:
                cause = f"promptfoo output version {version} is newer than this kit reads ({OUTPUT_VERSION})"
                raise InputError(f"{cause}; upgrade evidence-kit", path)
        elif key in _PARTS:
            parts[key] = stream.value(_PARTS[key])
        else:
            stream.skip()


def _declared_repeats(parts: dict[str, Any]) -> int:
    options = (parts.get("config") or Config()).evaluate_options or {}
    return values.count((parts.get("runtimeOptions") or Runtime()).repeat or options.get("repeat")) or 1


def _plan(columns: list[_Column], tests: dict[str, _Test], declared: int) -> dict[int, tuple[_Column, str, int]]:
    """Each row's column, item and repeat. A test written twice, among others written once, is two items."""
    counts = [len(found) for column in columns for found in column.rows.values()]
    repeats = min(declared, max(counts, default=1)) if declared > 1 else math.gcd(*counts)
    names = Counter(test.name for test in tests.values())
    taken: Counter[str] = Counter()
    slots = {}
    for key, test in sorted(tests.items(), key=lambda entry: entry[1].place):
        usable = 0 < len(test.name) <= LONGEST_NAME and names[test.name] == 1
        name = test.name if usable else f"test-{test.variables[:8]}"
        items = []
        for _ in range(math.ceil(max(len(column.rows.get(key, ())) for column in columns) / repeats)):
            taken[name] += 1
            items.append(name if taken[name] == 1 else f"{name} ({taken[name]})")
        for column in columns:
            found = sorted(column.rows.get(key, ()))
            column.draft.plan(items if found or test.for_all else (), repeats)
            for place, (_, number) in enumerate(found):
                slots[number] = (column, items[place // repeats], place % repeats)
    return slots


def _described(columns: list[_Column], parts: dict[str, Any]) -> Found:
    config: Config = parts.get("config") or Config()
    listed = parts.get("prompts") or (parts.get("table") or Table()).head.prompts
    heads = [Prompt(label=head, raw=head) if isinstance(head, str) else head for head in listed]
    placed = sorted(((_place(column, heads), column) for column in columns), key=lambda entry: entry[0])
    prompts = list(dict.fromkeys(column.prompt for _, column in placed))
    found = []
    for number, (place, column) in enumerate(placed):
        head = heads[place] if 0 <= place < len(heads) else Prompt()
        provider = cleaning.label(column.provider.label or column.provider.id or "")
        arm = short = provider
        if len(prompts) > 1 or not provider:
            nth = f"prompt {prompts.index(column.prompt) + 1}"
            title = cleaning.label(column.prompt)
            arm = f"{provider}, {title if 0 < len(title) <= LONGEST_NAME else nth}".removeprefix(", ")
            short = f"{provider} {nth}"
        template = head.raw if isinstance(head.raw, str) and not _CODE.search(column.prompt) else None
        text = cleaning.explanation(template or column.prompt)
        origin = Origin(
            tool="promptfoo",
            arm=arm,
            short=short,
            dataset=config.description if isinstance(config.description, str) else "tests",
            part=str(number),
            version=(parts.get("metadata") or About()).promptfoo_version,
            started=parts.get("timestamp"),
            setup=Setup(
                model=cleaning.label(column.provider.id or "") or None,
                settings=_settings(config.providers, column.provider),
                prompt=(PromptPart(name="prompt", text=text, constant="{{" not in text),) if text else (),
            ),
            graders=_graders(column, head.metrics or Totals()),
            how="Every test in the output file.",
        )
        found.append((column.draft, origin))
    return found


def _place(column: _Column, heads: list[Prompt]) -> int:
    if column.index is not None:
        return column.index
    providers = (None, column.provider.label, column.provider.id)
    for place, head in enumerate(heads):
        if (head.label or head.display) == column.prompt and head.provider in providers:
            return place
    return len(heads)


def _settings(providers: Any, used: Provider) -> dict[str, Any]:
    """Where two entries could be this provider, neither's settings are claimed for it."""
    matches = [
        entry.get("config")
        for entry in (providers if isinstance(providers, list) else ())
        if isinstance(entry, dict) and (entry.get("id"), entry.get("label") or "") == (used.id, used.label or "")
    ]
    return cleaning.settings(*matches) if len(matches) == 1 else {}


def _graders(column: _Column, totals: Totals) -> tuple[SourceGrader, ...]:
    counts = (totals.test_pass_count, totals.test_fail_count, totals.test_error_count)
    tests = sum(values.count(count) or 0 for count in counts)
    sums = {rows.PASS: values.number(totals.test_pass_count), rows.SCORE: values.number(totals.score)}
    names = [name for name in sorted(column.draft.ranges) if name not in sums]
    return tuple(
        SourceGrader(
            name=name,
            reported=total / tests if tests and (total := sums.get(name)) is not None else None,
            judge=column.judges.get(name),
        )
        for name in (rows.PASS, *([rows.SCORE] if column.scored else []), *names)
    )


FORMAT = Format("promptfoo", matches=is_output, read=read)
