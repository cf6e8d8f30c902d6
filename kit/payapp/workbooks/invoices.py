"""Restates a summary that is laid out as an invoice in the terms of lines 1 to 9."""

import re
from itertools import product
from string import ascii_uppercase

from msgspec.structs import replace

from kit.payapp import retainage
from kit.payapp.money import grouped
from kit.payapp.pack import Doubt, Pack, Summary
from kit.payapp.workbooks.summary import Printed

_ADJUSTS = re.compile(
    r"\b(?:tax|[ghp]st|vat|(?:back.?)?charge|discount|deduct\w*|bond|insurance|joint|credit|fee|less|plus)(?:e?s)?\b",
    re.I,
)
_MOST_ADJUSTMENTS = 5


def restated(pack: Pack, printed: Printed | None) -> Pack:
    return pack if printed is None else _to_date(_without_adjustments(pack, printed))


def takes_previous_first(summary: Summary) -> bool:
    """Whether its retainage may be this period's alone, as it stands below what was billed before."""
    if not summary.previous or summary.retainage is None or summary.earned is not None:
        return False
    previous, held = (int(summary.places[field].cell.lstrip(ascii_uppercase)) for field in ("previous", "retainage"))
    return previous < held


def _without_adjustments(pack: Pack, printed: Printed) -> Pack:
    """Tax or a back charge is no slip in the payment due. No rule covers it, so it is referred."""
    summary = pack.summary
    kept = retainage.held(pack) if summary.retainage is None else summary.retainage - abs(summary.released or 0)
    earned = pack.claimed - (kept or 0) if summary.earned is None else summary.earned
    gap = 0 if summary.due is None else summary.due - earned + (summary.previous or 0)
    others = [(label, abs(cents)) for label, cents in printed.others if cents and _ADJUSTS.search(label)]
    others = others[:_MOST_ADJUSTMENTS] if abs(gap) > pack.tolerance else []
    for signs in product((0, 1, -1), repeat=len(others)):
        used = [(label, sign * cents) for sign, (label, cents) in zip(signs, others, strict=True) if sign]
        net = sum(cents for _, cents in used)
        if summary.due is not None and used and abs(net - gap) <= pack.tolerance:
            listed = " and ".join(f"{grouped(cents)} for “{label}”" for label, cents in used)
            question = (
                f"The payment due on {printed.grid.name} includes {listed}, which no rule covers "
                "and the payment worked out here leaves out. Is that agreed?"
            )
            doubts = (*pack.doubts, Doubt(printed.grid.file, question))
            return replace(pack, summary=replace(summary, due=summary.due - net), doubts=doubts)
    return pack


def _to_date(pack: Pack) -> Pack:
    """An invoice may take off what was billed before, gross, and then retainage on the rest alone."""
    summary, held = pack.summary, retainage.held(pack)
    if not (held and summary.previous and summary.retainage and pack.claimed and takes_previous_first(summary)):
        return pack
    before = held * summary.previous // pack.claimed
    if abs(summary.retainage - held) <= abs(summary.retainage + before - held):
        return pack
    lines = [replace(line, period=0, stored=0, total=line.previous) for line in pack.lines]
    on_work = [retainage.at_rates(line, pack) for line in lines]
    if all(on_work) and summary.previous == sum(line.previous for line in lines):
        before = sum(retainage.whole_cents(each[0]) for each in on_work if each)
    assumed = (
        f"The summary takes off previous billings before retainage. So {grouped(before)}, held before, "
        "was added to its retainage and taken from its previous billings."
    )
    to_date = replace(summary, previous=summary.previous - before, retainage=summary.retainage + before)
    return replace(pack, summary=to_date, assumed=(*pack.assumed, assumed))
