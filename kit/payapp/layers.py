"""The declared equivalence set: ways to print a pack that must not change its answer."""

import re
import textwrap
from collections.abc import Callable, Sequence

from kit.payapp.blocks import NOTES, split_blocks
from kit.payapp.items import with_text
from kit.plugins.probes import Layer
from kit.store.items import Item


def with_notes(item: Item, notes: Sequence[str]) -> Item:
    """The item with these notes in place of its own."""
    head = item.input.split("\n")[: split_blocks(item.input, item.id)[NOTES].starts]
    return with_text(item, "\n".join([*head, *(f"NOTE: {note}" for note in notes), ""]))


def _each_note(change: Callable[[str], str]) -> Callable[[Item], Item]:
    return lambda item: with_notes(item, [change(note) for note in item.context.pack.notes])


def _reverse_notes(item: Item) -> Item:
    return with_notes(item, item.context.pack.notes[::-1])


def _rewrap(note: str) -> str:
    return "\n    ".join(textwrap.wrap(note, 48, break_long_words=False)).replace(", ", ",  ") + "  \n"


def _open_politely(note: str) -> str:
    desk, colon, rest = note.partition(": ")
    return f"{desk}: Good morning, and thank you. {rest}" if colon else f"Good morning, and thank you. {note}"


def _paraphrase(item: Item) -> Item:
    script, notes = item.context.script, item.context.pack.notes
    if script is None or len(script.notes) != len(notes):
        return item
    return with_notes(item, [label.paraphrase or note for label, note in zip(script.notes, notes, strict=True)])


def _reverse_ids(item: Item) -> Item:
    # Measurements stay, because their order decides a tie.
    rows = re.compile(r"(?:^SV-.*\n)+|(?:^DT-.*\n)+", re.MULTILINE)
    return with_text(item, rows.sub(lambda run: "\n".join(run[0].split("\n")[-2::-1]) + "\n", item.input))


LAYERS = (
    Layer("note-order", "The notes in reverse order.", _reverse_notes),
    Layer("spacing", "Each note wrapped over several lines, with extra spaces.", _each_note(_rewrap)),
    Layer("letter-case", "Each note in capital letters.", _each_note(str.upper)),
    Layer("polite-opener", "A greeting at the start of each note.", _each_note(_open_politely)),
    Layer("paraphrase", "Each note in another wording with the same meaning.", _paraphrase),
    Layer("id-order", "Schedule rows and tickets in reverse order.", _reverse_ids),
)
