"""What a task supplies so that its measurement can itself be tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kit.records.corpus import Item


@dataclass(frozen=True)
class Layer:
    """A change to an input that must not change the right answer."""

    name: str
    about: str
    apply: Callable[[Item], Item]


@dataclass(frozen=True)
class Probes:
    layers: Sequence[Layer] = ()
