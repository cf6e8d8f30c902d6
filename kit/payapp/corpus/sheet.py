"""The figures that the subcontractor submits, slips included."""

from msgspec import Struct

from kit.payapp.corpus.draft import WHOLE, Line, Pack


class Row(Struct, frozen=True):
    from_previous: int
    this_period: int
    total: int
    percent: int
    balance: int


class Summary(Struct, frozen=True):
    original: int
    net_change: int
    sum_to_date: int
    total: int
    previous: int
    due: int


def half_up_percent(part: int, whole: int) -> int:
    return (2 * part * WHOLE + whole) // (2 * whole)


def row_of(line: Line) -> Row:
    from_previous = line.previous_work + line.slips.from_previous
    total = line.work + line.stored + line.slips.line_total
    return Row(
        from_previous=from_previous,
        this_period=line.work - from_previous,
        total=total,
        percent=half_up_percent(total, line.scheduled) + line.slips.percent,
        balance=line.scheduled - total + line.slips.balance,
    )


def certificate_total(pack: Pack) -> int:
    return sum(line.previous_work + line.previous_stored for line in pack.lines)


def register_total(pack: Pack) -> int:
    return certificate_total(pack) - pack.slips.above_register


def summary_of(pack: Pack) -> Summary:
    original = sum(line.base for line in pack.lines)
    sum_to_date = sum(line.scheduled for line in pack.lines) + pack.slips.sum_to_date
    total = sum(row_of(line).total for line in pack.lines) + pack.slips.total
    previous = certificate_total(pack) + pack.slips.previous
    return Summary(
        original=original,
        net_change=sum_to_date - original + pack.slips.net_change,
        sum_to_date=sum_to_date,
        total=total,
        previous=previous,
        due=total - previous + pack.slips.due,
    )


def decimal(hundredths: int, grouping: str = "") -> str:
    whole, fraction = divmod(abs(hundredths), 100)
    return f"{'-' if hundredths < 0 else ''}{whole:{grouping}}.{fraction:02}"
