"""An application from workbooks as plain text, for an arm that is shown the whole pack."""

from collections.abc import Iterable

from kit.payapp.money import grouped, plain
from kit.payapp.pack import UNDATED, Pack


def as_text(pack: Pack) -> str:
    def block(title: str, headings: str, rows: Iterable[Iterable[object]]) -> str:
        lines = (" | ".join("" if cell is None or cell == UNDATED else str(cell) for cell in row) for row in rows)
        return "\n".join([f"-- {title} --", headings, *lines, ""])

    def amount(cents: int | None) -> str:
        return "" if cents is None else grouped(cents)

    schedule = [
        (row.id, row.item, row.description, amount(row.value), row.order or "SCHEDULE",
         "PENDING" if row.pending else "EXECUTED", row.dated)
        for row in pack.schedule
    ]  # fmt: skip
    progress = [(row.id, row.item, row.measured, plain(row.percent), row.basis) for row in pack.progress]
    tickets = [(t.id, t.item, t.received, t.location, amount(t.value), t.material) for t in pack.tickets]
    lines = [
        (line.item, *map(amount, (line.scheduled, line.previous, line.period, line.stored, line.total)),
         line.percent, amount(line.balance), amount(line.retainage))
        for line in pack.lines
    ]  # fmt: skip
    summary = [(name.replace("_", " "), amount(getattr(pack.summary, name))) for name in pack.summary.places]
    places = sorted({ticket.location for ticket in pack.tickets if ticket.accepted})
    return "\n".join(
        [
            f"APPLICATION {pack.application}\nAS AT {pack.as_at}\nSTORED MATERIALS accepted at: {', '.join(places)}\n",
            block("SCHEDULE OF VALUES", "ROW | ITEM | DESCRIPTION | VALUE | SOURCE | STATUS | DATED", schedule),
            block("PREVIOUS CERTIFICATE", "ITEM | WORK", ((i, amount(w)) for i, w in pack.previous_work.items())),
            block("PROGRESS REPORT", "ROW | ITEM | MEASURED ON | PERCENT | BASIS", progress),
            block("DELIVERY LOG", "TICKET | ITEM | RECEIVED | LOCATION | VALUE | MATERIAL", tickets),
            block(
                "CONTINUATION SHEET",
                "ITEM | SCHEDULED | FROM PREVIOUS | THIS PERIOD | STORED | COMPL+STORED | PCT | BALANCE | RETAINAGE",
                lines,
            ),
            block("APPLICATION SUMMARY", "LINE | AMOUNT", summary),
            "-- NOTES --",
            *(f"NOTE: {note}" for note in pack.notes),
        ]
    )
