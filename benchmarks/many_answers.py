"""`kit import`, `kit build` and `kit audit` on a benchmark's worth of made-up answers, against the bars for size.

The default is 29 models on 12,070 questions: 350,030 answers with replies of about 600 characters. `--runs` is
3,000 runs instead: 50 models on 60 sets of 100 questions. `--growth` starts from 30,000 answers, and multiplies one
thing at a time.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote

import msgspec
from measure import KIT, import_and_build, machine, measure

from kit.site.audit.chromium import open_chromium

_LETTERS = "ABCDEFGHIJ"
_SUBJECTS = ("biology", "business", "chemistry", "economics", "history", "law", "math", "physics")
_MARKS = ("$12.50", "x < 3", '"so"', "it's", "3 * 4 = 12", "a & b", "\n\n", "\n")
_NOT_ASCII = ("\u00d7", "\u2248", "\u03c0", "\u2019")


class Words:
    """Text with the look of replies: common and rare words, figures, marks that need escaping, a few symbols."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(8_000)]
        words[20 : 20 + len(_MARKS)] = _MARKS
        words[200 : 200 + len(_NOT_ASCII)] = _NOT_ASCII
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        self.text = " ".join(chance.choices(words, cum_weights=weights, k=1_000_000))

    def take(self, about: int) -> str:
        length = int(about * self.chance.uniform(0.3, 1.7))
        start = self.chance.randrange(len(self.text) - length)
        return self.text[start : start + length].strip()


def write_replies(folder: Path, sets: int, models: int, items: int, length: int) -> None:
    """A folder for each set, and in it a file of JSON Lines for each model."""
    chance = random.Random(12)
    words = Words(chance)
    for number in range(sets):
        questions = [
            {
                "id": str(number * items + n),
                "input": words.take(350) + "".join(f"\n{letter}. {words.take(30)}" for letter in _LETTERS),
                "target": chance.choice(_LETTERS),
                "set": f"set-{number}" if sets > 1 else None,
                "category": _SUBJECTS[n * len(_SUBJECTS) // items] if sets == 1 else None,
            }
            for n in range(items)
        ]
        hardness = [chance.random() for _ in questions]
        (folder / f"set-{number}").mkdir(parents=True)
        for model in range(models):
            with (folder / f"set-{number}" / f"model-{model}.jsonl").open("w", encoding="utf-8") as file:
                for question, hard in zip(questions, hardness, strict=True):
                    knows = chance.gauss(0.25 + 0.5 * model / models, 0.25) > hard
                    given = question["target"] if knows else chance.choice(_LETTERS)
                    reply = f"{words.take(length - 20)}\nThe answer is ({given})."
                    row = question | {"output": reply, "score": int(given == question["target"])}
                    file.write(json.dumps({key: value for key, value in row.items() if value is not None}) + "\n")


def decoding(folder: Path) -> tuple[float, float]:
    """The best of three passes that only decode each line: by the clock, and in CPU time."""
    decode, times = msgspec.json.Decoder().decode, []
    for _ in range(3):
        start, cpu = time.perf_counter(), time.process_time()
        for path in folder.rglob("*.jsonl"):
            with path.open("rb") as lines:
                for line in lines:
                    decode(line)
        times.append((time.perf_counter() - start, time.process_time() - cpu))
    return min(times)


def sizes(*folders: Path) -> dict[Path, int]:
    return {path: path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file()}


def within_bars(logs: Path, project: Path) -> bool:
    floor, floor_cpu = decoding(logs)
    imported, built = import_and_build(logs, project)
    audited = measure(*KIT, "-C", project, "audit", "--no-browser")
    print(f"logs   {sum(sizes(logs).values()) / 1e6:8.0f} MB\ndecode {floor:8.2f} s {floor_cpu:19.2f} s of CPU")
    print(f"import {imported}\nbuild  {built}\naudit  {audited}")
    site, stored = sizes(project / "site"), sum(sizes(project / "runs", project / "corpus").values())
    pages = [size for path, size in site.items() if path.suffix == ".html" and path.name != "print.html"]
    both = imported.then(built)
    figures = [
        ("Import and build, in times decoding", both.seconds / floor, 15),
        ("Peak memory over all processes, MB", both.megabytes, 500),
        ("Largest file in build/ or site/, MB", max((site | sizes(project / "build")).values()) / 1e6, 20),
        ("Largest page, kB", max(pages) / 1e3, 500),
        ("The site, in times runs/ and corpus/", sum(site.values()) / stored, 3),
        ("Files in the site", len(site), 10_000),
    ]
    print(f"{'Import and build, s':40}{both.seconds:10,.1f}")
    return all_met(figures)


def all_met(figures: Sequence[tuple[str, float, float]]) -> bool:
    for name, figure, bar in figures:
        print(f"{name:40}{figure:10,.1f}   bar {bar:6,}   {'met' if figure <= bar else 'MISSED'}", flush=True)
    return all(figure <= bar for _, figure, bar in figures)


def explorer_within_bars(site: Path) -> bool:
    """Each query is opened afresh from disk, so its time includes loading its data."""
    runs = sorted(path.name for path in (site.parent / "runs").iterdir())
    word = max(next((site.parent / "corpus").glob("*/items.jsonl")).read_text("utf-8")[:300].split()[1:], key=len)
    queries = [
        ("A filter, ms", f"run={runs[0]}&result=failed", 1_000),
        ("Where two runs differ, ms", f"run={runs[0]}&against={runs[1]}", 1_000),
        ("What no run passed, ms", "passed_by=none", 1_000),
        ("A word in the inputs, ms", f"q={quote(word)}", 2_000),
        ("A word in a run's replies too, ms", f"q={quote(word)}&run={runs[0]}", 2_000),
    ]
    figures = []
    with open_chromium(site.parent) as browser:
        page = browser.new_page()
        page.goto(f"{site.resolve().as_uri()}/index.html")
        for name, query, bar in queries:
            start = time.perf_counter()
            page.goto(f"{site.resolve().as_uri()}/explore.html?{query}")
            page.wait_for_function("() => document.getElementById('count').value.endsWith('found')")
            figures.append((name, 1_000 * (time.perf_counter() - start), bar))
    return all_met(figures)


def growth_within_bars() -> bool:
    def seconds(sets: int = 6, models: int = 5, items: int = 1_000, length: int = 600) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            write_replies(Path(scratch, "logs"), sets, models, items, length)
            imported, built = import_and_build(Path(scratch, "logs"), Path(scratch, "report"))
        return imported.then(built).seconds

    base = seconds()
    print(f"30 runs, 30,000 answers: {base:.2f} s")
    return all_met(
        [
            ("Ten times the runs, in times the time", seconds(models=50) / base, 12),
            ("Ten times the sets", seconds(sets=60) / base, 12),
            ("Ten times the reply length", seconds(length=6_000) / base, 12),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", action="store_true", help="3,000 small runs, in place of 29 large ones")
    parser.add_argument("--growth", action="store_true", help="ten times the runs, the sets and the reply length")
    parser.add_argument("--explorer", action="store_true", help="also time the explorer, in Chromium")
    parser.add_argument("--scale", type=float, default=1, help="times the questions, or with --runs the sets")
    parser.add_argument("--length", type=int, default=600, help="of a reply, in characters")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the logs and the project in")
    given = parser.parse_args()
    print(machine())
    if given.growth:
        raise SystemExit(0 if growth_within_bars() else 1)
    sets, models, items = (
        (max(1, round(60 * given.scale)), 50, 100) if given.runs else (1, 29, round(12_070 * given.scale))
    )
    print(f"{sets * models:,} runs, {sets * models * items:,} answers", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        write_replies(folder / "logs", sets, models, items, given.length)
        met = within_bars(folder / "logs", folder / "report")
        if given.explorer:
            met &= explorer_within_bars(folder / "report" / "site")
    raise SystemExit(0 if met else 1)


if __name__ == "__main__":
    main()
