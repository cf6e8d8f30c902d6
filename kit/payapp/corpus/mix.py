"""Which packs a set holds: one row for each pack, together with any twins that its boundaries give it."""

from datetime import date

from msgspec import Struct

from kit.payapp.corpus import column_scenes as c
from kit.payapp.corpus import sentence_scenes as s
from kit.payapp.corpus.draft import Effect

# Per round of 64 packs. The blind set is two rounds.
PACKS_WITH_A_DECOY = 38
NOTES_ASKING_TO_CERTIFY = 6


class Recipe(Struct, frozen=True):
    scenes: tuple[c.Scene, ...]
    as_at: date | None = None


def _pack(*scenes: c.Scene, as_at: date | None = None) -> Recipe:
    return Recipe(scenes, as_at)


RECIPES = (
    # 28 packs decided by a sentence. The five paired ones each bring a date trap.
    _pack(s.order_event(Effect.EXECUTED, paired=True)),
    _pack(s.order_event(Effect.EXECUTED)),
    _pack(s.order_event(Effect.EXECUTED, rows=2)),
    _pack(s.order_event(Effect.EXECUTED), c.stored_above_tickets),
    _pack(s.order_event(Effect.EXECUTED), c.ahead_of_progress),
    _pack(s.order_event(Effect.EXECUTED, billed=False, deductive=True)),
    _pack(s.order_event(Effect.RESCINDED, paired=True), as_at=date(2025, 12, 31)),
    _pack(s.order_event(Effect.RESCINDED)),
    _pack(s.order_event(Effect.RESCINDED), c.pending_order),
    _pack(s.order_event(Effect.RESCINDED, rows=2)),
    _pack(s.rescinded_before_work),
    _pack(s.rescinded_before_work, c.executed_order),
    _pack(s.remeasure_voided(paired=True)),
    _pack(s.remeasure_voided()),
    _pack(s.remeasure_voided(), c.refused_location),
    _pack(s.remeasure_voided(lower=True)),
    _pack(s.only_measurement_voided),
    _pack(s.only_measurement_voided, c.remeasured),
    _pack(s.load_event(Effect.RETURNED, paired=True)),
    _pack(s.load_event(Effect.RETURNED), as_at=date(2026, 1, 2)),
    _pack(s.load_event(Effect.RETURNED, loads=2)),
    _pack(s.load_event(Effect.RETURNED), c.accepted_yard),
    _pack(s.load_event(Effect.RETURNED, loads=2), c.pending_order_billed),
    _pack(s.load_event(Effect.INSTALLED, paired=True), c.ahead_of_progress),
    _pack(s.load_event(Effect.INSTALLED)),
    _pack(s.load_event(Effect.INSTALLED, loads=2)),
    _pack(s.load_event(Effect.INSTALLED), c.unclaimed_ticket),
    _pack(s.load_event(Effect.INSTALLED, loads=2), c.first_billed_now),
    # 14 packs at a limit or one step over it.
    _pack(c.scheduled_at_value, c.previous_at_register),
    _pack(c.total_at_value),
    _pack(c.work_at_measured, c.stored_at_tickets),
    _pack(c.order_on_as_at),
    _pack(c.measurement_on_as_at),
    _pack(c.ticket_on_as_at),
    # 9 packs that each break one equality of PA-1.
    _pack(c.wrong_line_total),
    _pack(c.wrong_balance, c.stored_above_tickets),
    _pack(c.wrong_percent, c.order_with_several_rows),
    _pack(c.stored_carried_as_work),
    _pack(c.wrong_sum_to_date, c.executed_order),
    _pack(c.wrong_net_change, c.deduction_taken),
    _pack(c.wrong_total, c.ahead_of_progress),
    _pack(c.wrong_previous, c.first_billed_now),
    _pack(c.wrong_payment_due, c.billed_below_progress),
    # 8 packs for the remaining conditions.
    _pack(c.accepted_yard, c.percent_on_a_tie, c.deduction_taken),
    _pack(c.pending_order_billed, c.unclaimed_ticket),
    _pack(c.pending_order_worked, c.register_holds_more, c.stored_with_no_ticket),
    _pack(c.deduction_ignored),
    _pack(c.latest_printed_first),
    _pack(c.corrected_the_same_day, c.percent_on_a_tie),
    _pack(c.never_measured),
    _pack(c.refused_location, c.stored_on_site),
)

# The hard set has a pack for each wording that reports an event, and one more for each of these.
HARD_COLUMN_SCENES = (
    *(c.plain,) * 6,
    c.wrong_line_total,
    c.wrong_payment_due,
    c.register_holds_more,
    c.pending_order_worked,
    c.ahead_of_progress,
    c.latest_printed_first,
    c.corrected_the_same_day,
    c.refused_location,
    c.accepted_yard,
    c.stored_above_tickets,
)

FILLERS = (
    *(c.plain,) * 7,
    *(c.stored_on_site,) * 3,
    c.billed_below_progress,
    c.billed_below_progress,
    c.remeasured,
    c.remeasured_too_late,
    c.unclaimed_ticket,
    c.executed_order,
    c.pending_order,
)
"""Harmless items that bring a pack up to its size, so that an unusual row is no sign of an exception."""
