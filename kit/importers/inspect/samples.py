"""One Inspect sample as a question and an answer."""

from collections.abc import Iterator
from typing import Any

from kit.importers import cleaning, transcripts, values
from kit.importers.inspect.schema import ChatMessage, Sample, Score, TracedSample
from kit.qa.items import Question
from kit.store.runs import Answer, Message, Reason, RecordedGrade, Usage

ONLY_SCORER = "score"
"""Version 1 does not name the scorer in a sample."""

_ATTACHMENT = "attachment://"
_UNPARSED = "Grade not found in model output"


def question(sample: Sample) -> Question:
    if isinstance(sample.input, str):
        text = _resolved(sample.input, sample)
    else:
        text = transcripts.as_text(tuple(_message(message, sample) for message in sample.input))
    if sample.choices:
        letters = (chr(ord("A") + place) if place < 26 else place - 25 for place in range(len(sample.choices)))
        text += "\n" + "".join(f"\n{a}) {b}" for a, b in zip(letters, sample.choices, strict=True))
    target = sample.target[0] if isinstance(sample.target, list) and len(sample.target) == 1 else sample.target
    return Question(id=str(sample.id), input=text, target=target or None, metadata=cleaning.metadata(sample.metadata))


def answer(sample: Sample, asked: str, model: str) -> Answer:
    item, repeat, output = str(sample.id), sample.epoch - 1, sample.output
    turns = sum(message.role == "assistant" for message in sample.messages)
    usage = _usage(sample, model, turns)
    error = sample.error.message if sample.error else None if output.choices else output.error
    if error is not None:
        detail = cleaning.error_detail(error)
        return Answer(item=item, repeat=repeat, reason=Reason.ERROR, detail=detail, usage=usage)
    last = output.choices[0] if output.choices else None
    reply = _resolved(output.completion or "", sample)
    if last and not reply.strip():
        reply = _message(last.message, sample).text
    cut_off = last is not None and last.stop_reason in values.CUT_OFF
    spent = sample.limit is not None and sample.limit.type in ("token", "context") and not reply.strip()
    messages = tuple(_message(message, sample) for message in sample.messages)
    plain = turns <= 1 and transcripts.as_text(messages[: len(messages) - turns]) == asked
    seconds = output.time if turns <= 1 and output.time else sample.working_time or sample.total_time
    return values.replied(
        item,
        reply,
        dict(_grades(sample, reply)),
        repeat=repeat,
        cut_off=cut_off or spent,
        seconds=values.amount(seconds),
        usage=usage,
        messages=() if plain else messages,
    )


def judges(sample: TracedSample) -> Iterator[tuple[str, str]]:
    """Each scorer that called a model, with that model. Scorers run one after another, after the solver."""
    scorer = None
    for event in sample.events:
        if event.type == "scorer" and (event.event == "span_begin" or event.action == "begin"):
            scorer = event.name
        elif event.event == "model" and isinstance(scorer, str) and isinstance(event.model, str):
            yield scorer, event.model


def _resolved(text: str, sample: Sample) -> str:
    if text.startswith(_ATTACHMENT):
        text = sample.attachments.get(text.removeprefix(_ATTACHMENT), text)
    return cleaning.text_of(text)


def _message(message: ChatMessage, sample: Sample) -> Message:
    if isinstance(message.content, list):
        lines = [text for part in message.content if (text := _part(part, sample))]
    else:
        lines = [_resolved(message.content, sample)] if message.content else []
    lines += [f"{call.function}({cleaning.text_of(call.arguments)})" for call in message.tool_calls or ()]
    return Message(role=message.role, text="\n".join(lines))


def _part(part: dict[str, Any], sample: Sample) -> str:
    kind = str(part.get("type", "text"))
    if kind == "text":
        return _resolved(cleaning.text_of(part.get("text")), sample)
    if kind in ("image", "audio", "video", "document"):
        content = str(part.get(kind))
        return cleaning.media_mark(kind, sample.attachments.get(content.removeprefix(_ATTACHMENT), content))
    return ""  # Reasoning and a provider's own data are no part of the reply.


def _grades(sample: Sample, reply: str) -> Iterator[tuple[str, RecordedGrade]]:
    scores: dict[str, Score] = sample.scores or ({ONLY_SCORER: sample.score} if sample.score else {})
    for name, score in scores.items():
        said = score.explanation
        why = None if said is None or said == reply else cleaning.explanation(_resolved(said, sample))
        # Older versions of Inspect mark a judge's unreadable reply as incorrect.
        if score.reason == "grader_failed" or (said or "").startswith(_UNPARSED):
            yield name, RecordedGrade(score=None, explanation=why)
        elif isinstance(score.value, dict | list):
            parts = score.value.items() if isinstance(score.value, dict) else enumerate(score.value, 1)
            for key, value in parts:
                if (number := values.score(value)) is not None or not isinstance(value, str):
                    yield f"{name}.{key}", RecordedGrade(score=number, explanation=why)
        else:
            yield name, RecordedGrade(score=values.score(score.value), explanation=why)


def _usage(sample: Sample, model: str, turns: int) -> Usage | None:
    """The sample's total would also count a judge that is the same model, so one turn uses its own."""
    own, total = sample.output.usage, sample.model_usage.get(model)
    tokens = (own or total) if turns <= 1 else total
    if tokens is None:
        return None
    cached = (tokens.input_tokens_cache_read or 0) + (tokens.input_tokens_cache_write or 0)
    included = tokens.input_tokens + tokens.output_tokens == tokens.total_tokens
    return values.usage(
        tokens.input_tokens + (0 if included and tokens.input_tokens >= cached else cached),
        tokens.output_tokens,
        tokens.input_tokens_cache_read,
        tokens.reasoning_tokens,
    )
