"""Works out the schedule of values behind a sheet: each line's base value, and the change orders on it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import combinations

from msgspec.structs import replace

from kit.payapp.pack import UNDATED, Line, Record, ScheduleRow, Summary
from kit.payapp.workbooks.line_names import item_key, mentioned_order, named_order

_MOST_ORDERS_PAIRED = 60


def schedule_of(
    lines: Sequence[Line],
    summary: Summary,
    log: Sequence[ScheduleRow] | None,
    listed: dict[str, int] | None,
    last: dict[str, int] | None,
    as_at: date,
) -> tuple[list[ScheduleRow], set[Record]]:
    """The rows, and what is lacking to check them.

    `listed` is a separate schedule of values, and `last` the scheduled values on last month's sheet, by item.
    """
    if log is None and (
        summary.net_change or any(map(named_order, lines)) or (summary.net_change is None and not listed)
    ):
        return [_base(line, line.scheduled) for line in lines], {Record.ORDERS}
    orders = _tied([row for row in log or () if row.order], lines, last)
    base_rows = [row for row in log or () if not row.order]
    if base_rows:
        return [*base_rows, *orders], set()
    if listed and summary.original not in (None, sum(listed.values())):
        listed = None  # It is not the original schedule, so it may already hold change orders.
    # While an order that counts is tied to no line, it may be behind any line's value.
    all_tied = all(row.item or row.pending for row in orders)
    on_sheet = _on_sheet(orders, lines, summary, as_at)
    by_item = defaultdict(list)
    for row in orders:
        by_item[row.item].append(row)
    rows = []
    for line in lines:
        own = by_item[line.item]
        if named_order(line) or (
            own and line.scheduled == sum(row.value for row in own) and not (last or {}).get(line.item)
        ):
            continue
        value = line.scheduled - sum(row.value for row in own if row.id in on_sheet)
        if all_tied and listed:
            value = listed.get(line.item, 0)
        elif all_tied and last is not None and line.scheduled > 0:
            value = min(value, last.get(line.item, 0) - sum(row.value for row in own if row.value < 0))
        rows.append(_base(line, value))
    known = summary.net_change is not None or (all_tied and (listed or last is not None))
    return [*rows, *orders], set() if known else {Record.CONTRACT}


def _base(line: Line, value: int) -> ScheduleRow:
    return ScheduleRow(line.item, line.item, line.description, value, None, False, UNDATED)


def _tied(orders: list[ScheduleRow], lines: Sequence[Line], last: dict[str, int] | None) -> list[ScheduleRow]:
    """An order is on the line that bears its id; else on the log's item; else on a line with its words and value."""
    by_id = {item_key(line.item): line.item for line in lines if not line.item.isdigit()}
    by_id |= {key: line.item for line in lines if (key := named_order(line))}
    mentioned = {key: line.item for line in lines if (key := mentioned_order(line))}
    alike = {(item_key(line.description), line.scheduled): line.item for line in lines}
    new = {line.scheduled: line.item for line in lines if line.scheduled < 0 or (last and line.item not in last)}
    sizes = Counter(row.order for row in orders)

    def item_of(row: ScheduleRow) -> str:
        key = item_key(row.order or "")
        if key in by_id and (sizes[row.order] == 1 or not row.item):
            return by_id[key]
        found = row.item or mentioned.get(key) or alike.get((item_key(row.description), row.value))
        return found or new.pop(row.value, "")

    return [replace(row, item=item_of(row)) for row in orders]


def _on_sheet(orders: list[ScheduleRow], lines: Sequence[Line], summary: Summary, as_at: date) -> set[str]:
    """The orders that the scheduled values include: those in force, with the fewest changes that give the sum."""
    in_force = {row.id for row in orders if not row.pending and row.dated <= as_at}
    if summary.original is None:
        return in_force
    shifts = {row.id: -row.value if row.id in in_force else row.value for row in orders}
    gap = sum(line.scheduled for line in lines) - summary.original - sum(r.value for r in orders if r.id in in_force)
    tries = [(), *combinations(shifts, 1), tuple(shifts.keys() - in_force)]
    if len(orders) <= _MOST_ORDERS_PAIRED:
        tries += combinations(shifts, 2)
    return in_force ^ set(next((ids for ids in tries if sum(shifts[name] for name in ids) == gap), ()))
