"""Scores and times the shipped reader on files of wordings: `python -m training.evaluate [FILE]...`."""

import resource
import time
from pathlib import Path

import click

from kit.payapp.local.reader import load
from training.examples import VALIDATION, examples, read_wordings
from training.scoring import score


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    """Print totals for each file, by default the validation sets. No wording is shown."""
    reader = load()
    for path in files or VALIDATION:
        known = examples(read_wordings([path]))
        wall, processor = time.perf_counter(), time.process_time()
        readings = reader.read([example.question for example in known])
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        click.echo(f"{path.name}: {score(known, readings)}")
        click.echo(f"  {wall / len(known):.2f} s a question, {processor / len(known):.2f} s of processor time")
    click.echo(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB (as Linux counts it)")


if __name__ == "__main__":
    main()
