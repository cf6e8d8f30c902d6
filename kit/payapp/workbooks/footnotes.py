"""Finds the notes that are typed outside a table's records, or attached to a sheet's cells."""

import re

from kit.payapp.blocks import says_nothing
from kit.payapp.summary_lines import summary_field
from kit.payapp.workbooks.cells import Cell, Grid, Row, row_number
from kit.payapp.workbooks.tables import Table

_LABELLED = re.compile(r"(?:notes?|comments?|remarks?)(?: ?\d\d?)? ?(?::\s*(.*)|$)", re.I)
_STARRED = re.compile(r"\*+ ?((?:[^*\s]+ ){3,}[^*\s]+)")  # A sentence, unlike "** CHANGE ORDERS **".
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|will|did|went|got|(?:do|must|should) not|\w+n['\u2019]t)\b", re.I
)
_UNDOING = r"(?:returned|(?:sent|went|taken) back|(?:re)?moved|stolen|scrapped|voided|rescinded|cancell?ed|rejected)"
_UNDONE = re.compile(rf" {_UNDOING}\b|^{_UNDOING} (?:to|by|on|from)\b", re.I)  # Unlike "Rejected change orders".
_BLANK = re.compile(r"___|:$|^page \d", re.I)
_FORM = re.compile(
    r"^(?:signed (?:for|by)|signature|authori[sz]ed sig|(?:state|county) of|my commission|printed|by:)"
    r"|^(?:prepared|submitted|reviewed|checked|approved|certified) by"
    r"|\b(?:undersigned|hereby|certif(?:y|ies)|sworn|notary|AIA|copyright|this (?:document|certificate|form))\b"
    r"|contract documents|(?:application|certificates?) for payment|continuation sheet|nearest dollar|\bcolumn [A-I]\b",
    re.I,
)
_HEADING = re.compile(r"(?:div(?:ision)?|section|phase|level|floor|building|area|(?:grand |sub-?)?totals?)\b", re.I)
_LOWER_CASE = re.compile(r"\b(?!with\b|from\b)[a-z]{4}")
_FEWEST_WORDS, _LONGEST_HEADING = 3, 5
_IDS = ("item", "order", "ticket", "id")


def footnotes(grid: Grid, table: Table | None = None) -> list[str]:
    """A row after "Note:" or an asterisk, each lone cell straight under a bare "Notes:", and what other rows remark.

    The table's records must have been read, as they bring their own notes.
    """
    notes = []
    read = table.read if table else set()
    last = max(read, default=0)
    body = {row_number(row) for row in table.body()} if table else set()
    titles = {cell.text for row in grid.rows[: table.end] for cell in row.values()} if table else set()
    listed_to = None  # The last row of the list that a bare label began.
    for row in grid.rows:
        number = row_number(row)
        taken = table.note_columns if table and number in read else ()
        text = " ".join(cell.text for cell in row.values() if cell.column not in taken)
        found = _LABELLED.fullmatch(text) or _STARRED.fullmatch(text)
        if found and (found.re is _LABELLED or not any(map(grid.is_figure, row.values()))):
            notes.append(found[1] or "")
            listed_to = None if found[1] else number
        elif len(row) == 1 and listed_to == number - 1:
            notes.append(text)
            listed_to = number
        elif table and number in body and number not in read:
            notes.append(_remarks(table, row, titles, number > last))
        elif not table or number < row_number(grid.rows[table.top]):
            notes += [cell.text for cell in row.values() if _tells_of_undoing(cell.text)]
    return [note for note in notes if not says_nothing(note)] + _comments(grid)


def _remarks(table: Table, row: Row, titles: set[str], is_below: bool) -> str:
    """What a row that is no record says, after its first words. `is_below` holds after the last record."""

    def is_note(cell: Cell) -> bool:
        if table.grid.is_figure(cell) or says_nothing(cell.text) or cell.text in titles:
            return False
        if cell.column in table.note_columns and not _BLANK.search(cell.text):
            return True
        return _is_remark(cell.text, len(row) == 1, is_below)

    said = {at: cell.text for at, cell in row.items() if is_note(cell)}
    ids = {table.columns.get(role) for role in _IDS}
    first = [cell for at, cell in row.items() if at not in said and (at in ids or not table.grid.is_figure(cell))]
    about, text = " ".join(cell.text[:60].rstrip(":") for cell in first[:2]), "; ".join(dict.fromkeys(said.values()))
    return f"{about}: {text}" if about and text else text


def _tells_of_undoing(text: str) -> bool:
    """No title or printed wording does, so it is a note wherever it stands."""
    return bool(_UNDONE.search(text) and _VERB.search(text))


def _is_remark(text: str, is_alone: bool, is_below: bool) -> bool:
    """In doubt it is one: a heading that is shown costs less than a note that is not."""
    words = len(text.split())
    if words < _FEWEST_WORDS or _BLANK.search(text) or _FORM.search(text):
        return _tells_of_undoing(text)
    if _VERB.search(text) or _UNDONE.search(text):
        return True
    is_heading = _HEADING.match(text) or summary_field(text) or not _LOWER_CASE.search(text)
    return is_alone and not is_heading and (is_below or words > _LONGEST_HEADING)


def _comments(grid: Grid) -> list[str]:
    """Each after its row's first words, which say what it is about."""
    rows = {row_number(row): row for row in grid.rows} if grid.comments else {}
    notes = []
    for comment in (comment for comment in grid.comments if not says_nothing(comment.text)):
        first = [*rows.get(comment.row, {}).values()][:2]
        about = " ".join(cell.text[:60] for at, cell in enumerate(first) if not at or not grid.is_figure(cell))
        notes.append(f"{about} (cell {comment.address}): {comment.text}".lstrip())
    return notes
