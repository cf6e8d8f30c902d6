"""Made-up invoices in three layouts, for `kit init --example invoices`."""

import random
from pathlib import Path

_LAYOUTS = {
    "receipt": "Invoice {number}\nDate: {date}\n\nTotal {total}\n",
    "itemised": "Your order: PO-{order}\nOur ref: {number}\nIssued {date}\n\n"
    "Goods {goods}\nCarriage 12.00\nTo pay {total}\n",
    "letter": "{date}\n\nPlease settle {number} within thirty days. It comes to {total}.\n",
}


def write_invoices(corpus: Path) -> None:
    dice, folder = random.Random(1), corpus / "made-up"
    folder.mkdir()
    rows = ["invoice,layout,number,date,total"]
    for place, layout in enumerate(dice.choices(list(_LAYOUTS), weights=(2, 5, 1), k=60), 1):
        goods = dice.randrange(500, 90_000) / 100
        key = {
            "number": f"INV-{dice.randrange(1000, 10_000)}",
            "date": f"2026-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}",
            "total": f"{goods + 12:.2f}",
        }
        text = _LAYOUTS[layout].format(order=dice.randrange(100, 1000), goods=f"{goods:.2f}", **key)
        (folder / f"invoice-{place:02}.txt").write_text(text, "utf-8")
        rows.append(",".join([f"invoice-{place:02}", layout, *key.values()]))
    (folder / "key.csv").write_text("\n".join(rows) + "\n", "utf-8")
