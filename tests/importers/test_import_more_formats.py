"""DeepEval, JUnit XML and Every Eval Ever, on files that deepeval 4.3, pytest 9 and every-eval-ever 0.3 wrote."""

import json
import shutil

import pytest
from importing_rig import SAMPLES

from kit.store.runs import Reason

(DEEPEVAL,) = (SAMPLES / "deepeval").glob("test_run_*.json")
CHOICE = SAMPLES / "every-eval-ever" / "choice"


def suite(*cases, attributes=""):
    return f"<testsuite {attributes}>{''.join(cases)}</testsuite>"


def instance(sample, metric, score, **fields):
    asked = {"raw": f"Question {sample}", "reference": ["A"]}
    about = {"evaluation_id": "e", "model_id": "acme/m", "evaluation_name": "quiz", "evaluation_result_id": metric}
    return (
        about | {"sample_id": sample, "input": asked, "output": {"raw": ["A"]}, "evaluation": {"score": score}} | fields
    )


def test_deepeval_gives_a_verdict_and_each_metrics_score(report):
    (line,) = report.lines("import", DEEPEVAL)
    assert (line["arm"], line["graders"]) == ("mock-small", ["pass", "Exact Match", "Brevity"])
    # Two pass, two fail, and on one the judge broke while the other metric passed.
    assert report.scores() == [(5, 2, 1)]
    assert report.scores("--grader", "Exact Match") == [(5, 3, 0)]
    assert report.scores("--grader", "Brevity") == [(5, pytest.approx(0.9 + 0.825 + 0.875 + 0.075), 1)]
    (stored,) = report.project.runs.values()
    (agent,) = (answer for answer in stored.answers.values() if answer.messages)
    assert [message.role for message in agent.messages] == ["user", "retrieved", "assistant", "tool", "assistant"]
    assert (stored.run.source.graders[2].judge, stored.run.started) == ("mock-judge", "2026-12-25T19:01:03")
    assert "PLANTED" not in report.stored_text()


def test_deepeval_cases_pair_when_one_is_put_before_them(report):
    run = json.loads(DEEPEVAL.read_text())
    cases = [
        case | {"name": f"test_case_{n}"}
        for n, case in enumerate([run["testCases"][0] | {"input": "New"}, *run["testCases"]])
    ]
    report.lines("import", DEEPEVAL)
    report.bring(".latest_test_run.json", {"testRunData": {"testCases": cases}}, "--model", "next")
    (pair,) = report.lines("compare", "mock-small", "next")
    assert (pair["items"], pair["difference"]) == (5, 0)


def test_deepeval_conversations_are_transcripts(report):
    report.lines("import", SAMPLES / "deepeval" / "conversations.json")
    (stored,) = report.project.runs.values()
    assert report.scores() == [(2, 1, 0)]
    assert [answer.value for answer in stored.answers.values()] == ["Thank you", "Bye"]
    assert all(answer.messages[1].tool_calls[0].name == "book_table" for answer in stored.answers.values())


def test_a_deepeval_metric_that_passes_below_its_threshold_is_lower_is_better(report):
    metric = {"name": "Toxicity", "threshold": 0.5, "score": 0.1, "success": True}
    report.bring(
        "run.json", {"testCases": [{"input": "Hi", "actualOutput": "Hello", "success": True, "metricsData": [metric]}]}
    )
    assert report.scores("--grader", "Toxicity") == [(1, 0.9, 0)]


def test_junit_counts_each_test_once_and_a_skip_or_an_error_as_missing(report):
    (line,) = report.lines("import", SAMPLES / "junit.xml")
    answers = {item.rpartition("::")[2]: each for (item, _), each in report.project.runs[line["run"]].answers.items()}
    assert report.scores() == [(9, 4, 2)]
    assert (answers["test_tone"].reason, answers["test_long_context"].reason) == (Reason.ERROR, Reason.NOT_RUN)
    assert answers["test_spelling"].grades["pass"].score == 0
    wrong = answers["test_capital[Kenya-Nairobi]"]
    assert (wrong.value, report.items()[wrong.item].key) == ("Mombasa", "Nairobi")
    assert "'Mombasa' == 'Nairobi'" in wrong.grades["pass"].explanation


def test_a_rerun_is_one_item_and_two_tests_of_one_name_are_two(report):
    cases = '<testcase name="a"/>', '<testcase name="a"><failure/></testcase>'
    report.bring("rerun.xml", suite(*cases, attributes='tests="1"'))
    report.bring("twins.xml", suite(*cases, attributes='tests="2"'))
    assert report.scores("rerun", "twins") == [(1, 0, 0), (2, 1, 0)]


def test_a_model_property_splits_a_junit_file_into_runs_that_pair(report):
    case = '<testcase name="t[{0}]"><properties><property name="model" value="{0}"/><property name="id" value="q"/></properties>{1}</testcase>'  # noqa: E501
    leak = '<failure message="openai.AuthenticationError: Error code: 401, bad key sk-live"/>'
    report.bring("out.xml", suite(case.format("small", leak), case.format("large", "")).encode("utf-16"))
    assert report.lines("compare", "large", "small")[0]["only_a"] == 1
    assert "sk-live" not in report.stored_text()


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<!DOCTYPE testsuite [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><testsuite name="&b;"/>', "DOCTYPE"),
        ("<testsuites>" + "<a>" * 300, "nested deeper"),
        ("<testsuites>" + "<a/>" * 100_001, "more elements"),
        ('<testsuite><testcase name="a"/>', "cut or damaged"),
        (suite(), "holds no item"),
    ],
    ids=lambda value: value[:15],
)
def test_bad_xml_is_refused(report, xml, cause):
    assert cause in report.refusal(report.write("out.xml", xml))


@pytest.mark.parametrize("pattern", ["", "*.json", "*.jsonl"])
def test_every_eval_ever_gives_the_totals_of_the_log_that_it_was_made_from(report, pattern):
    (line,) = report.lines("import", next(CHOICE.glob(pattern)) if pattern else CHOICE)
    assert (line["arm"], line["set"]) == ("acme/model-a", "quiz_choice")
    assert [report.scores("--grader", name) for name in line["graders"]] == [[(12, 9, 0)], [(12, 7, 0)]]
    assert report.items()["0"].key == "84"


def test_every_eval_ever_keeps_an_agents_transcript(report):
    (line,) = report.lines("import", SAMPLES / "every-eval-ever" / "agent")
    _, call, result, reply = report.project.runs[line["run"]].answers["1", 0].messages
    assert (call.tool_calls[0].id, reply.thinking) == (result.answers, "The tool has answered.")
    assert report.scores() == [(4, 4, 0)]


def test_a_record_needs_all_of_its_samples(report):
    folder = shutil.copytree(CHOICE, report.folder / "logs")
    (samples,), (record,) = folder.glob("*.jsonl"), folder.glob("*.json")
    samples.write_text("".join(samples.read_text().splitlines(keepends=True)[:-2]))
    assert "it has 22 rows" in report.refusal(folder)
    samples.unlink()
    assert "_samples.jsonl beside them" in report.refusal(record)


def test_helms_metric_for_each_split_is_scored_on_that_split(report):
    rows = [
        instance("v", "exact_match:valid", 0),
        instance("a", "exact_match:test", 1),
        instance("b", "exact_match:test", 0),
    ]
    report.bring("run_samples.jsonl", rows)
    assert report.scores() == [(2, 1, 0)]


def test_epochs_are_repeats_and_an_error_is_no_zero(report):
    rows = [instance("a", "acc", score, metadata={"epoch": str(score)}) for score in (0, 1)]
    report.bring("run_samples.jsonl", [instance("b", None, 0, error="Timeout"), *rows])
    assert report.scores() == [(2, 0.5, 1)]
