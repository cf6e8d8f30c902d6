"""The trained file: low-rank changes to the base model's upper layers, and two heads."""

import hashlib
from pathlib import Path

import numpy as np
from msgspec import Struct
from safetensors.numpy import load

from kit.payapp.local.base import Array

WEIGHTS = Path(__file__).with_name("tuning.safetensors")


class Tuning(Struct, frozen=True):
    tensors: dict[str, Array]
    digest: str

    @property
    def depth(self) -> int:
        """How many of the base model's layers are run. The heads read the last of them."""
        return 1 + max(int(name.split(".")[1]) for name in self.tensors if name.startswith("layers."))

    def applied(self, weight: Array, layer: int, projection: str) -> Array:
        """`weight` with its trained change, if it has one."""
        name = f"layers.{layer}.projections.{projection}"
        if f"{name}.up" not in self.tensors:
            return weight
        return weight + self.tensors[f"{name}.up"] @ self.tensors[f"{name}.down"]


def read_tuning(path: Path = WEIGHTS) -> Tuning:
    content = path.read_bytes()
    tensors = {name: tensor.astype(np.float32) for name, tensor in load(content).items()}
    return Tuning(tensors, hashlib.sha256(content).hexdigest())
