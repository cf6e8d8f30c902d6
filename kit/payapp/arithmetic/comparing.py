"""How a printed figure is set against the one that it should be."""

from collections.abc import Callable
from string import ascii_uppercase

from kit.payapp.pack import Line, Pack, Place, Summary
from kit.payapp.sheet import Flag, Problem, Sheet

Step = Callable[[Sheet], None]

COLUMNS = {
    "scheduled": "scheduled value",
    "previous": "from previous",
    "period": "this period",
    "completed": "work to date",
    "stored": "stored material",
    "total": "line total",
    "balance": "balance",
    "retainage": "retainage",
    "earned": "earned less retainage",
}


def compare(
    sheet: Sheet, item: str | None, what: str, printed: int | None, derived: int | None, place: Place | None
) -> None:
    if printed is not None and derived is not None and abs(printed - derived) > sheet.case.pack.tolerance:
        sheet.breaks.append(Flag(Problem.ARITHMETIC, item, what, printed, derived, place))


def line_equals(field: str, derive: Callable[[Line, Pack], int | None]) -> Step:
    def apply(sheet: Sheet) -> None:
        pack = sheet.case.pack
        for line in pack.lines:
            printed = getattr(line, field)
            if printed is not None and printed != (derived := derive(line, pack)):
                compare(sheet, line.item, COLUMNS[field], printed, derived, line.places.get(field))

    return apply


def summary_equals(field: str, what: str, derive: Callable[[Sheet, Summary], int | None]) -> Step:
    def apply(sheet: Sheet) -> None:
        summary = sheet.case.pack.summary
        if (printed := getattr(summary, field)) is not None:
            compare(sheet, None, what, printed, derive(sheet, summary), summary.places.get(field))

    return apply


def less(amount: int | None, part: int | None) -> int | None:
    return None if amount is None or part is None else amount - part


def column_sum(sheet: Sheet, field: str) -> int:
    return sum(getattr(line, field) for line in sheet.case.pack.lines)


def in_order(breaks: list[Flag]) -> list[Flag]:
    """Each once: the lines' first, then the sums', then the summary's from its top, as one fault runs down them."""

    def rank(flag: Flag) -> tuple[bool, bool, int]:
        row = int(flag.place.cell.lstrip(ascii_uppercase)) if flag.place and flag.item is None else 0
        return flag.item is None, flag.what.startswith("sum of"), row

    return sorted(dict.fromkeys(breaks), key=rank)
