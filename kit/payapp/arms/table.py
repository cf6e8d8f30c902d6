"""Every arm of the flagship task."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from kit.payapp.arms import floors
from kit.payapp.notes.apply import questions
from kit.plugins.task import Arm, Reader
from kit.store.items import ItemSet
from kit.store.runs import Kind


def _on_demand(module: str) -> Callable[[Path, ItemSet | None], Reader]:
    """A build lists these arms and never opens them, so it should not import them."""

    def open_reader(root: Path, item_set: ItemSet | None) -> Reader:
        reader: Reader = import_module(f"kit.payapp.arms.{module}").open_reader(root, item_set)
        return reader

    return open_reader


_ENDPOINT = "The `models` extra and an OpenAI-compatible endpoint."

ARMS = {
    arm.name: arm
    for arm in (
        Arm(
            "desk",
            Kind.FLOOR,
            "Repeats accounting's printed status and gives no other field. This is what runs today.",
            floors.Floor(floors.desk).open,
            replayable=True,
            title="Printed status",
        ),
        Arm(
            "modal",
            Kind.FLOOR,
            "Applies the procedure to columns and dates. It reads no note, and refers each that names a record.",
            floors.Floor(floors.modal).open,
            replayable=True,
            title="Tables alone",
        ),
        Arm(
            "vocab",
            Kind.FLOOR,
            "Columns, plus a list of event words: a note that names a record and has one changes it.",
            floors.Floor(floors.vocab).open,
            replayable=True,
            title="Keywords",
        ),
        Arm(
            "vocab_neg",
            Kind.FLOOR,
            "Columns and event words, plus a list of negations and the date test.",
            floors.Floor(floors.vocab_neg).open,
            replayable=True,
            title="Keywords with negation",
        ),
        Arm(
            "local",
            Kind.MODEL,
            "A small trained model reads one note at a time on the CPU, and code does the rest.",
            _on_demand("local"),
            needs="The `local` extra. No key, and no pack leaves the machine.",
            title="Trained reader",
        ),
        Arm(
            "notes",
            Kind.MODEL,
            "A chat model reads the notes, and code does the rest.",
            _on_demand("notes"),
            needs=f"{_ENDPOINT} Notes are sent to it.",
            sends=lambda item: "\n".join(question.text for question in questions(item.context.pack)),
            calls=True,
            title="Chat model on the notes",
        ),
        Arm(
            "model",
            Kind.MODEL,
            "A chat model reads the whole pack and gives all six fields.",
            _on_demand("model"),
            needs=f"{_ENDPOINT} Whole packs are sent to it.",
            calls=True,
            title="Chat model on the whole pack",
        ),
    )
}
