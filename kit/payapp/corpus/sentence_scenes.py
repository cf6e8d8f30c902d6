"""Situations in which a note reports an event that overrides a table."""

from kit.payapp.corpus.builder import Builder
from kit.payapp.corpus.column_scenes import Scene
from kit.payapp.corpus.draft import Effect, Record, Subject

CASES = {
    Effect.EXECUTED: "change order executed",
    Effect.RESCINDED: "change order rescinded",
    Effect.VOIDED: "measurement voided",
    Effect.RETURNED: "load returned",
    Effect.INSTALLED: "load installed",
}
_SUBJECTS = {
    Effect.EXECUTED: Subject.CO_PENDING,
    Effect.RESCINDED: Subject.CO_EXECUTED,
    Effect.VOIDED: Subject.PROGRESS,
    Effect.RETURNED: Subject.TICKET,
    Effect.INSTALLED: Subject.TICKET,
}


def _report(b: Builder, effect: Effect, record: Record, paired: bool = False) -> None:
    """A paired event falls on AS AT; its twin, one day later, is a date trap."""
    note = b.note(_SUBJECTS[effect], effect, record, on_as_at=paired)
    if paired:
        b.boundary(f"R-7 {CASES[effect]} on AS AT", note)


def order_event(
    effect: Effect, *, rows: int = 1, billed: bool = True, deductive: bool = False, paired: bool = False
) -> Scene:
    def scene(b: Builder) -> None:
        order = b.order(executed=effect is Effect.RESCINDED)
        for _ in range(rows):
            b.change(b.line(), order, billed=billed, deductive=deductive)
        _report(b, effect, order, paired)

    return scene


def rescinded_before_work(b: Builder) -> None:
    """The order is on the sheet but none of its work is claimed, so the verdict moves and not the amount."""
    line, order = b.line(), b.order(executed=True)
    work = line.work
    b.change(line, order, billed=True)
    line.work = work
    _report(b, Effect.RESCINDED, order)


def remeasure_voided(*, lower: bool = False, paired: bool = False) -> Scene:
    """The higher of two measurements is billed. Voiding the second flags the line, or clears it if lower."""

    def scene(b: Builder) -> None:
        line = b.line()
        second = b.remeasure(line, b.ago(13, 17), lower=lower)
        if not lower:
            b.bill(line)
        _report(b, Effect.VOIDED, second, paired)

    return scene


def only_measurement_voided(b: Builder) -> None:
    _report(b, Effect.VOIDED, b.sound_record(Subject.PROGRESS))


def load_event(effect: Effect, *, loads: int = 1, paired: bool = False) -> Scene:
    def scene(b: Builder) -> None:
        line = b.line()
        _report(b, effect, b.dice.pick([b.ticket(line) for _ in range(loads)]), paired)

    return scene
