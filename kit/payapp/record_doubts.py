"""What the station refers to a person because of the records alone, whatever the notes say."""

from collections.abc import Iterator
from typing import Any

from kit.payapp.money import grouped, plain
from kit.payapp.notes.apply import referral
from kit.payapp.pack import CERTIFICATE, Record
from kit.payapp.sheet import Sheet

_WHOLE = 10_000  # Hundredths of a percent.


def about_records(sheet: Sheet) -> Iterator[dict[str, Any]]:
    pack = sheet.case.pack
    for doubt in dict.fromkeys(pack.doubts):
        yield referral(None, doubt.record, doubt.question)
    registered, certified = sheet.case.registered, pack.previous_total
    if registered is not None and certified is not None and abs(registered - certified) > pack.tolerance:
        totals = f"{grouped(certified)} was certified before, and the register has {grouped(registered)}"
        yield referral(None, CERTIFICATE, f"By the application's own records {totals}. Which is right?")
    if Record.PROGRESS in pack.lacks:
        return
    for each in sheet.support:
        item = each.line.item
        if each.percent is None and each.line.work > 0:
            question = f"No measurement stands for item {item}, so no work is supported. Is there one?"
            yield referral(None, f"item {item}", question)
        elif each.percent is not None and each.percent > _WHOLE:
            yield referral(None, f"item {item}", f"Item {item} is measured at {plain(each.percent)}%. Is that a slip?")
