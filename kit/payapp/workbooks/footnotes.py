"""Finds the notes that are typed above or below a sheet's tables, or attached to its cells."""

import re

from kit.payapp.blocks import says_nothing
from kit.payapp.workbooks.cells import Grid, row_number

_LABELLED = re.compile(r"(?:notes?|comments?|remarks?)(?: ?\d\d?)? ?(?::\s*(.*)|$)", re.I)
_STARRED = re.compile(r"\*+ ?((?:[^*\s]+ ){3,}[^*\s]+)")  # A sentence, unlike "** CHANGE ORDERS **".


def footnotes(grid: Grid) -> list[str]:
    """A row after "Note:" or an asterisk, and each lone cell in the rows straight under a bare "Notes:"."""
    notes = []
    listed_to = None  # The last row of the list that a bare label began.
    for row in grid.rows:
        text = " ".join(cell.text for cell in row.values())
        found = _LABELLED.fullmatch(text) or _STARRED.fullmatch(text)
        if found and (found.re is _LABELLED or not any(map(grid.is_figure, row.values()))):
            notes.append(found[1] or "")
            listed_to = None if found[1] else row_number(row)
        elif len(row) == 1 and listed_to == row_number(row) - 1:
            notes.append(text)
            listed_to = row_number(row)
    return [note for note in notes if not says_nothing(note)] + _comments(grid)


def _comments(grid: Grid) -> list[str]:
    """Each after its row's first words, which say what it is about."""
    rows = {row_number(row): row for row in grid.rows} if grid.comments else {}
    notes = []
    for comment in (comment for comment in grid.comments if not says_nothing(comment.text)):
        first = [*rows.get(comment.row, {}).values()][:2]
        about = " ".join(cell.text[:60] for at, cell in enumerate(first) if not at or not grid.is_figure(cell))
        notes.append(f"{about} (cell {comment.address}): {comment.text}".lstrip())
    return notes
