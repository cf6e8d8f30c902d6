"""How commands print: results to standard output, all else to standard error."""

from collections.abc import Sequence
from typing import Any

import click
import msgspec

from kit.display import printable as printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


def print_json(record: Any) -> None:
    click.echo(msgspec.json.encode(record).decode())


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def print_table(rows: Sequence[Sequence[str]], *, left: int = 1, indent: str = "") -> None:
    """Columns aligned: the first `left` of them to the left, the others, which hold figures, to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        click.echo(printable(indent + "  ".join(cells).rstrip()))
