"""Whether a text pack's previous certificate adds up. It is not the subcontractor's claim, so a fault is referred."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from kit.payapp import retainage
from kit.payapp.money import grouped
from kit.payapp.pack import CERTIFICATE, Doubt, Pack


class CertifiedRow(Struct, frozen=True):
    item: str
    work: int
    stored: int
    retainage: int


def certificate_doubts(pack: Pack, rows: Sequence[CertifiedRow], kept_back: Sequence[int]) -> Iterator[Doubt]:
    """`kept_back` are the amounts on the certificate's own lines of retainage: its parts, its total, or both."""
    if pack.previous_total is None:
        return
    added = sum(row.work + row.stored for row in rows)
    short = added - pack.previous_total
    printed = [held for held in (sum(row.retainage for row in rows), sum(kept_back), *kept_back[-1:]) if held]
    if any(abs(short - held) <= pack.tolerance for held in printed or [0]):
        return
    # The total is net of a retainage that the certificate does not show, at no more than the rates of today.
    if not printed and short > 0 and short <= _most_held(pack, added) + len(rows) + pack.tolerance:
        return
    less = f", less {grouped(printed[-1])} of retainage" if printed else ""
    sums = f"add to {grouped(added)}{less}, and its total is {grouped(pack.previous_total)}"
    yield Doubt(CERTIFICATE, f"The previous certificate's rows {sums}. Which is right?")


def _most_held(pack: Pack, added: int) -> int:
    terms, rates = pack.terms, pack.summary.rates
    given = [terms.retainage, terms.stored_retainage, *terms.item_retainage.values(), rates.work, rates.stored]
    if known := [rate for rate in (*given, *(line.rates.work for line in pack.lines)) if rate is not None]:
        return retainage.whole_cents(added * max(known) / 100)
    return max(pack.summary.retainage or 0, retainage.held(pack) or 0) + retainage.released(pack)
