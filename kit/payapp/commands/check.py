"""`kit check`."""

from pathlib import Path

import click

from kit.cli.output import json_option, print_json, tell
from kit.errors import InputError
from kit.payapp.arms.table import ARMS
from kit.payapp.checking import DEFAULT_ARM, Check, check_pack
from kit.payapp.commands.printing import print_check
from kit.payapp.parser import read_pack_text
from kit.payapp.register import read_register
from kit.store.files import replace_file


@click.command("check")
@click.argument("packs", nargs=-1, required=True, metavar="PACK...")
@click.option(
    "--arm",
    type=click.Choice(list(ARMS)),
    default=DEFAULT_ARM,
    show_default=True,
    help="Who reads the notes.",
)
@click.option("--register", type=click.Path(path_type=Path), help="CSV or JSON Lines of what was certified before.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write one pack's review, as .html, .md or .json.",
)
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    packs: tuple[str, ...],
    arm: str,
    register: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Pre-check pay application packs. Needs no project.

    Exceptions found are exit 0. Exit 1 means that the arm gave no answer for a pack, and 2 that a pack was
    refused. The others are still checked.
    """
    if report:
        _refuse_bad_report(report, packs, register)
    certified = read_register(register) if register else None
    reader = ARMS[arm].open(ctx.obj, None)
    refused = unanswered = False
    for file in packs:
        try:
            check = check_pack(read_pack_text(Path(file)), file, reader, certified)
        except InputError as error:
            if error.file is None:  # The arm's fault, not this pack's, so the next would fail too.
                raise
            tell(f"kit: {error}")
            refused = True
            continue
        unanswered |= check.answer.reason is not None
        if as_json:
            print_json(check.as_json())
        else:
            print_check(check)
        if report:
            _write_report(check, arm, report)
    if not as_json and not refused:
        click.echo("Checked under PAC-2026, an invented procedure. Nothing was certified, paid or changed.")
    ctx.exit(2 if refused else int(unanswered))


def _refuse_bad_report(report: Path, packs: tuple[str, ...], register: Path | None) -> None:
    """Before any arm is asked, because an answer may cost money."""
    if len(packs) > 1:
        raise InputError(f"--report reviews one pack, and {len(packs)} were given")
    if report.suffix.lower() not in (".html", ".md", ".json"):
        raise InputError("a report's name must end in .html, .md or .json", report)
    if not report.parent.is_dir():
        raise InputError("this folder does not exist; make it first", report.parent)
    if any(report.resolve() == Path(given).resolve() for given in (*packs, register) if given):
        raise InputError("the report would overwrite an input; give it another name", report)


def _write_report(check: Check, arm: str, report: Path) -> None:
    # Imported here, so that a plain check does not pay for the templates.
    from kit.payapp.pack_review import review_of
    from kit.site.review_files import review_html, review_json, review_markdown

    write = {".html": review_html, ".md": review_markdown, ".json": review_json}[report.suffix.lower()]
    replace_file(report, write(review_of(check, arm)).encode())
    tell(f"Wrote {report}.")
