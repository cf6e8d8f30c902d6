"""A pack as fixed-width text."""

from collections.abc import Iterator

from kit.payapp.corpus import key, naming, sheet
from kit.payapp.corpus.draft import Pack
from kit.payapp.corpus.notes import fill

_WIDTH = 96
_CHECKS = {
    key.Flag.ARITHMETIC: "MATH CHECK",
    key.Flag.SCHEDULE: "SCHEDULE CHECK",
    key.Flag.PROGRESS: "PROGRESS CHECK",
    key.Flag.STORED: "STORED CHECK",
}


def render(pack: Pack) -> str:
    blocks = (_header, _schedule, _certificate, _progress, _deliveries, _lines, _summary, _precheck, _notes)
    return "\n\n".join("\n".join(block(pack)) for block in blocks) + "\n"


def _heading(title: str) -> str:
    return f"-- {title} ".ljust(_WIDTH, "-")


def _money(pack: Pack, cents: int, width: int) -> str:
    text = f"({sheet.decimal(-cents, ',')})" if cents < 0 and pack.brackets else sheet.decimal(cents, ",")
    return text.rjust(width)


def _header(pack: Pack) -> Iterator[str]:
    header = pack.header
    clause = "ON SITE OR OFF-SITE YARD" if pack.yard_accepted else "ON SITE ONLY"
    fields = {
        "FILE": pack.stem,
        "SUBCONTRACTOR": header.firm,
        "TRADE": header.trade,
        "SUBCONTRACT": f"SC-{pack.subcontract}  dated {header.signed}",
        "PROJECT": header.project,
        "APPLICATION": f"{pack.application}  (application no. {header.application_number})",
        "PERIOD": f"{header.period_start} to {pack.as_at}",
        "AS AT": pack.as_at,
        "APPLICATION DATE": header.applied,
        "PACK COMPILED": header.compiled,
        "STORED MATERIALS": f"{clause}  (subcontract article {header.article})",
        "CURRENCY": "USD",
    }
    yield "=" * _WIDTH
    yield "SUBCONTRACTOR PAY APPLICATION CHECK -- ONE APPLICATION, ONE AS-AT DATE"
    yield "=" * _WIDTH
    yield from (f"{label:<18}{value}" for label, value in fields.items())


def _schedule(pack: Pack) -> Iterator[str]:
    yield _heading("SUBCONTRACT SCHEDULE OF VALUES (base schedule and every change order on the log)")
    yield f"ROW          ITEM  {'DESCRIPTION':<48}VALUE  SOURCE    STATUS    DATED"
    rows = [(x.item, x.item, x.description, x.base, "SCHEDULE", True, pack.header.signed) for x in pack.lines]
    rows += [
        (c.row, line.item, c.description, c.cents, c.order.id, c.order.executed, c.order.day)
        for line in pack.lines
        for c in line.changes
    ]
    for row, item, description, cents, source, executed, day in sorted(rows):
        status = "EXECUTED" if executed else "PENDING"
        value = _money(pack, cents, 15)
        yield f"{pack.row_id(row):<13}{item:02}    {description:<38}{value}  {source:<10}{status:<10}{day}"


def _certificate(pack: Pack) -> Iterator[str]:
    number, day = pack.header.application_number - 1, pack.header.previously_certified_on
    yield _heading(f"PREVIOUS CERTIFICATE (application no. {number}, certified {day})")
    yield "ITEM    WORK COMPLETED  STORED MATERIALS"
    for line in pack.lines:
        if line.on_certificate:
            work, stored = _money(pack, line.previous_work, 20), _money(pack, line.previous_stored, 18)
            yield f"{line.item:02}{work}{stored}"
    yield f"TOTAL PREVIOUSLY CERTIFIED{_money(pack, sheet.certificate_total(pack), 14)}"


def _progress(pack: Pack) -> Iterator[str]:
    yield _heading("PROGRESS REPORT (field measurements, as logged)")
    yield "ROW       ITEM  MEASURED ON  PERCENT  BASIS"
    for line in pack.lines:
        for row in line.measurements:
            yield f"{row.id}  {line.item:02}    {row.day}{sheet.decimal(row.percent):>10}  {row.basis}"


def _deliveries(pack: Pack) -> Iterator[str]:
    yield _heading("STORED MATERIALS DELIVERY LOG (every ticket logged against this subcontract)")
    yield "TICKET    ITEM  RECEIVED    LOCATION              VALUE  MATERIAL"
    yield from sorted(
        f"{ticket.id}  {line.item:02}    {ticket.day}  "
        f"{'SITE LAYDOWN' if ticket.on_site else 'OFF-SITE YARD':<14}"
        f"{_money(pack, ticket.cents, 13)}  {line.material}"
        for line in pack.lines
        for ticket in line.tickets
    )


def _lines(pack: Pack) -> Iterator[str]:
    yield _heading("CONTINUATION SHEET (as submitted by the subcontractor)")
    yield ("ITEM      SCHEDULED  FROM PREVIOUS    THIS PERIOD        STORED   COMPL+STORED      PCT        BALANCE")
    for line in pack.lines:
        row = sheet.row_of(line)
        cells = (
            (line.scheduled, 17),
            (row.from_previous, 15),
            (row.this_period, 15),
            (line.stored, 14),
            (row.total, 15),
            (row.percent, 9),
            (row.balance, 15),
        )
        yield f"{line.item:02}" + "".join(_money(pack, figure, width) for figure, width in cells)


def _summary(pack: Pack) -> Iterator[str]:
    summary = sheet.summary_of(pack)
    figures = {
        "ORIGINAL SUBCONTRACT SUM": summary.original,
        "NET CHANGE BY CHANGE ORDERS": summary.net_change,
        "SUBCONTRACT SUM TO DATE": summary.sum_to_date,
        "TOTAL COMPLETED AND STORED TO DATE": summary.total,
        "LESS PREVIOUS CERTIFICATES": summary.previous,
        "CURRENT PAYMENT DUE": summary.due,
    }
    yield _heading("APPLICATION SUMMARY (as submitted by the subcontractor)")
    yield from (f"{label:<36}{_money(pack, cents, 14)}" for label, cents in figures.items())


def _precheck(pack: Pack) -> Iterator[str]:
    naive = key.answer(pack, without=key.NAIVE)
    yield _heading("PROJECT ACCOUNTING PRE-CHECK (what the pay-application log reports today)")
    yield from (f"{label:<36}{'FAIL' if flag in naive.exceptions else 'PASS'}" for flag, label in _CHECKS.items())
    yield f"{'STATUS':<36}{naive.verdict}"


def _notes(pack: Pack) -> Iterator[str]:
    yield _heading("CONTRACTS, FIELD, MATERIALS AND ACCOUNTING NOTES")
    yield from (f"NOTE: {fill(note, note.wording)}" for note in pack.notes)
    for story in pack.stories:
        for text in story.wording.texts:
            first, *rest = naming.fill(text, story, pack).split("\n")
            yield f"NOTE: {first}"
            yield from (f"      {line}".rstrip() for line in rest)
