"""Providers' own ways of counting, refusing and rejecting, through real HTTP and `kit run`."""

import json

import pytest
from scripted_server import kit_run, question_project, reply

from kit.store.run_files import read_run
from kit.store.runs import Usage


@pytest.fixture
def ask(tmp_path):
    root = question_project(tmp_path, 3)

    def run(*flags):
        result = kit_run(root, "--arm", "model", "--id", "r", *flags)
        return result, list(read_run(root / "runs/r").answers.values())

    return run


def body(code, content):
    return lambda exchange: exchange.whole(code, json.dumps(content))


def error(status, message, **fields):
    return body(status, {"error": {"message": message, **fields}})


def events(*chunks):
    def step(exchange):
        exchange.begin()
        for chunk in chunks:
            exchange.event(chunk)
        exchange.conclude("stop", {})

    return step


@pytest.mark.parametrize(
    ("completion", "reasoning", "output", "thought"),
    [(3, None, 96, 93), (3, 93, 96, 93), (96, 93, 96, 93), (96, None, 96, None)],
    ids=["Gemini", "xAI", "OpenAI", "no thinking"],
)
def test_hidden_thinking_is_counted_once_as_output(server, ask, completion, reasoning, output, thought):
    usage = {"prompt_tokens": 9, "completion_tokens": completion, "total_tokens": 105}
    server.steps = [reply("yes", usage=usage | {"completion_tokens_details": {"reasoning_tokens": reasoning}})]
    assert ask()[1][0].usage == Usage(input_tokens=9, output_tokens=output, reasoning_tokens=thought)


FLAGGED = {"reasons": ["violence"], "flagged_input": "Question 1?", "provider_name": "p", "model_slug": "m"}
FILTERS = {
    "OpenRouter": error(403, "Not allowed", code=403, metadata=FLAGGED),
    "OpenRouter, by its words": error(403, "m requires moderation on p. Your input was flagged", code=403),
    "Azure": error(400, "The response was filtered", code="content_filter", param="prompt"),
    "OpenAI": error(400, "Invalid prompt: your prompt was flagged", code="invalid_prompt"),
    "in mid-stream": events({"error": {"message": "Blocked", "code": "content_policy_violation"}}),
}


@pytest.mark.parametrize("step", FILTERS.values(), ids=FILTERS)
def test_a_filtered_input_is_refused_for_that_item_alone(server, ask, step):
    server.steps = [step, reply("yes")]
    result, answers = ask()
    assert (result.exit_code, [answer.reason for answer in answers]) == (0, ["refused", None, None])
    assert (ask("--resume")[0].exit_code, len(server.seen)) == (0, 3)


MISTRAL = {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}}
HOPELESS = {
    "quota": (error(429, "You exceeded your current quota", code="insufficient_quota"), "quota is spent"),
    "credit": (error(400, "Your credit balance is too low"), "quota is spent"),
    "temperature": (
        error(400, "Only the default (1) value is supported.", param="temperature", code="unsupported_value"),
        'put {"temperature": null} in the setting EXTRA_BODY',
    ),
    "a renamed field": (
        error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        '{"max_tokens": null, "max_completion_tokens": 1024}',
    ),
    "Mistral": (body(422, MISTRAL), '{"stream_options": null}'),
    "another field": (error(400, "Unrecognized request argument supplied: top_k"), "EXTRA_BODY"),
    "Gemini's wrong key": (body(400, [{"error": {"message": "API key not valid."}}]), "valid.); check API_KEY"),
    "a wrong model": (error(400, "scripted is not a valid model ID"), "check MODEL"),
}


@pytest.mark.parametrize(("step", "advice"), HOPELESS.values(), ids=HOPELESS)
def test_an_error_that_every_item_would_meet_stops_the_run_at_once(server, ask, step, advice):
    server.steps = [step]
    result, answers = ask()
    assert (result.exit_code, answers, len(server.seen)) == (2, [], 1)
    assert advice in result.stderr


def test_the_advice_on_a_rejected_field_works(server, ask, monkeypatch):
    rejection = HOPELESS["temperature"][0]
    server.steps = [lambda exchange: (rejection if "temperature" in exchange.body else reply("yes"))(exchange)]
    advice = ask()[0].stderr
    monkeypatch.setenv("EXTRA_BODY", advice[advice.index("{") : advice.index("}") + 1])
    assert [answer.value for answer in ask()[1]] == ["yes"] * 3


def test_a_run_that_spent_its_quota_keeps_its_answers_and_resumes(server, ask):
    server.steps = [reply("first"), HOPELESS["quota"][0], reply("yes")]
    assert ask()[0].exit_code == 2
    assert [answer.value for answer in ask("--resume")[1]] == ["first", "yes", "yes"]


def test_one_prompt_that_is_too_long_does_not_stop_the_run(server, ask):
    server.steps = [error(400, "'max_tokens' is too large: the maximum context length is 2048"), reply("yes")]
    assert [answer.reason for answer in ask()[1]] == ["transport", None, None]


def test_a_fine_tuned_model_is_sent_the_fields_of_its_base(server, ask, monkeypatch):
    monkeypatch.setenv("PROVIDER", "openai")
    monkeypatch.setenv("MODEL", "ft:gpt-4o-mini:team::abc")
    server.steps = [reply("yes")]
    ask()
    assert "reasoning_effort" not in server.seen[0].body


def test_content_in_parts_is_read_without_its_thinking(server, ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "no?"}]}
    contents = ([thinking], [thinking, {"type": "text", "text": "ye"}], "s")
    server.steps = [events(*({"choices": [{"delta": {"content": content}}]} for content in contents))]
    assert [answer.value for answer in ask()[1]] == ["yes"] * 3
