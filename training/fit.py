"""Trains the local reader and writes its weights: `python -m training.fit`."""

import random
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import click
import torch
from msgspec import Struct
from msgspec.structs import replace
from safetensors.torch import save_file

from kit.payapp.local.base import Base
from kit.payapp.local.heads import decide
from kit.payapp.local.tuning import WEIGHTS
from kit.payapp.notes.events import Reading
from training.examples import NOTES, ROOT, VALIDATION, Example, examples, read_wordings
from training.network import FROZEN, Item, Network, loss, prepare
from training.scoring import mistakes, score, threshold

_BATCH = 16
_WARM_UP = 0.06
_HEAD_SAMPLE = 400
_HEAD_DECAY = 8.0


class Round(Struct, frozen=True):
    """Adds `files` to the training set, then makes one pass for each share of that set in `passes`."""

    files: tuple[str, ...]
    passes: tuple[float, ...]
    rate: float


ROUNDS = (
    Round(("change-orders", "site-records", "mixed", "structures"), (1.0,), 4e-4),
    Round(("indirect", "near-misses"), (0.5, 0.3), 4e-4),
    Round(("shorthand",), (0.35, 0.2), 2.5e-4),
)


def choose(items: Sequence[Item], doubts: dict[Example, float], share: float, chance: random.Random) -> list[Item]:
    """Draw `share` of the items, favouring the unseen and the misread: the rest teach little."""
    drawn = sorted(items, key=lambda item: chance.expovariate(0.03 + doubts.get(item.example, 5.0)))
    drawn = drawn[: round(share * len(items))]
    chance.shuffle(drawn)
    return drawn


def start_heads(network: Network, items: Sequence[Item]) -> None:
    """Fit the heads alone on a sample first, so that the layers' first gradients are useful."""
    sample = random.Random(0).sample(items, _HEAD_SAMPLE)
    network.eval()
    with torch.no_grad():
        pooled = [pair for at in range(0, len(sample), _BATCH) for pair in network.pool(sample[at : at + _BATCH])]
    heads = [network.any_event, network.effects, network.date_head]
    optimiser = torch.optim.LBFGS(heads, max_iter=60, line_search_fn="strong_wolfe")

    def objective() -> float:
        network.zero_grad()
        losses = [loss(item, *scores)[0] for item, scores in zip(sample, network.scores(pooled), strict=True)]
        total = torch.stack([*losses, *(_HEAD_DECAY * head.square().sum() for head in heads)]).sum() / len(sample)
        torch.autograd.backward(total)
        return float(total.detach())

    optimiser.step(objective)  # type: ignore[no-untyped-call]


def train(network: Network, items: Sequence[Item], doubts: dict[Example, float], plan: Round, seed: int) -> None:
    chance = random.Random(seed)
    torch.manual_seed(seed)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01)
    total, done, started = sum(plan.passes) * len(items), 0, time.monotonic()
    network.train()
    for share in plan.passes:
        drawn = choose(items, doubts, share, chance)
        for start in range(0, len(drawn), _BATCH):
            batch = drawn[start : start + _BATCH]
            progress = (done + len(batch) / 2) / total
            optimiser.param_groups[0]["lr"] = plan.rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            losses = []
            for item, scores in zip(batch, network(batch), strict=True):
                item_loss, doubts[item.example] = loss(item, *scores)
                losses.append(item_loss)
            optimiser.zero_grad()
            torch.autograd.backward(torch.stack(losses).sum() / _BATCH)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            done += len(batch)
            if start // _BATCH % 10 == 9:
                recent = [doubts[item.example] for item in drawn[start - 9 * _BATCH : start + _BATCH]]
                wrong = sum(doubt > 0.5 for doubt in recent) / len(recent)
                click.echo(f"{progress:4.0%} in {time.monotonic() - started:.0f} s, lately {wrong:.1%} wrong")


@torch.no_grad()
def read(network: Network, items: Sequence[Item]) -> list[Reading]:
    network.eval()
    batches = (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
    return [
        decide(item.example.question, item.note, effects.numpy(), dates.numpy())
        for batch in batches
        for item, (effects, dates) in zip(batch, network(batch), strict=True)
    ]


@click.command()
@click.option("--work", type=Path, default=ROOT / ".training", help="Folder for the cache and checkpoints.")
@click.option("--out", type=Path, default=WEIGHTS, help="Where to write the weights.")
@click.option("--resume", is_flag=True, help="Take finished rounds from their checkpoints.")
def main(work: Path, out: Path, resume: bool) -> None:
    """Train the local reader from the committed wordings."""
    warnings.filterwarnings("ignore", message="torch.quantize_per_tensor")
    work.mkdir(parents=True, exist_ok=True)
    cache = work / f"frozen-{FROZEN}.pt"
    base = Base()
    torch.manual_seed(0)
    network = Network(base)
    items: list[Item] = []
    doubts: dict[Example, float] = {}
    for number, plan in enumerate(ROUNDS, 1):
        wordings = read_wordings(NOTES / f"{name}.jsonl" for name in plan.files)
        items += prepare(base, examples(wordings, varied=True), cache)
        checkpoint = work / f"round-{number}.pt"
        if resume and checkpoint.exists():
            state, saved_doubts = torch.load(checkpoint)
            network.load_state_dict(state)
            doubts = {item.example: doubt for item, doubt in zip(items, saved_doubts, strict=True)}
            continue
        click.echo(f"Round {number}: {len(items)} examples")
        if number == 1:
            start_heads(network, items)
        train(network, items, doubts, plan, seed=number)
        torch.save((network.state_dict(), [doubts.get(item.example, 5.0) for item in items]), checkpoint)

    validation = examples(read_wordings(VALIDATION))
    readings = read(network, prepare(base, validation, cache))
    least = threshold(readings)
    tensors = {name: tensor.detach().half() for name, tensor in network.tensors().items()}
    save_file({**tensors, "threshold": torch.tensor([least])}, out)
    judged = [replace(reading, sure=(reading.confidence or 0.0) >= least) for reading in readings]
    (work / "mistakes.txt").write_text(mistakes(validation, judged), encoding="utf-8")
    click.echo(f"Validation: {score(validation, judged)}. Threshold {least:.3f}. Wrote {out}")


if __name__ == "__main__":
    main()
