"""How many of the first suspects people also found faulty, beside two plain baselines.

ANSWERS is a folder with a CSV file for each subject: `id`, `input`, `target`, and `reply:MODEL` for each model.
ERRORS is a CSV file of `id` and `error_type`, in which `ok` and `expert` are no fault. MMLU-Redux has this shape.
"""

import argparse
import csv
import random
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import fmean

from kit import api

Row = dict[str, str]

_LETTERS = "ABCD"
_SPOILINGS = 5


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def replies(row: Row) -> list[str]:
    return [reply.strip() for column, reply in row.items() if column.startswith("reply:")]


def failures(row: Row) -> int:
    return sum(reply != row["target"] for reply in replies(row))


def plain_vote(row: Row) -> int:
    return max(Counter(reply for reply in replies(row) if reply != row["target"]).values(), default=0)


def expected_hits(scores: Mapping[str, float], faulty: Collection[str], first: int) -> float:
    """The baselines tie often, so ties are broken at random, and this is the mean."""
    hits = 0.0
    for score in sorted(set(scores.values()), reverse=True):
        tied = [name for name, other in scores.items() if other == score]
        taken = min(first, len(tied))
        hits, first = hits + taken * sum(name in faulty for name in tied) / len(tied), first - taken
    return hits


def suspects(subjects: Mapping[str, list[Row]]) -> list[api.Suspect]:
    with tempfile.TemporaryDirectory() as scratch:
        root, logs = Path(scratch, "report"), Path(scratch, "logs")
        for folder in (root / "corpus", logs):
            folder.mkdir(parents=True)
        (root / "corpus/report.toml").touch()
        for name, rows in subjects.items():
            with (logs / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
        api.import_logs(api.load_project(root), [logs], api.Options())
        return api.suspect_keys(api.load_project(root))


def hits(rows: list[Row], ranked: list[str], faulty: Collection[str], first: int) -> list[float]:
    baselines = ({row["id"]: method(row) for row in rows} for method in (plain_vote, failures))
    return [sum(name in faulty for name in ranked[:first]), *(expected_hits(one, faulty, first) for one in baselines)]


def spoiled(subjects: Mapping[str, list[Row]], faulty: Collection[str], seed: int, *, evenly: bool) -> list[float]:
    """With about 40 more keys made wrong: in every subject, or most of them in one."""
    chance = random.Random(seed)
    worst, changed, copy = chance.choice(sorted(subjects)), set(), {}
    for name, rows in subjects.items():
        share = 0.025 if evenly else 0.3 if name == worst else 0.005
        changed |= {row["id"] for row in rows if chance.random() < share}
        copy[name] = [
            row | {"target": chance.choice(_LETTERS.replace(row["target"], ""))} if row["id"] in changed else row
            for row in rows
        ]
    every = [row for rows in copy.values() for row in rows]
    return hits(every, [each.item for each in suspects(copy)], {*faulty, *changed}, 50)


def show(title: str, figures: list[float]) -> None:
    print(f"{title:52}" + "".join(f"{figure:12.1f}" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("answers", type=Path, metavar="ANSWERS")
    parser.add_argument("errors", type=Path, metavar="ERRORS")
    parser.add_argument("--spoil", action="store_true", help="also with keys made wrong on purpose")
    given = parser.parse_args()
    subjects = {path.stem: read(path) for path in sorted(given.answers.glob("*.csv"))}
    faulty = {row["id"] for row in read(given.errors) if row["error_type"] not in ("ok", "expert")}
    every, ranked = [row for rows in subjects.values() for row in rows], [each.item for each in suspects(subjects)]
    print(f"{len(every):,} items, {sum(row['id'] in faulty for row in every):,} faulty; {len(ranked):,} suspects")
    print(f"{'Faulty among':52}{'Suspects':>12}{'Plain vote':>12}{'Failures':>12}")
    for first in (25, 50, 100, len(ranked)):
        show(f"the first {first}", hits(every, ranked, faulty, first))
    by_subject = []
    for name, rows in subjects.items():
        ids = {row["id"] for row in rows}
        by_subject.append(hits(rows, [item for item in ranked if item in ids], faulty, 5))
        show(f"  the first 5 of {name} ({len(ids & faulty)})", by_subject[-1])
    show("the first 5 of each subject", [sum(column) for column in zip(*by_subject, strict=True)])
    for evenly in (True, False) if given.spoil else ():
        tries = [spoiled(subjects, faulty, seed, evenly=evenly) for seed in range(_SPOILINGS)]
        title = f"the first 50, keys spoiled {'evenly' if evenly else 'mostly in one subject'}"
        show(title, [fmean(column) for column in zip(*tries, strict=True)])


if __name__ == "__main__":
    main()
