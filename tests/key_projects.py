"""Small imported projects, for tests of keys and fragile grades."""

import csv

from projects import json_lines, kit

from kit import api


def table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def imported(root, targets, replies, scores=None, name="quiz", inputs=None, config=None, at=None):
    """`replies` maps an arm to its reply to each item, and `scores` to the grades that its log recorded."""
    if not (root / "corpus").exists():
        kit("init", root)
    if config is not None:
        (root / "corpus/report.toml").write_text(config, encoding="utf-8")
    rows = [["id", "input", "target", "model", *["output"] * bool(replies), *["score"] * bool(scores)]]
    for arm in replies or scores:
        for n, target in enumerate(targets):
            given = [column[arm][n] for column in (replies, scores) if column]
            rows.append([f"q{n}", inputs[n] if inputs else f"{name} question {n}?", target, arm, *given])
    file = table(root / f"{name}.csv", rows)
    api.import_logs(api.load_project(root), [file], api.Options(set=name, at=at))
    return root


def mend(root, *rows, header=("item", "target", "reason")):
    return kit("-C", root, "keys", "mend", table(root / "mend.csv", [header, *rows]))


def scores(root, *flags):
    return {line["run"]: line for line in json_lines(kit("-C", root, "score", "--json", *flags))}


def suspects(root, *flags):
    return json_lines(kit("-C", root, "keys", "suspect", "--json", *flags))
