"""`kit build`."""

import click

from kit import display
from kit.building import build, out_of_date
from kit.cli.output import tell
from kit.project import load_project

_MOST_LISTED = 12


@click.command("build")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if build/ or site/ is out of date.")
@click.pass_context
def command(ctx: click.Context, check: bool) -> None:
    """Replay the runs to build/, and render the site to site/. Needs no key and no network."""
    project = load_project(ctx.obj)

    def say(message: str) -> None:
        tell(f"kit: {message}")

    if not check:
        built = build(project, say)
        for warning in built.warnings:
            say(warning)
        if built.advice:
            click.echo("Some steps of the report are empty. To fill them:")
            click.echo("\n".join(f"  {line}" for line in built.advice))
        click.echo(f"Built {display.count(built.pages, 'page')}. Open {built.index}")
    elif found := out_of_date(project, say):
        click.echo("\n".join(found[:_MOST_LISTED]))
        if found[_MOST_LISTED:]:
            click.echo(f"and {display.number(len(found) - _MOST_LISTED)} more")
        say("build/ or site/ is out of date; run `kit build`")
        ctx.exit(1)
    else:
        click.echo("build/ and site/ are current.")
