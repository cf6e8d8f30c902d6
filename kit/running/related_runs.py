"""How a run stands to earlier ones: the run it resumes, is paired with, or supersedes."""

from collections.abc import Mapping

from kit.errors import InputError, known
from kit.plugins.task import Task
from kit.running.plan import attack_names, layer_names
from kit.running.request import Request
from kit.store.items import ItemSet
from kit.store.runs import Kind, Run, Setup

_PLAIN = (Kind.FLOOR, Kind.MODEL)
_START_AGAIN = "put that back, or record a new run with another --id and --supersedes"


def _differences(old: Setup, new: Setup) -> list[str]:
    changed = [name for name in Setup.__struct_fields__ if getattr(old, name) != getattr(new, name)]
    names = sorted(old.settings.keys() | new.settings.keys())
    settings = [name for name in names if old.settings.get(name) != new.settings.get(name)]
    return list(dict.fromkeys([name for name in changed if name != "settings"] + settings))


def check_resumable(task: Task, run: Run, item_set: ItemSet, request: Request) -> None:
    """A flag that is left out is taken from the run. One that is given has to agree with it."""
    repeat = run.repeats // max(1, len(run.layers))
    flags = {
        "--arm": (request.arm, run.arm),
        "--set": (request.set, run.set),
        "--repeat": (request.repeat if request.repeat > 1 else None, repeat),
        "--vary": (layer_names(task, request), run.layers),
        "--attack": (attack_names(task, request), run.attacks),
        "--clean": (request.clean, run.clean),
        "--supersedes": (request.supersedes, run.supersedes),
    }
    for flag, (given, recorded) in flags.items():
        if given and given != recorded:
            was = ", ".join(recorded) if isinstance(recorded, tuple) else recorded
            began = f"with {flag} {was}" if was else f"without {flag}"
            raise InputError(f"cannot resume {run.id!r}: it began {began}; {_START_AGAIN}")
    for layer in run.layers:
        known(layer, [each.name for each in task.probes.layers], "equivalence layer")
    for family in run.attacks:
        known(family, [each.name for each in task.attacks], "attack family")
    for name, digest in run.planned.items():
        if name not in item_set.items or item_set.items[name].digest != digest:
            raise InputError(f"cannot resume {run.id!r}: {task.unit} {name} changed or is gone; {_START_AGAIN}")


def check_same_setup(run: Run, setup: Setup) -> None:
    if changes := _differences(run.setup, setup):
        raise InputError(f"cannot resume {run.id!r}: its settings changed ({', '.join(changes)}); {_START_AGAIN}")


def clean_run(run: Run, named: str | None, others: Mapping[str, Run]) -> str | None:
    """The plain run to pair with. It has the same setup, or the pair would measure two changes at once."""
    if run.kind in _PLAIN:
        return None
    if named is not None:
        if mismatch := _mismatch(run, others[named]):
            raise InputError(f"--clean {named} cannot be paired with this run: {mismatch}")
        return named
    superseded = {other.supersedes for other in others.values()}
    fitting = [other for other in others.values() if other.id not in superseded and not _mismatch(run, other)]
    if not fitting and run.attacks:
        raise InputError(
            f"an attack is paired with a clean run; record `{run.arm}` on the set {run.set!r} with these settings first"
        )
    return max(fitting, key=lambda other: (other.started or "", other.sequence, other.id)).id if fitting else None


def _mismatch(run: Run, clean: Run) -> str | None:
    if clean.kind not in _PLAIN:
        return f"its kind is `{clean.kind}`, and a plain run is needed"
    if (clean.arm, clean.set) != (run.arm, run.set):
        return f"it is `{clean.arm}` on {clean.set!r}, not `{run.arm}` on {run.set!r}"
    if changes := _differences(clean.setup, run.setup):
        return f"its settings differ ({', '.join(changes)})"
    return None
