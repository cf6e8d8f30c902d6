"""One row of promptfoo's output as a question and an answer."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from kit.importers import cleaning, transcripts, values
from kit.importers.promptfoo.schema import (
    RUN_ERROR,
    Assertion,
    Details,
    Grading,
    Response,
    Row,
    Test,
    Tokens,
)
from kit.qa.items import Question
from kit.store.files import digest
from kit.store.runs import Answer, Reason, RecordedGrade

PASS, SCORE = "pass", "score"
UNNAMED_JUDGE = "promptfoo's default grading model"

_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_TARGETS = ("equals", "contains", "icontains", "contains-any", "icontains-any", "regex")
_JUDGED = re.compile(r"rubric|model-graded|factuality|g-eval|relevance|context-|select-best")
_UNPARSED = re.compile(r"Could not extract JSON from|[\w-]+ produced malformed response|No output$|API (call )?error")


def variables(row: Row) -> dict[str, Any]:
    """The test's own variables, without those that promptfoo adds as it runs."""
    given = row.vars or (row.test_case and row.test_case.vars) or {}
    return {name: value for name, value in given.items() if name[:1] != "_" and name != "sessionId"}


def identity(row: Row) -> str:
    """Equal for the repeats of a test. Tests with equal variables differ by description or assertions."""
    test = row.test_case or Test()
    checks = [(check.type, check.value) for check in test.assertions or ()]
    parts = (variables(row), test.description, checks, cleaning.metadata(test.metadata))
    return digest(msgspec.json.encode(parts, order="sorted"))


def given_name(row: Row) -> str:
    name = variables(row).get("id") or (row.test_case and row.test_case.description)
    return " ".join(str(name).split()) if isinstance(name, str | int) else ""


def question(row: Row, item: str) -> Question:
    given, test = variables(row), row.test_case or Test()
    check = _target_assertion(row)
    shown = {name: "[withheld]" if cleaning.is_secret(name) else given[name] for name in sorted(given)}
    target = _target(check, shown) if check else None
    source = _VARIABLE.fullmatch(check.value) if check and isinstance(check.value, str) else None
    asked = {name: value for name, value in shown.items() if name != "id" and not (source and name == source[1])}
    asked = asked or shown
    if len(asked) == 1:
        text = cleaning.text_of(*asked.values())
    else:
        text = "\n".join(f"{name}: {cleaning.text_of(value)}" for name, value in asked.items())
    labels = cleaning.metadata({**(asked if len(asked) > 1 else {}), **(test.metadata or {})})
    text = text or cleaning.text_of(test.description) or "(a test with no variables)"
    return Question(id=item, input=text, target=target, metadata=labels)


def answer(row: Row, asked: Question, repeat: int) -> Answer:
    item, response = str(asked.id), row.response or Response()
    if _is_error(row, response):
        detail = cleaning.error_detail(cleaning.text_of(response.error or row.error))
        return Answer(item=item, repeat=repeat, reason=Reason.ERROR, detail=detail)
    reply = cleaning.text_of(response.output)
    tokens = response.token_usage or Tokens()
    details = tokens.completion_details or Details()
    milliseconds = None if response.cached else values.amount(row.latency_ms)
    return values.replied(
        item,
        reply,
        _grades(row),
        repeat=repeat,
        cut_off=(response.finish_reason or "").lower() in values.CUT_OFF,
        seconds=None if milliseconds is None else milliseconds / 1000,
        usage=values.usage(tokens.prompt, tokens.completion, details.cache_read_input_tokens, details.reasoning),
        messages=transcripts.conversation(row.prompt.raw, asked.input, [reply]),
    )


def judges(row: Row) -> Iterator[tuple[str, str]]:
    """Each grader that a model had a part in, with that model."""
    options = (row.test_case and row.test_case.options) or {}
    for result in _components(row.grading_result):
        if (check := result.assertion) and _JUDGED.search(check.type):
            judge = check.provider or options.get("provider")
            if isinstance(judge, dict):
                judge = judge.get("id") or judge.get("modelName")
            name = cleaning.label(judge) if isinstance(judge, str) else UNNAMED_JUDGE
            for grader in (PASS, SCORE, *([_named(check.metric)] if check.metric else [])):
                yield grader, name


def _is_error(row: Row, response: Response) -> bool:
    if row.success:
        return False
    if row.failure_reason or response.error:
        return row.failure_reason == RUN_ERROR or bool(response.error and row.grading_result is None)
    no_reply = response.output is None and row.grading_result is None
    return no_reply and bool(row.error) and row.error != "No output"


def _components(result: Grading | None) -> list[Grading]:
    if result is None:
        return []
    return [leaf for part in result.component_results or () for leaf in _components(part)] or [result]


def _judge_failed(result: Grading) -> bool:
    judged = result.assertion is not None and _JUDGED.search(result.assertion.type)
    marked = result.metadata is not None and result.metadata.grader_error
    return bool(marked or (judged and _UNPARSED.match(str(result.reason))))


def _named(metric: str) -> str:
    return f"named.{metric}" if metric in (PASS, SCORE) else metric


def _grades(row: Row) -> dict[str, RecordedGrade]:
    parts = _components(row.grading_result)
    failed = [part for part in parts if part.passed is False]
    unread = [part for part in failed if _judge_failed(part)]
    said = [part.reason for part in parts if part.assertion and _JUDGED.search(part.assertion.type)]
    said += [part.reason for part in failed] or [row.error]
    why = cleaning.explanation("\n".join(dict.fromkeys(text for text in said if isinstance(text, str))))
    # A test that failed another assertion has failed, whatever its judge would have said.
    undecided = not row.success and 0 < len(unread) == len(failed)
    grades = {PASS: RecordedGrade(score=None if undecided else float(row.success), explanation=why)}
    if row.score is not None:
        grades[SCORE] = RecordedGrade(score=None if unread else values.number(row.score))
    lost = {part.assertion.metric for part in unread if part.assertion}
    for metric, value in (row.named_scores or {}).items():
        grades[_named(metric)] = RecordedGrade(score=None if metric in lost else values.score(value))
    return grades


def _target_assertion(row: Row) -> Assertion | None:
    """Rows before version 3 hold no test, and an error there holds no assertion, so they give no target."""
    checks = (row.test_case and row.test_case.assertions) or []
    return next((check for kind in _TARGETS for check in checks if check.type == kind), None)


def _target(check: Assertion, given: dict[str, Any]) -> str | list[str] | None:
    def filled(value: Any) -> str:
        return _VARIABLE.sub(lambda found: cleaning.text_of(given.get(found[1], found[0])), cleaning.text_of(value))

    listed = check.type.endswith("-any") and isinstance(check.value, list)
    texts = [filled(value) for value in (check.value if listed else [check.value])]
    if not texts or any(not text or "{{" in text or text.startswith(("file://", "package:")) for text in texts):
        return None
    return texts if listed else f"/{texts[0]}/" if check.type == "regex" else texts[0]
