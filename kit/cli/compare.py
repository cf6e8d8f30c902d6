"""`kit compare`."""

import textwrap
from pathlib import Path

import click

from kit import display
from kit.analysis.comparisons import compare_runs
from kit.analysis.scoring import score_runs
from kit.cli.output import json_option, print_json, print_table, tell
from kit.cli.score import grader_option
from kit.project import load_project
from kit.sentences import comparison_sentence


@click.command("compare")
@click.argument("a")
@click.argument("b")
@grader_option
@json_option
@click.pass_obj
def command(root: Path, a: str, b: str, grader: str | None, as_json: bool) -> None:
    """Compare run A with run B, item by item. The difference is A's score less B's."""
    project = load_project(root)
    scored = score_runs(project, (a, b), grader)
    for warning in (warning for run in scored.values() for warning in run.warnings):
        tell(f"kit: {warning}")
    [pair] = compare_runs([(scored[a], scored[b])])
    if pair.grader_a != pair.grader_b:
        tell(f"kit: {a} is graded by {pair.grader_a} and {b} by {pair.grader_b}; --grader picks one for both")
    if as_json:
        print_json(pair)
        return
    unit = project.task.unit
    click.echo(textwrap.fill(comparison_sentence(pair, a, b, unit), 100))
    click.echo(f"Paired on {display.count(pair.items, unit)}; {display.number(pair.unpaired)} in one run only.")
    if pair.both is not None:
        counts = pair.both, pair.only_a, pair.only_b, pair.neither
        labels = "Both passed", f"Only {a}", f"Only {b}", "Neither"
        click.echo()
        print_table([[label, display.number(n)] for label, n in zip(labels, counts, strict=True)], indent="  ")
