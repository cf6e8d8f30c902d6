import json
import math

import pytest
from importing_rig import lm_eval_line

TIME = "2026-01-02T03-04-05.678"
SAMPLES = f"samples_sums_{TIME}.jsonl"


def results(report, **fields):
    fields = {"results": {"sums": {}}, "configs": {}, "model_name": "/home/ann/tuned"} | fields
    return report.write(f"results_{TIME}.json", fields)


def test_each_task_of_a_group_is_a_set_of_its_own(report):
    totals = {
        "all": {"acc,none": 0.5},
        "sums": {"exact_match,none": 1.0},
        "sums_hard": {"exact_match,none": 0.0},
    }
    path = results(report, results=totals)
    report.write(SAMPLES, [lm_eval_line(0)])
    report.write(f"samples_sums_hard_{TIME}.jsonl", [lm_eval_line(0, "5") | {"doc": {"question": "Hard"}}])
    report.lines("import", path)
    runs = [stored.run for stored in report.project.runs.values()]
    assert [(run.set, run.arm, run.source.graders[0].reported) for run in runs] == [
        ("sums", "tuned", 1),
        ("sums_hard", "tuned", 0),
    ]


def test_totals_alone_say_how_to_get_samples(report):
    assert "--log_samples" in report.refusal(results(report))


def test_documents_that_the_results_count_and_the_samples_lack_are_missing(report):
    results(report, **{"n-samples": {"sums": {"original": 9, "effective": 3}}})
    (run,) = report.bring(SAMPLES, [lm_eval_line(0), lm_eval_line(2, "a\u2028b")])
    assert report.scores() == [(3, 1, 1)]
    assert (run.run.selection.available, run.answers["2", 0].value) == (9, "a\u2028b")


def test_older_lines_take_their_filters_from_the_task_in_order(report):
    results(report, configs={"sums": {"filter_list": [{"name": "strict"}, {"name": "loose"}]}})
    report.bring(SAMPLES, json.dumps([lm_eval_line(0, exact_match=0), lm_eval_line(0, exact_match=1)], indent=2))
    assert [report.scores("--grader", name) for name in ("strict", "loose")] == [[(1, 0, 0)], [(1, 1, 0)]]


def test_runs_with_other_shots_pair(report):
    report.bring(f"a/{SAMPLES}", [lm_eval_line(0)])
    report.bring(f"b/{SAMPLES}", [lm_eval_line(0) | {"arguments": [["Examples, then Question 0", {}]]}])
    assert (len(report.project.runs), len(report.project.sets)) == (2, 1)


def test_a_printed_list_of_targets_is_a_list(report):
    report.bring(
        SAMPLES,
        [lm_eval_line(0) | {"target": "['4', \"it's four\"]"}, lm_eval_line(1) | {"target": "[1, 2]"}],
    )
    assert [item.key for item in report.items().values()] == [["4", "it's four"], "[1, 2]"]


def test_perplexity_is_kept_per_document_and_does_not_take_the_headline(report):
    line = lm_eval_line(0, perplexity=-2.0, acc=1) | {
        "arguments": [["Two and", " two"]],
        "resps": [[["-2.0", "True"]]],
    }
    (run,) = report.bring(SAMPLES, [line])
    assert run.answers["0", 0].grades["perplexity"].score == pytest.approx(math.e**2)
    assert report.scores() == [(1, 1, 0)]


def test_rolling_likelihoods_become_their_metrics(report):
    line = lm_eval_line(0, "-8.0", word_perplexity=[-8.0, 4], bits_per_byte=[-8.0, 16]) | {"arguments": [["Text"]]}
    (run,) = report.bring(SAMPLES, [line])
    scores = [grade.score for grade in run.answers["0", 0].grades.values()]
    assert scores == pytest.approx([7.389056, 0.721348])
    assert not run.run.source.has_replies


def test_corpus_metrics_are_left_out_and_lists_of_checks_are_averaged(report):
    path = report.write(SAMPLES, [lm_eval_line(0, bleu=["4", "4"], f1=[1, 0], checks=[True, False])])
    assert "no score for one document: bleu, f1" in report.kit("import", path).stderr
    assert report.scores() == [(1, 0.5, 0)]


def test_two_tasks_on_the_same_questions_pair_and_keep_their_names(report):
    path = results(report, results={"sums": {}, "sums_cot": {}})
    report.write(SAMPLES, [lm_eval_line(0)])
    report.write(f"samples_sums_cot_{TIME}.jsonl", [lm_eval_line(0, "5")])
    runs = report.lines("import", path)
    assert [(run["run"], run["set"]) for run in runs] == [("tuned", "sums"), ("sums_cot-tuned", "sums")]


def test_a_metric_where_lower_is_better_does_not_take_the_headline(report):
    results(report, higher_is_better={"sums": {"wer": False, "acc": True}})
    (run,) = report.bring(SAMPLES, [lm_eval_line(0, wer=0.1, acc=1)])
    assert [grader.name for grader in run.run.source.graders] == ["acc", "wer"]
