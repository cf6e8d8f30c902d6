"""How `kit import` and `kit build` grow from a table of 10,000 items to one ten times its size."""

import argparse
import csv
import tempfile
from pathlib import Path

from measure import Cost, import_and_build, machine


def write_table(path: Path, items: int) -> None:
    """Two models on the same sums, so that the build also pairs them."""
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "model", "input", "target", "output", "group"])
        for model, slips in (("careful", 7), ("hasty", 3)):
            for n in range(1, items + 1):
                total = n + n % 97
                question = f"What is {n} plus {n % 97}?"
                table.writerow([n, model, question, total, total + (n % slips == 0), f"g{n % 5}"])


def run(items: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        table, project = Path(scratch, "sums.csv"), Path(scratch, "report")
        write_table(table, items)
        imported, built = import_and_build(table, project)
        sizes = {path: path.stat().st_size for path in (project / "site").rglob("*") if path.is_file()}
    page = max((path for path in sizes if path.suffix == ".html"), key=sizes.__getitem__)
    print(f"{items:,} items\n  import {imported}\n  build  {built}")
    print(f"  {len(sizes):,} files; the largest page is {page.name}, {sizes[page] / 1e3:,.0f} kB", flush=True)
    return imported.then(built)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000, help="the smaller size")
    items = parser.parse_args().items
    print(machine())
    small, large = run(items), run(10 * items)
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    print(f"Ten times the items take {time:.1f} times the time and {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
