import csv

import pytest
from projects import json_lines, kit


def scores(tmp_path, target, replies, *runs, settings=""):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/report.toml").write_text(f'task = "qa"\n{settings}')
    rows = [(n, f"Question {n}?", target, model, reply) for model, reply in replies.items() for n in range(3)]
    with (tmp_path / "quiz.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "input", "target", "model", "output"), *rows])
    assert kit("-C", tmp_path, "import", tmp_path / "quiz.csv").exit_code == 0
    lines = json_lines(kit("-C", tmp_path, "score", *runs, "--json"))
    return {line["run"]: (line["grader"], line["passed"]) for line in lines}


@pytest.mark.parametrize(
    ("target", "reply", "score"),
    [
        ("B", "B", ("exact", 3)),
        ("B", "<think>A?</think>B", ("exact", 3)),
        ("7", "007", ("exact", 0)),
        ("B", "The answer is (B).", ("choice", 3)),
        ("B", "The answer is (C).", ("choice", 0)),
        ("7", "3 and 4 make 7.", ("number", 3)),
        ("Lima", "It is Lima.", ("exact", 0)),
    ],
)
def test_the_form_of_the_replies_picks_the_headline(tmp_path, target, reply, score):
    assert scores(tmp_path, target, {"m": reply}) == {"m": score}


def test_runs_on_one_set_share_their_headline_even_when_scored_alone(tmp_path):
    assert scores(tmp_path, "B", {"terse": "B", "wordy": "Answer: B"}, "terse") == {"terse": ("choice", 3)}


@pytest.mark.parametrize("settings", ['grader = "exact"', 'graders = ["exact", "choice"]'])
def test_a_headline_that_is_named_stays(tmp_path, settings):
    assert scores(tmp_path, "B", {"m": "Answer: B"}, settings=settings) == {"m": ("exact", 0)}
