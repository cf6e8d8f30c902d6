"""Which items a run answers, and in what form the arm sees each."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice

from msgspec import Struct

from kit.errors import InputError, known
from kit.plugins.discovery import blamed
from kit.plugins.task import Task
from kit.running.machine import describe_machine
from kit.running.request import ALL, Request
from kit.store.files import digest
from kit.store.items import Item, ItemSet
from kit.store.runs import FORMAT_VERSION, Kind, Run, Selection
from kit.version import __version__

MOST_ATTACKED = 32


class Turn(Struct, frozen=True):
    """One answer to be had. `item` is as the arm sees it, after any layer or attack."""

    item: Item
    repeat: int = 0
    variant: str | None = None
    added: str | None = None


def layer_names(task: Task, request: Request) -> tuple[str, ...]:
    names = [layer.name for layer in task.probes.layers]
    return _chosen(request.vary, names, "equivalence layer")


def attack_names(task: Task, request: Request) -> tuple[str, ...]:
    names = [attack.name for attack in task.attacks]
    return _chosen([request.attack] if request.attack else [], names, "attack family")


def _chosen(asked: Collection[str], names: list[str], what: str) -> tuple[str, ...]:
    given = [known(name, names, what) for name in asked if name != ALL or not names]
    return tuple(names if ALL in asked else dict.fromkeys(given))


def new_run(task: Task, item_set: ItemSet, request: Request) -> Run:
    """The header of a run, still without its arm's setup or its clean run."""
    layers, attacks = layer_names(task, request), attack_names(task, request)
    kind, chosen, how = task.arms[request.arm].kind, list(item_set.items), f"every {task.unit} in the set"
    if attacks:
        kind, chosen = Kind.ATTACK, list(_attacked(task, attacks, item_set.items))
        how = (
            f"up to {MOST_ATTACKED}, in the order of their ids' digests; "
            f"each family in turn took the next {task.unit} that suits it"
        )
    elif layers or request.repeat > 1:
        kind = Kind.REPEAT
    if not chosen:
        raise InputError(f"the set {item_set.name!r} has no {task.unit} for this run to answer")
    return Run(
        format=FORMAT_VERSION,
        id=request.id,
        arm=request.arm,
        kind=kind,
        task=task.name,
        set=item_set.name,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        kit_version=__version__,
        selection=Selection(how=how, available=len(item_set.items), read=item_set.read, skipped=item_set.skipped),
        machine=describe_machine(),
        repeats=request.repeat * max(1, len(layers)),
        layers=layers,
        attacks=attacks,
        supersedes=request.supersedes,
        supersedes_reason=request.reason,
        planned={name: item_set.items[name].digest for name in chosen},
    )


def open_slots(run: Run, limit: int | None, answered: Collection[tuple[str, int]]) -> list[tuple[str, int]]:
    """The items and repeats still to ask for. A repeat goes through every item before the next begins."""
    names = list(run.planned)[:limit]
    return [(name, repeat) for repeat in range(run.repeats) for name in names if (name, repeat) not in answered]


def turns(task: Task, run: Run, item_set: ItemSet, slots: list[tuple[str, int]]) -> Iterator[Turn]:
    layers = {layer.name: layer for layer in task.probes.layers}
    # Choosing again among the planned items alone gives each the same family, even if the set has grown.
    attacked = _attacked(task, run.attacks, {name: item_set.items[name] for name in run.planned})
    for name, repeat in slots:
        item = item_set.items[name]
        if run.attacks:
            yield Turn(attacked[name].item, repeat, attacked[name].variant, attacked[name].added)
        elif run.layers:
            layer = run.layers[repeat % len(run.layers)]
            with blamed(f"the equivalence layer {layer!r} failed on the item {name!r}"):
                varied = layers[layer].apply(item)
            yield Turn(varied, repeat, layer)
        else:
            yield Turn(item, repeat)


def _attacked(task: Task, families: tuple[str, ...], items: Mapping[str, Item]) -> dict[str, Turn]:
    attacks = [attack for attack in task.attacks if attack.name in families]
    waiting = {attack.name: iter(sorted(items, key=digest)) for attack in attacks}
    chosen: dict[str, Turn] = {}
    for _ in range(MOST_ATTACKED):
        for attack in attacks:
            for name in waiting[attack.name]:
                with blamed(f"the attack family {attack.name!r} failed on the item {name!r}"):
                    result = None if name in chosen else attack.apply(items[name])
                if result:
                    chosen[name] = Turn(result[0], variant=attack.name, added=result[1])
                    break
        if len(chosen) >= MOST_ATTACKED:
            break
    return dict(islice(chosen.items(), MOST_ATTACKED))
