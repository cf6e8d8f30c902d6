"""The task: its items, its graders, and how both are tested."""

import csv
from pathlib import Path
from typing import Any

from invoice_task.floors import first_seen, labelled
from invoice_task.made_up import write_invoices
from kit.api import Arm, Grader, InputError, Item, ItemSet, Mutation, Probes, Remark, Task

FIELDS = ("number", "date", "total")


def read_invoices(folder: Path) -> ItemSet:
    """A text file for each invoice, and `key.csv` with a row for each."""
    items = {}
    with (folder / "key.csv").open(encoding="utf-8-sig", newline="") as file:
        for line, row in enumerate(csv.DictReader(file), 2):
            if not all(row.get(column) for column in ("invoice", "layout", *FIELDS)):
                raise InputError(f"a row needs invoice, layout, {', '.join(FIELDS)}", file.name, line)
            name = Path(row["invoice"]).name
            text = (folder / f"{name}.txt").read_text("utf-8")
            key = {field: row[field] for field in FIELDS}
            items[name] = Item(id=name, input=text, key=key, slices={"layout": row["layout"]})
    return ItemSet(name=folder.name, items=items)


def fields(answer: Any) -> dict[str, Any]:
    return answer if isinstance(answer, dict) else {}


def all_three(answer: Any, key: Any) -> bool:
    return all(fields(answer).get(field) == key[field] for field in FIELDS)


def total(answer: Any, key: Any) -> bool:
    return bool(fields(answer).get("total") == key["total"])


def differences(answer: Any, key: Any) -> list[Remark]:
    given = fields(answer)
    wrong = [field for field in FIELDS if given.get(field) != key[field]]
    return [Remark(field, f"gave {given.get(field) or 'nothing'}; the key has {key[field]}") for field in wrong]


TASK = Task(
    name="invoices",
    read_set=read_invoices,
    graders=[
        Grader("all_three", all_three, "All three fields", "Are the number, the date and the total all right?"),
        Grader("total", total, "Total", "Is the total right, to the cent?"),
    ],
    unit="invoice",
    arms={arm.name: arm for arm in (Arm.of("first_seen", first_seen), Arm.of("labelled", labelled))},
    fields=fields,
    explain=differences,
    probes=Probes(
        mutations={
            "Wrong answers": [
                Mutation(
                    "A digit too many",
                    "The total has a 1 in front.",
                    lambda item: item.key | {"total": "1" + item.key["total"]},
                ),
                Mutation("No date", "The date is left out.", lambda item: item.key | {"date": None}, ("all_three",)),
            ]
        }
    ),
    story=Path(__file__).with_name("story.toml"),
    write_example=write_invoices,
)
