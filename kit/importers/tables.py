"""Tables with a row for each answer: CSV, TSV, JSON Lines, or a JSON array of objects."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from kit.errors import InputError
from kit.importers import cleaning, delimited, transcripts, values
from kit.importers.columns import MAIN_ROLES, check_roles, find_roles, plain
from kit.importers.decoding import records
from kit.importers.draft import Draft, Found, Intake, Origin
from kit.plugins.format import Candidate, Format, OtherKindError
from kit.qa.items import Question
from kit.store.runs import Answer, Reason, RecordedGrade, Setup, SourceGrader

GRADER = "score"
MOST_COLUMNS = 1_000

_REPEATS = ", or name a column that numbers the repeats with --map repeat=COLUMN"
_NO_SCORE = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-"})
_NO_ERROR = _NO_SCORE | {"false", "0", "no"}
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|average|avg|mean|overall|accuracy):?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"-?(0?,\d+|\d+,(\d{1,2}|\d{4,}))")


def is_table(file: Candidate) -> bool:
    if "xl/workbook.xml" in file.members or "content.xml" in file.members:
        raise OtherKindError("this is a workbook; save its sheet as CSV (UTF-8)", file.path)
    if file.members or not file.start:
        return False
    if _is_json(file.path):
        return len(find_roles(file.keys, file.options.columns).keys() & MAIN_ROLES) >= 2
    try:
        return file.path.suffix.lower() in (".csv", ".tsv") or delimited.find_layout(file.path, file.options).known >= 3
    except InputError:
        return False


def _is_json(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
    return opening == b"{" or (opening == b"[" and path.suffix.lower() not in (".csv", ".tsv"))


def read(path: Path, intake: Intake) -> Found:
    return read_records(path, intake) if _is_json(path) else read_delimited(path, intake)


def read_delimited(path: Path, intake: Intake) -> Found:
    layout = delimited.find_layout(path, intake.options)
    return _read(path, intake, layout.header, layout.line, delimited.rows(path, layout, intake.options))


def read_records(path: Path, intake: Intake) -> Found:
    """A record may leave a field out, so the columns are gathered from all of them first."""
    names: dict[str, None] = {}
    for line, record in records(path, dict[str, Any]):
        names.update(dict.fromkeys(record))
        if len(names) > MOST_COLUMNS:
            raise InputError(f"the table has more columns than the limit of {MOST_COLUMNS:,}", path, line)
    rows = ((line, [_not_nan(row.get(name)) for name in names]) for line, row in records(path, dict[str, Any]) if row)
    return _read(path, intake, list(names), 1, rows)


def _read(path: Path, intake: Intake, header: list[str], top: int, rows: Iterable[tuple[int, Sequence[Any]]]) -> Found:
    roles = check_roles(header, intake.options.columns, path, top)
    guessed = [f"{role} is {header[at]!r}" for role, at in roles.items() if plain(header[at]) != plain(role)]
    if "id" not in roles:
        guessed.append("with no id column, items are numbered")
    if guessed:
        intake.tell(f"  {'; '.join(guessed)}")
    others = [(name, at) for at, name in enumerate(header) if name and at not in roles.values()]
    drafts: dict[str, Draft] = {}
    numbers: dict[tuple[str, int], int] = {}
    asked: Counter[tuple[str, str, int]] = Counter()
    repeats: dict[str, dict[str, int]] = {}
    for line, row in rows:
        cells = {role: row[at] for role, at in roles.items()}
        texts = {role: cleaning.text_of(cell).strip() for role, cell in cells.items()}
        _check_filled(texts, path, line)
        model = texts.get("model", "")
        if model not in drafts:
            drafts[model], repeats[model] = intake.draft(path), {}
        repeat = repeats[model].setdefault(texts.get("repeat", ""), len(repeats[model]))
        text = transcripts.as_text(transcripts.chat(cells["input"])).strip() or texts["input"]
        item = texts.get("id")
        if item is None:
            asked[model, text, repeat] += 1
            item = str(numbers.setdefault((text, asked[model, text, repeat]), len(numbers) + 1))
        target = cells.get("target")
        question = Question(
            id=item,
            input=text,
            target=[*map(cleaning.text_of, target)] if isinstance(target, list) else texts.get("target") or None,
            metadata=cleaning.metadata({name: _trimmed(row[at]) for name, at in others}),
        )
        drafts[model].add(question, _answer(item, repeat, cells, texts, path, line), line, hint=_REPEATS)
    planned = list(dict.fromkeys(item for draft in drafts.values() for item in draft.questions))
    found, arms = [], _arm_names(drafts)
    for model, draft in drafts.items():
        draft.plan(planned)
        origin = Origin(
            tool="table",
            arm=arms[model] or path.stem,
            dataset=path.stem if model else "questions",
            part=model,
            setup=Setup(model=arms[model] or None),
            graders=(SourceGrader(name=GRADER),) if "score" in roles else (),
            how="Every id in the table.",
        )
        found.append((draft, origin))
    return found


def _not_nan(cell: Any) -> Any:
    """Python writes an empty cell of a data frame as NaN."""
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _arm_names(models: Collection[str]) -> dict[str, str]:
    """A path keeps only its last part, or its last two where that is what tells checkpoints apart."""
    names = {model: cleaning.label(model) for model in models}
    shared = Counter(names.values())
    return {
        model: cleaning.label("-".join(re.split(r"[/\\]+", model)[-2:])) if shared[name] > 1 else name
        for model, name in names.items()
    }


def _trimmed(cell: Any) -> Any:
    return cell.strip() if isinstance(cell, str) else cell


def _check_filled(texts: dict[str, str], path: Path, line: int) -> None:
    if not (texts["input"] or texts.get("target")):
        raise InputError("this row has no input or target; remove it if it is a total or a note", path, line)
    if not texts.get("target") and not texts["output"] and _TOTAL.fullmatch(texts["input"]):
        raise InputError("this row seems to be a total; remove it", path, line)
    for role in ("id", "model", "repeat"):
        if texts.get(role) == "":
            raise InputError(f"this row has no {role}; fill it in on every row", path, line)


def _answer(item: str, repeat: int, cells: dict[str, Any], texts: dict[str, str], path: Path, line: int) -> Answer:
    failed = texts.get("error", "").lower() not in _NO_ERROR
    kind = cleaning.error_detail(texts["error"]) if failed else None
    # Beside a reply, the column may only say why the reply is wrong, so there it has to name a failure to run.
    if failed and (not texts["output"] or (kind and not values.score(texts.get("score")))):
        return Answer(item=item, repeat=repeat, reason=Reason.ERROR, detail=kind)
    grades = {}
    if "score" in texts:
        why = cleaning.explanation(texts.get("explanation"))
        grades[GRADER] = RecordedGrade(score=_score(texts["score"], path, line), explanation=why)
    return values.replied(
        item,
        cleaning.text_of(cells["output"]),
        grades,
        repeat=repeat,
        cut_off=texts.get("finish_reason", "").lower() in values.CUT_OFF,
        seconds=values.amount(_pointed(texts["seconds"])) if "seconds" in texts else None,
        usage=values.usage(texts.get("input_tokens"), texts.get("output_tokens")),
    )


def _pointed(text: str) -> str:
    """0,5 is a half. 1,000 could be one or a thousand, and stays unreadable."""
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text


def _score(text: str, path: Path, line: int) -> float | None:
    if text.lower() in _NO_SCORE:
        return None
    if text.upper() == "Y":
        return 1.0
    if text.upper() == "P":
        raise InputError("the score 'P' could be pass or partial; write pass, or a number such as 0.5", path, line)
    score = values.score(_pointed(text.removesuffix("%").strip().replace("−", "-")))
    if score is None:
        cause = f"the score {text[:40]!r} is not a number such as 0.5, nor true, false, pass or fail"
        raise InputError(f"{cause}; correct it, or name another column with --map score=COLUMN", path, line)
    return score / 100 if text.endswith("%") else score


FORMAT = Format("table", matches=is_table, read=read, last_resort=True)
