"""`kit init`."""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from kit.cli.output import tell
from kit.errors import InputError
from kit.project import load_project
from kit.store.runs import Kind

_GIT_FILES = {
    ".gitignore": ".env\n.kit/\n.kit-*/\n",
    # A changed line end would make `kit build --check` fail on another system.
    ".gitattributes": "build/** linguist-generated -text\nsite/** linguist-generated -text\n",
}


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--example", type=click.Choice(["payapp"]), help="Start with an example's corpus and its floors' runs.")
@click.pass_obj
def command(root: Path, folder: Path, example: str | None) -> None:
    """Make a new report project in DIR."""
    target = root / folder
    for name in ("corpus", "runs"):
        if (target / name).exists() and any((target / name).iterdir()):
            raise InputError("this already holds files, and `kit init` overwrites nothing", target / name)
    for name in ("corpus", "runs"):
        (target / name).mkdir(parents=True, exist_ok=True)
    starter = files("site_templates").joinpath("starters", f"{example or 'qa'}.toml")
    (target / "corpus" / "report.toml").write_bytes(starter.read_bytes())
    for name, text in _GIT_FILES.items():
        if not (target / name).exists():
            (target / name).write_bytes(text.encode())
    if example:
        _fill_example(target)
    kit = f"kit -C {shlex.quote(str(target))}"
    click.echo(f"Made {target}. Next: " + (f"{kit} build" if example else f"{kit} import LOGS, then {kit} build"))


def _fill_example(target: Path) -> None:
    from kit.payapp.corpus import generate
    from kit.running import Request, record

    sets = generate(target / "corpus")
    project = load_project(target)
    for name, packs in sets.items():
        tell(f"Generated {packs} packs in corpus/{name}; running the floors on them.")
        for arm in project.task.arms.values():
            if arm.kind is Kind.FLOOR:
                record(project, Request(arm=arm.name, id=f"{arm.name}-{name}", set=name))
