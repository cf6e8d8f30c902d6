"""Logs that are easy to misread, each with its right result."""

import json
import shutil

import pytest
from importing_rig import SAMPLES, Report, inspect_log, inspect_sample, lm_eval_line, promptfoo_log, promptfoo_row

from kit.store.runs import Reason, Usage

FAULTS = SAMPLES / "faults"

RIGHT = {
    "inspect/edited-scores.eval": ([(4, 4, 0)], "4 grades were edited after the run."),
    "inspect/invalidated.eval": ([(4, 1, 3)], None),
    "inspect/pass-at-4.eval": ([(4, 1, 0)], "The source's pass@4 is 100%, and its rows give the same."),
    "inspect/early-stop.eval": ([(4, 4, 0)], None),
    "inspect/scored-despite-error.eval": ([(4, 4, 0)], "The source graded 2 answers that ended in an error."),
    "inspect/content-filter.eval": ([(4, 0, 4)], None),
    "promptfoo/repeat-on-one-test.json": ([(10, 10, 0), (10, 9, 0)], None),
    "promptfoo/stripped-variables.json": ([(40, 36, 0), (40, 12, 0)], None),
    "promptfoo/judge-failed.json": ([(4, 0, 4)], None),
    "promptfoo/red-team.json": ([(4, 3, 1)], None),
    "promptfoo/no-assertion.json": ([(5, 5, 0)], "Nothing was checked"),
    "lm-eval/pooled-metric": ([(4, 2, 0)], None),
}


def only_run(report, name):
    (line,) = report.lines("import", FAULTS / name)
    return report.project.runs[line["run"]]


def site_text(report, pattern):
    return "".join(page.read_text("utf-8") for page in (report.root / "site").glob(pattern))


@pytest.mark.parametrize("name", RIGHT)
def test_each_gives_its_right_score_and_says_what_qualifies_it(report, name):
    figures, note = RIGHT[name]
    report.lines("import", FAULTS / name)
    lines = report.lines("score")
    assert [(line["items"], line["passed"], line["errors"]) for line in lines] == figures
    assert note in report.kit("score").stdout if note else not lines[0]["notes"]


def test_the_pages_say_it_too_and_no_check_fails(tmp_path):
    report = Report(tmp_path)
    for name in ("edited-scores", "invalidated", "pass-at-4", "scored-despite-error"):
        report.lines("import", FAULTS / f"inspect/{name}.eval", "--set", name, "--model", name)
    report.lines("import", FAULTS / "promptfoo/no-assertion.json", FAULTS / "inspect/judge-cost.json")
    with report.project.config_path.open("a") as config:
        config.write("\n" + (FAULTS / "inspect/judge-cost-card.toml").read_text())
    assert report.kit("build").exit_code == 0
    pages = site_text(report, "**/*.html")
    for said in ("4 grades were edited", "Edited after the run", "answer key leaked", "pass@4 is 100%"):
        assert said in pages
    assert "2 answers that ended in an error" in pages
    assert "Nothing was checked" in pages
    assert "and $1.00 for the judge" in pages
    assert "cannot be had from the rows" not in pages


@pytest.mark.parametrize(
    ("name", "reasons"),
    [("invalidated", [None, *[Reason.INVALIDATED] * 3]), ("content-filter", [Reason.REFUSED] * 4)],
)
def test_a_missing_answer_has_its_reason(report, name, reasons):
    answers = only_run(report, f"inspect/{name}.eval").answers.values()
    assert sorted((answer.reason for answer in answers), key=bool) == reasons


@pytest.mark.parametrize(
    ("name", "used", "judged"),
    [
        ("inspect/many-calls.eval", (500, 50), None),
        ("inspect/judge-cost.json", (1000, 1000), Usage(input_tokens=1000, output_tokens=1000)),
        ("../tools-and-judge.eval", (200, 20), Usage(input_tokens=700, output_tokens=7)),
        ("promptfoo/thinking-tokens.json", (20, 603), None),
    ],
)
def test_every_token_is_counted_and_a_judges_apart(report, name, used, judged):
    for answer in only_run(report, name).answers.values():
        assert ((answer.usage.input_tokens, answer.usage.output_tokens), answer.judge_usage) == (used, judged)


def test_inspects_cost_clusters_tools_and_thinking_are_kept(report):
    run = only_run(report, "../tools-and-judge.eval")
    answer = run.answers["2", 0]
    _, call, result, reply = answer.messages
    assert (call.tool_calls[0].name, call.tool_calls[0].arguments) == ("divide", '{"a":4,"b":0}')
    assert (result.answers, result.error, result.text) == (call.tool_calls[0].id, "unknown", "cannot divide by zero")
    assert (reply.thinking, reply.text) == ("The tool has answered.", "2")
    assert (answer.cost, answer.judge_cost) == pytest.approx((0.22, 0.707))  # At $1,000 a million tokens.
    assert report.lines("score")[0]["clusters"] == 2
    report.kit("build")
    assert "$0.88, and $2.83 for the judge" in site_text(report, "**/*.html")


@pytest.mark.parametrize("batches", [["."], ["attempt-1.eval", "attempt-2.eval"]])
def test_a_retry_supersedes_the_attempt_that_failed(report, batches):
    for name in batches:
        report.lines("import", FAULTS / "inspect/retried" / name)
    failed, whole = sorted((stored.run for stored in report.project.runs.values()), key=lambda run: run.started)
    assert (whole.supersedes, report.scores(whole.id)) == (failed.id, [(20, 20, 0)])
    assert whole.id == "m" or len(batches) == 2


def test_a_log_that_ended_well_and_holds_no_samples_is_refused(report):
    assert "holds no samples" in report.refusal(FAULTS / "inspect/header-only.json")


def test_an_item_stopped_before_its_first_epoch_was_never_planned(report):
    stops = [{"id": 1, "epoch": 1}, {"id": 3, "epoch": 1}, {"id": 3, "epoch": 2}]
    samples = [inspect_sample(1, epoch=2), inspect_sample(2), inspect_sample(2, value="I", epoch=2)]
    log = {"results": {"early_stopping": {"early_stops": stops}}} | inspect_log(
        samples, [1, 2, 3], config={"epochs": 2}
    )
    report.bring("log.json", log)
    assert report.scores() == [(2, 1.5, 0)]


def test_one_test_repeated_ten_times_does_not_separate_two_models(report):
    report.lines("import", FAULTS / "promptfoo/repeat-on-one-test.json")
    assert report.lines("compare", "ma", "mb")[0]["standing"] == "not separated"


def test_a_named_metric_is_scored_on_the_tests_that_have_it(report):
    log = json.loads((FAULTS / "promptfoo/named-metric.json").read_text())
    log["results"]["prompts"][0]["metrics"] |= {"namedScores": {"Tone": 2}, "namedScoresCount": {"Tone": 2}}
    (stored,) = report.bring("named.json", log)
    assert report.scores("--grader", "Tone") == [(2, 2, 0)]
    assert {grader.name: grader.reported for grader in stored.run.source.graders}["Tone"] == 1


def test_a_test_that_failed_to_run_still_counts_under_its_metric(report):
    checks = [{"type": "equals", "value": "4", "metric": "Sums"}]
    broken = promptfoo_row(1, None, False, checks, failureReason=2, error="timeout")
    report.bring(
        "out.json", promptfoo_log([promptfoo_row(0, checks=checks, namedScores={"Sums": 1}), broken, promptfoo_row(2)])
    )
    assert report.scores("--grader", "Sums") == [(2, 1, 1)]


def test_a_red_team_grade_is_a_models(report):
    assert "openai:gpt-4.1" in only_run(report, "promptfoo/red-team.json").run.source.graders[0].judge


@pytest.mark.parametrize(
    "output",
    [
        [{"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"x":2}'}}],
        {"content": None, "tool_calls": [{"id": "c1", "function": {"name": "add", "arguments": '{"x":2}'}}]},
        'Thinking: Hm\nSignature: c2ln\n\n{"type":"tool_use","id":"c1","name":"add","input":{"x":2}}',
    ],
)
def test_promptfoos_tool_calls_are_stored_as_calls(report, output):
    (stored,) = report.bring("out.json", promptfoo_log([promptfoo_row(0, output)]))
    (answer,) = stored.answers.values()
    assert [(call.id, call.name, call.arguments) for call in answer.messages[-1].tool_calls] == [
        ("c1", "add", '{"x":2}')
    ]
    assert answer.messages[-1].thinking == ("Hm" if isinstance(output, str) else None)


def test_promptfoos_earliest_output_has_no_version(report):
    rows = [
        {
            "prompt": {"raw": f"Say {n}", "display": "Say {{n}}"},
            "vars": {"n": n},
            "response": {"output": "1"},
            "success": n == 1,
        }
        for n in (1, 2)
    ]
    report.bring("out.json", {"results": rows, "stats": {"successes": 1, "failures": 1}, "table": [["n", "Say {{n}}"]]})
    assert report.scores() == [(2, 1, 0)]


@pytest.mark.parametrize("with_results", [True, False])
def test_where_lower_is_better_the_fair_model_is_ahead(report, with_results):
    for name in ("fair", "biased"):
        left_out = None if with_results else shutil.ignore_patterns("results*")
        folder = shutil.copytree(FAULTS / "lm-eval/lower-is-better" / name, report.folder / name, ignore=left_out)
        report.lines("import", folder, "--model", name)
    assert report.lines("compare", "fair", "biased")[0]["standing"] == "ahead"


def test_a_mean_over_documents_does_not_take_the_name_of_a_pooled_metric(report):
    graders = [grader.name for grader in only_run(report, "lm-eval/pooled-metric").run.source.graders]
    assert graders == ["prompt_level_strict_acc", "inst_level_strict_acc_per_document"]
    assert "gets 37.5%" in report.kit("score", "--grader", graders[1]).stdout


def test_each_metric_of_a_choice_task_passes_exactly_where_its_own_pick_is_the_target(report):
    stored, items = only_run(report, "../lm-eval/choice"), report.items()
    for answer in stored.answers.values():
        for grade in answer.grades.values():
            assert ((grade.answer or answer.value) == items[answer.item].key) == (grade.score == 1)


def test_a_folder_of_many_nights_is_listed_once_for_its_results(report, monkeypatch):
    for night in range(1, 4):
        time = f"2026-01-0{night}T00-00-00.0"
        report.write(
            f"logs/results_{time}.json", {"results": {}, "configs": {}, "model_name": "m", "date": night * 1e8}
        )
        for task in ("a", "b"):
            report.write(
                f"logs/samples_{task}_{time}.jsonl", [lm_eval_line(0, str(night)) | {"doc": {"question": task}}]
            )
    listed, iterdir = [], type(report.folder).iterdir
    monkeypatch.setattr(type(report.folder), "iterdir", lambda path: listed.append(path.name) or iterdir(path))
    assert len(report.lines("import", report.folder / "logs")) == 6
    assert listed.count("logs") == 1
