"""Logs that the tools themselves wrote. The larger collection lies outside the repository."""

import json
from pathlib import Path

import pytest
from importing_rig import SAMPLES

from kit.store.runs import Reason

SHARED = Path(__file__).parents[3] / "shared" / "samples" / "logs"
INDEXES = [path for path in (SHARED / "expected.json", SHARED / "public" / "expected.json") if path.exists()]
ENTRIES = [(index.parent, entry) for index in INDEXES for entry in json.loads(index.read_text("utf-8"))]
LOGS = [pytest.param(folder / e["path"], e["runs"], id=e["path"]) for folder, e in ENTRIES if "path" in e]
PAIRS = [pytest.param(pair, id=pair["tool"]) for _, entry in ENTRIES for pair in entry.get("pairs", ())]


@pytest.mark.parametrize(("path", "expected"), LOGS)
def test_a_sample_log_gives_its_expected_figures(report, path, expected):
    runs = report.lines("import", path)
    found = [(run, grader) for run in runs for grader in run["graders"]]
    for (run, grader), wanted in zip(found, expected, strict=True):
        (line,) = report.lines("score", run["run"], "--grader", grader)
        assert (line["items"], line["errors"]) == (wanted["items"], wanted["errors"])
        assert line["passed"] == pytest.approx(wanted["passed"])
        stored = report.project.runs[run["run"]].run
        assert stored.repeats == wanted.get("trials", stored.repeats)
        if isinstance(wanted["tool_reported"], float) and "version-1" not in path.name:
            (source,) = (each for each in stored.source.graders if each.name == grader)
            assert source.reported == pytest.approx(wanted["tool_reported"])
    assert "FAKE-SECRET" not in report.stored_text()
    assert str(SHARED.parent) not in report.stored_text()


@pytest.mark.parametrize("pair", PAIRS)
def test_a_sample_pair_gives_its_four_counts(report, pair):
    first = report.lines("import", SHARED / pair["a"]["path"])[0]
    second = report.lines("import", SHARED / pair["b"]["path"])[-1]
    (line,) = report.lines("compare", first["run"], second["run"])
    counts = ("both", "only_a", "only_b", "neither", "unpaired")
    assert [line[name] for name in counts] == [pair[name] for name in counts]


@pytest.mark.parametrize(
    ("name", "grader", "figures"),
    [
        ("killed.eval", "match", (40, 8, 30)),
        ("empty-and-max-tokens.eval", "match", (12, 4, 5)),
        ("partial-and-dict.eval", "partial_credit", (12, 7, 0)),
        ("partial-and-dict.eval", "rubric.brief", (12, 8, 0)),
        ("promptfoo.json", "pass", (6, 2, 0)),
        ("promptfoo.json", "exact", (6, 2, 0)),
        ("lm-eval/limit", "exact_match", (10, 8, 0)),
        ("lm-eval/choice", "acc", (12, 9, 0)),
        ("lm-eval/choice", "acc_norm", (12, 7, 0)),
    ],
)
def test_each_format_is_read_in_a_clean_clone(report, name, grader, figures):
    report.lines("import", SAMPLES / name)
    assert report.scores("--grader", grader) == [figures]


def test_a_reply_emptied_by_the_token_cap_is_cut_off_and_not_wrong(report):
    report.lines("import", SAMPLES / "empty-and-max-tokens.eval")
    (stored,) = report.project.runs.values()
    reasons = {answer.item: answer.reason for answer in stored.answers.values() if answer.reason}
    cut, empty = Reason.TRUNCATED, Reason.EMPTY
    assert reasons == {"q02": empty, "q05": cut, "q07": cut, "q09": empty, "q11": cut}


def test_a_credential_in_a_providers_headers_is_in_no_output(report):
    assert "PLANTED" in (SAMPLES / "promptfoo.json").read_text("utf-8")
    result = report.kit("import", SAMPLES / "promptfoo.json")
    assert "will be public" in result.stderr
    assert "PLANTED" not in result.output + report.stored_text()
    assert "127.0.0.1" not in report.stored_text()


def test_a_log_likelihood_answer_is_the_likeliest_option(report):
    report.lines("import", SAMPLES / "lm-eval/choice")
    (stored,) = report.project.runs.values()
    assert not stored.run.source.has_replies
    assert sum(answer.value == report.items()[answer.item].key for answer in stored.answers.values()) == 9
