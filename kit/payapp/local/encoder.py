"""DeBERTa's forward pass in NumPy, one note at a time.

PyTorch from PyPI would bring gigabytes of GPU libraries.
"""

from collections.abc import Callable

import numpy as np

from kit.payapp.local.base import HEADS, MAX_TOKENS, NORMS, PROJECTIONS, WIDTH, Array, Base, Tokens, normalise
from kit.payapp.local.tuning import Tuning

_SCALE = (3 * WIDTH / HEADS) ** -0.5  # Three kinds of score are summed, so DeBERTa scales for three.


class Encoder:
    def __init__(self, base: Base, tuning: Tuning, progress: Callable[[str], None] = lambda message: None) -> None:
        self._base = base
        self._layers = []
        for index in range(tuning.depth):
            progress(f"Loading the local reader: layer {index + 1} of {tuning.depth}")
            self._layers.append(_Layer(base, tuning, index))

    def encode(self, tokens: Tokens) -> list[Array]:
        """Each token's state, going in and after each layer."""
        states = [self._base.embed(tokens)]
        for layer in self._layers:
            states.append(layer.forward(states[-1]))
        return states


class _Layer:
    def __init__(self, base: Base, tuning: Tuning, index: int) -> None:
        pairs = base.layer(index, PROJECTIONS)
        # Training leaves the distance tables alone, so they come from the weights before the change.
        self._distance_keys = base.distance_table(*pairs["key"])
        self._distance_queries = base.distance_table(*pairs["query"])
        self._pairs = {name: (tuning.applied(weight, index, name), bias) for name, (weight, bias) in pairs.items()}
        self._norms = base.layer(index, NORMS)

    def forward(self, states: Array) -> Array:
        states = normalise(states + self._project("merge", self._attend(states)), *self._norms["after_attention"])
        fed = self._project("contract", _gelu(self._project("expand", states)))
        return normalise(states + fed, *self._norms["after_feed"])

    def _project(self, name: str, states: Array) -> Array:
        weight, bias = self._pairs[name]
        # With few tokens, BLAS is quicker when the large matrix is on the left.
        return (weight @ states.T).T + bias

    def _attend(self, states: Array) -> Array:
        length = len(states)
        query, key, value = (
            self._project(name, states).reshape(length, HEADS, -1).transpose(1, 0, 2)
            for name in ("query", "key", "value")
        )
        near = slice(MAX_TOKENS - length, MAX_TOKENS + length - 1)
        asker, asked = np.indices((length, length))
        distance = asker - asked + length - 1
        scores = (
            query @ key.transpose(0, 2, 1)
            + (query @ self._distance_keys[..., near])[:, asker, distance]
            + (key @ self._distance_queries[..., near])[:, asked, distance]
        )
        return (softmax(scores * _SCALE) @ value).transpose(1, 0, 2).reshape(length, WIDTH)


def softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


def _gelu(values: Array) -> Array:
    # NumPy has no erf. This is formula 7.1.26 of Abramowitz and Stegun, which is as exact as 32 bits are.
    size = np.abs(values)
    step = 1 / (1 + 0.23164189 * size)
    series = step * (0.12741480 + step * (-0.14224837 + step * (0.71070687 + step * (-0.72657601 + step * 0.53070271))))
    return np.asarray(np.maximum(values, 0) - size * series * np.exp(-0.5 * size * size))
