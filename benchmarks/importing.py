"""How `kit import` grows with the nights in one folder, and what it costs against merely decoding its input."""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

import msgspec
from measure import KIT, Cost, machine, measure

TASKS = 57
MOST_GROWTH = 12

_WORDS = "the of a cost rate mass cell law price force which is given first then so answer total each per".split()  # noqa: SIM905


def write_nights(folder: Path, nights: int) -> None:
    """lm-evaluation-harness's files for 57 tasks of 20 documents, night after night."""
    chance = random.Random(0)
    tasks = [f"subject_{number}" for number in range(TASKS)]
    for night in range(nights):
        day = date(2025, 1, 1) + timedelta(night)
        stamp, totals = f"{day}T01-00-00.000000", {}
        for task in tasks:
            right = [chance.random() < 0.7 for _ in range(20)]
            totals[task] = {"exact_match,none": sum(right) / len(right)}
            lines = (_sample(task, number, passed) for number, passed in enumerate(right))
            (folder / f"samples_{task}_{stamp}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        results = {
            "results": totals,
            "configs": {task: {"task": task, "output_type": "generate_until"} for task in tasks},
            "versions": dict.fromkeys(tasks, 1),
            "n-samples": {task: {"original": 20, "effective": 20} for task in tasks},
            "model_name": "nightly",
            "date": 1_735_693_200 + 86_400 * night,
        }
        (folder / f"results_{stamp}.json").write_text(json.dumps(results, indent=2))


def _sample(task: str, number: int, passed: bool) -> dict[str, object]:
    question, reply = f"Question {number} of {task}?", "yes" if passed else "no"
    return {
        "doc_id": number,
        "doc": {"question": question},
        "target": "yes",
        "arguments": {"gen_args_0": {"arg_0": f"Q: {question}\nA:", "arg_1": {"until": ["\n"]}}},
        "resps": [[reply]],
        "filtered_resps": [reply],
        "filter": "none",
        "metrics": ["exact_match"],
        "exact_match": float(passed),
    }


def write_models(folder: Path, models: int) -> None:
    """A JSON Lines file for each model, of 12,000 multiple-choice questions with replies of about 600 characters."""
    chance = random.Random(0)

    def words(count: int) -> str:
        return " ".join(chance.choices(_WORDS, k=count))

    questions = [words(50) + "".join(f"\n{letter}. {words(5)}" for letter in "ABCDEFGHIJ") for _ in range(12_000)]
    replies = [words(130) for _ in range(997)]
    for model in range(models):
        with (folder / f"model-{model}.jsonl").open("wb") as file:
            for number, question in enumerate(questions):
                letter = chance.choice("AAABC")
                row = {"id": str(number), "input": question, "target": "A"}
                row |= {"output": f"{chance.choice(replies)}\nThe answer is ({letter}).", "category": f"c{number % 9}"}
                file.write(msgspec.json.encode(row | {"score": int(letter == "A")}) + b"\n")


def decoding_seconds(folder: Path) -> float:
    start = time.perf_counter()
    for path in folder.glob("*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                msgspec.json.decode(line)
    return time.perf_counter() - start


def imported(write: Callable[[Path, int], None], size: int) -> tuple[Cost, float]:
    with tempfile.TemporaryDirectory() as scratch:
        logs, project = Path(scratch, "logs"), Path(scratch, "report")
        logs.mkdir()
        write(logs, size)
        measure(*KIT, "init", project)
        return measure(*KIT, "-C", project, "import", logs), decoding_seconds(logs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=5, help="the smaller number of nights")
    parser.add_argument("--models", type=int, default=29)
    sizes = parser.parse_args()
    print(machine())
    few, many = (imported(write_nights, nights)[0] for nights in (sizes.nights, 10 * sizes.nights))
    growth = many.seconds / few.seconds
    print(f"{sizes.nights} nights of {TASKS} tasks {few}\n{10 * sizes.nights} nights of {TASKS} tasks{many}")
    print(f"Ten times the nights take {growth:.1f} times as long; the most allowed is {MOST_GROWTH}", flush=True)
    cost, decoding = imported(write_models, sizes.models)
    times = f"{cost.seconds / decoding:.1f} times decoding's {decoding:.2f} s"
    print(f"{sizes.models} models of 12,000 answers {cost}: {times}")
    raise SystemExit(growth > MOST_GROWTH)


if __name__ == "__main__":
    main()
