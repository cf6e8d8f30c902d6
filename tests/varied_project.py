"""One small project with something for every kind of page. `say` gives the text of each field that a user controls."""

import json

from projects import add_run, write_lines

from kit.store.files import digest

ITEMS = 24
# A letter an item: r is right, w is wrong, l is right in lower case, e is an error and - has no record.
MARKS = {
    "ant-1": "rrrrrrrrrrrrrrrrrrwwwwww",
    "ant-2": "rrrrrrrrrrwwrrrrrrrrllww",
    "bee": "rwrwrwrwrwrwrrrrwwwwe-ww",
    "cow": "wwwwwwwwwwwwwwwwrrwwwwww",
}


def varied(root, say=lambda field: field):
    """The sets `quiz` and `exam`, each with two nights of one arm, a floor, an import, a repeat and an attack."""
    for name in ("quiz", "exam"):
        items = [
            {
                "id": f"{say('id')}{n}",
                "input": f"{name} {'Zebra' if n % 8 == 0 else 'horse'} {say('input')} " + "and so on " * (20 * n),
                "target": f"Yes {say('target')}",
                "metadata": {say("slice"): say("odd") if n % 2 else say("even")},
            }
            for n in range(ITEMS)
        ]
        write_lines(root / "corpus" / name / "items.jsonl", items)
        _add_runs(root, name, items, say)
    _write_settings(root, say)
    _add_verdicts(root, [item["id"] for item in items], say)
    return root


def _add_verdicts(root, ids, say):
    """People's work on the set `exam`: a mended key, a dropped item, labels and an accepted baseline."""
    mended = {"set": "exam", "item": ids[3], "target": say("new key"), "reason": say("why mended")}
    dropped = {"set": "exam", "item": ids[5], "drop": True, "reason": say("why dropped")}
    write_lines(root / "corpus/corrections.jsonl", [mended, dropped])
    labels = [
        {"item": item, "rater": say(rater), "score": min(1, at % every), "grader": say("grader")}
        for rater, every in (("one rater", 2), ("another rater", 3))
        for at, item in enumerate(ids[:20])
    ]
    write_lines(root / "runs/exam-bee/labels.jsonl", labels)
    accepted = {
        "run": "exam-ant-1",
        "reason": say("why accepted"),
        "at": "2026-01-02T00:00:00Z",
        "current": "exam-ant-1",
    }
    write_lines(root / "runs/_evidence/accepted.json", [{"format": 1, "accepted": [accepted]}])


def _add_runs(root, on, items, say):
    def add(name, marks, more=lambda at: {}, repeats=1, **header):
        right = items[0]["target"]
        given = {
            "r": {"value": right},
            "l": {"value": right.lower()},
            "e": {"reason": "error", "detail": say("detail")},
        }
        answers = [
            {"item": item["id"], "repeat": repeat}
            | given.get(mark if repeat == 0 or at % 5 else "w", {"value": f"No {say('value')} {name}-word"})
            | more(at)
            for at, (item, mark) in enumerate(zip(items, marks, strict=True))
            for repeat in range(repeats)
            if mark != "-"
        ]
        fields = {"arm": say(name.partition("-")[0]), "set": on, "repeats": repeats, "machine": say("machine")}
        add_run(root, f"{on}-{name}", items, answers, **fields | header)

    usage = {"input_tokens": 9, "output_tokens": 2}
    prompt = [{"name": say("prompt name"), "text": say("prompt")}]
    setup = {"model": say("model"), "settings": {say("setting"): say("its value")}, "prompt": prompt}
    replies = {22: f"<think>{say('thought')}</think> {say('reading')}", 23: say("start of a file") + " x" * 60_000}
    add(
        "ant-1",
        MARKS["ant-1"],
        lambda at: {"value": replies[at]} if at in replies else {},
        started="2026-01-01T00:00:00Z",
    )
    add("ant-2", MARKS["ant-2"], lambda at: {"reply": say("reply"), "usage": usage, "seconds": 1}, setup=setup)
    call = {"at": "2026-01-02T03:04:05Z", "seconds": 1, "stop": say("stop"), "usage": usage}
    write_lines(root / "runs" / f"{on}-ant-2" / "calls.jsonl", [call | {"item": item["id"]} for item in items])
    add("cow-old", MARKS["cow"], kind="floor")
    add("cow", MARKS["cow"], kind="floor", supersedes=f"{on}-cow-old", supersedes_reason=say("reason"))
    add("ant-again", MARKS["ant-2"], lambda at: {"variant": say("layer")}, 2, kind="repeat", layers=[say("layer")])
    attacked = {"variant": say("attack"), "added": say("added")}
    add("ant-hit", MARKS["bee"], lambda at: attacked, kind="attack", attacks=[say("attack")], clean=f"{on}-ant-2")

    def imported(at):
        grade = {"score": float(MARKS["bee"][at] == "r" or at == 1)}
        if at % 3:
            return {"grades": {say("grader"): grade}}
        grade |= {"explanation": say("explanation"), "answer": say("taken")}
        return {"grades": {say("grader"): grade}, "messages": _conversation(say)}

    grader = {"name": say("grader"), "judge": say("judge"), "reported": 0.9}
    source = {"tool": say("tool"), "version": say("version"), "file": say("file"), "digest": digest(on)}
    selection = {"how": say("how"), "read": [say("file")], "skipped": [say("skipped")]}
    revised = {items[2]["id"]: {"input": say("revised input"), "target": items[2]["target"]}}
    planned = {item["id"]: digest(revised.get(item["id"], item)["input"]) for item in items}
    header = {"source": source | {"graders": [grader]}, "selection": selection, "revised": revised, "planned": planned}
    add("bee", MARKS["bee"], imported, kind="imported", **header)


def _conversation(say):
    calls = [{"name": say("call"), "arguments": say("arguments"), "id": str(n)} for n in (1, 2)]
    return [
        {"role": say("role"), "text": say("message")},
        {"role": "user", "text": f"```python\nprint({say('code')})\n```\n{say('after code')}"},
        {"role": "user", "text": f"a    {say('columns')}\n" + "long " * 400 + say("end of a fold")},
        {"role": "assistant", "text": "", "thinking": say("thinking"), "tool_calls": calls},
        {"role": "tool", "text": say("result"), "answers": "1"},
        {"role": "tool", "text": say("fault"), "answers": "2", "error": say("error")},
    ]


def _write_settings(root, say):
    def fields(*names, of=""):
        return "".join(f"{name} = {json.dumps(say(f'{of} {name}'.strip()))}\n" for name in names)

    card = "date = 2026-01-01\ninput = 1\noutput = 2\n"
    sections = {
        "sets": 'name = "quiz"\n' + fields("about"),
        "rate_cards": fields("name", "source", of="card") + card,
        "documents": fields("name", "governs", "text", of="document"),
        "assumptions": fields("what", "why", "resolve", "affects", of="assumption"),
        "limitations": fields("what", "consequence", "remove", of="limitation"),
    }
    top = fields("title", "question", "method", "licence") + f"disclosures = [{json.dumps(say('disclosure'))}]\n"
    settings = top + "".join(f"[[{name}]]\n{text}" for name, text in sections.items())
    (root / "corpus/report.toml").write_text(settings, encoding="utf-8")
    (root / "corpus/prose").mkdir()
    (root / "corpus/prose/code.md").write_text(say("prose"), encoding="utf-8")
