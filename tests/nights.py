"""Projects with one arm over several nights."""

import json

from projects import add_run, json_lines, kit, write_lines


def letters(passed, size=20):
    return "r" * passed + "w" * (size - passed)


def add_night(root, name, marks, *, on="quiz", arm="prod", day=None, **header):
    """`marks` has a letter an item: r is right, w wrong, e an error, - has no record, and a space is not planned."""
    items = [{"id": f"q{n}", "input": f"{on} {n}?", "target": "yes"} for n in range(len(marks))]
    if not (root / "corpus" / on).exists():
        write_lines(root / "corpus" / on / "items.jsonl", items)
        (root / "corpus/report.toml").touch()
    given = {"r": {"value": "yes"}, "w": {"value": "no"}, "e": {"reason": "error"}}
    answers = [{"item": item["id"]} | given[mark] for item, mark in zip(items, marks, strict=True) if mark in given]
    planned = [item for item, mark in zip(items, marks, strict=True) if mark != " "]
    sequence = len(list(root.glob("runs/*/run.json"))) + 1
    started = f"2026-03-{day:02}T02:00:00Z" if day else None
    add_run(root, name, planned, answers, arm=arm, set=on, started=started, sequence=sequence, **header)


def nights(root, *marks):
    for number, one in enumerate(marks, 1):
        add_night(root, f"n{number}", one)
    return root


def gate(root, *flags):
    """The exit code, the lines, and what was said."""
    result = kit("-C", root, "gate", "--json", *flags)
    return result.exit_code, json_lines(result), " ".join(result.stderr.split())


def edit_items(root, change, on="quiz"):
    path = root / "corpus" / on / "items.jsonl"
    write_lines(path, [item | change(item) for item in map(json.loads, path.read_text("utf-8").splitlines())])
