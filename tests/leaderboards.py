"""Small projects with several sets, for tests of rankings."""

from projects import add_run, json_lines, kit, write_lines


def results(root, sets, config="", each=None, **header):
    """`sets` maps a set to its arms, each with a letter an item: r is right, w is wrong, e is an error.

    `each` maps an arm to what all its answers record. Calling it again adds runs; `night` keeps their ids apart.
    """
    night = header.pop("night", "")
    for name, arms in sets.items():
        size = max(map(len, arms.values()))
        items = [{"id": f"q{n}", "input": f"{name} {n}?", "target": "yes"} for n in range(size)]
        write_lines(root / "corpus" / name / "items.jsonl", items)
        for arm, letters in arms.items():
            answers = [
                {"item": item["id"]}
                | ({"reason": "error"} if letter == "e" else {"value": "yes" if letter == "r" else "no"})
                | (each or {}).get(arm, {})
                for item, letter in zip(items, letters, strict=False)
            ]
            fields = {"arm": arm, "set": name, "setup": {"model": arm}} | header
            add_run(root, f"{name}-{arm}{night}", items[: len(letters)], answers, **fields)
    (root / "corpus/report.toml").write_text(config, encoding="utf-8")
    return root


def right(passed, of):
    return "r" * passed + "w" * (of - passed)


def ranked(root, *flags):
    return {line["arm"]: line for line in json_lines(kit("-C", root, "rank", "--json", *flags))}


def ranks(root, *flags):
    return [(arm, line["best_rank"], line["worst_rank"]) for arm, line in ranked(root, *flags).items()]
