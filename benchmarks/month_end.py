"""`kit check` on a month's workbooks, without the reader. It fails if it is too slow, or grows faster than the job."""

import argparse
import tempfile
from datetime import date
from pathlib import Path

from measure import KIT, Cost, machine, measure
from openpyxl import Workbook, load_workbook

MOST_SECONDS = 10  # For 200 workbooks of 100 lines.
MOST_GROWTH = 2.3  # In CPU time, for twice the job.
HEADINGS = (
    *("Item No.", "Description of Work", "Scheduled Value", "From Previous Application", "This Period"),
    *(
        "Materials Presently Stored",
        "Total Completed and Stored to Date",
        "% (G ÷ C)",
        "Balance to Finish",
        "Retainage",
    ),
)


def write_workbook(path: Path, seed: int, lines: int) -> None:
    """A summary and its continuation sheet. Every tenth workbook has one wrong balance."""
    book = Workbook()
    del book["Sheet"]
    cover, sheet = book.create_sheet("G702"), book.create_sheet("G703")
    for title in (["CONTINUATION SHEET"], ["Application No:", 4], ["Period To:", date(2026, 7, 31)], [], HEADINGS):
        sheet.append(title)
    rows = []
    for line in range(1, lines + 1):
        scheduled = 1000 * (20 + (seed * 7 + line * 13) % 180)
        previous, period, stored = scheduled // 5, scheduled // 10, 500 * (line % 3)
        total = previous + period + stored
        rows.append([scheduled, previous, period, stored, total, total / scheduled, scheduled - total, total // 10])
    scheduled, previous, period, stored, total, _, balance, held = map(sum, zip(*rows, strict=True))
    rows[-1][6] += 0 if seed % 10 else 100
    for line, row in enumerate(rows, 1):
        sheet.append([line, f"Scope {line} of subcontract {seed}", *row])
    sheet.append([None, "GRAND TOTAL", scheduled, previous, period, stored, total, None, balance, held])
    summary = {
        "From subcontractor:": f"Subcontractor {seed}",
        "1. Original contract sum": scheduled,
        "2. Net change by change orders": 0,
        "3. Contract sum to date": scheduled,
        "4. Total completed and stored to date": total,
        "5. Retainage (10%)": held,
        "6. Total earned less retainage": total - held,
        "7. Less previous certificates": previous * 9 // 10,
        "8. Current payment due": total - held - previous * 9 // 10,
        "9. Balance to finish, including retainage": scheduled - total + held,
    }
    for pair in summary.items():
        cover.append(pair)
    book.save(path)


def checked(workbooks: int, lines: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        paths, summary = [Path(folder, f"{seed}.xlsx") for seed in range(workbooks)], Path(folder, "summary.xlsx")
        for seed, path in enumerate(paths):
            write_workbook(path, seed, lines)
        cost = measure(*KIT, "check", *paths, "--json", "--summary", summary)
        statuses = [row[1] for row in load_workbook(summary).worksheets[0].values][1:]
    faulty = len(range(0, workbooks, 10))
    if statuses != ["exceptions"] * faulty + ["partly-checked"] * (workbooks - faulty):
        raise SystemExit("the check did not find exactly the faults that were planted")
    print(f"{workbooks:4} workbooks of {lines:4} lines {cost}")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workbooks", type=int, default=200)
    parser.add_argument("--lines", type=int, default=100)
    size = parser.parse_args()
    print(machine())
    cost = checked(size.workbooks, size.lines)
    doubled = checked(2 * size.workbooks, size.lines), checked(size.workbooks, 2 * size.lines)
    growths = [each.cpu_seconds / cost.cpu_seconds for each in doubled]
    print("Twice the workbooks take {:.2f} times the CPU, and twice the lines {:.2f} times.".format(*growths))
    raise SystemExit(cost.seconds > MOST_SECONDS or max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    main()
