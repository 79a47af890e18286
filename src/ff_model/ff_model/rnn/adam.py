"""Adam with decoupled weight decay, on the gradient's direction alone.

A closed loop can blow one gradient up, which would freeze plain Adam for many updates.
"""

import math
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper, kernel

_BETA1, _BETA2 = 0.9, 0.99


class Adam(NamedTuple):
    """Flat views of the parameters and their gradient, and the optimiser's own state."""

    values: Floats
    gradient: Floats
    mean: Floats
    square: Floats
    updates: Floats
    decay: float


def new_adam(values: Floats, gradient: Floats, decay: float = 0.0, parts: int = 1) -> Adam:
    """An optimiser that moves `values` in place, or several for equal `parts` of them."""
    mean, square = np.zeros((2, values.size), np.float32)
    updates = np.zeros(parts)
    return Adam(values.reshape(-1), gradient.reshape(-1), mean, square, updates, float(decay))


@helper
def part_of(adam: Adam, part: int) -> Adam:
    """The optimiser of one part of the values."""
    size = len(adam.values) // len(adam.updates)
    own = slice(part * size, (part + 1) * size)
    counter = adam.updates[part : part + 1]
    return Adam(
        adam.values[own], adam.gradient[own], adam.mean[own], adam.square[own], counter, adam.decay
    )


@helper
def _length(vector: Floats) -> float:
    total = np.float32(0)
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return math.sqrt(total)


@kernel
def update(adam: Adam, rate: float) -> None:
    """Move the values against the gradient, unless that is zero or not finite."""
    length = _length(adam.gradient)
    if not 0 < length < math.inf:
        return
    adam.updates[0] += 1
    unbiased = math.sqrt(1 - _BETA2 ** adam.updates[0]) / (1 - _BETA1 ** adam.updates[0])
    single = np.float32
    scale, stride, shrink = (
        single(1 / length),
        single(rate * unbiased),
        single(1 - rate * adam.decay),
    )
    for i in range(len(adam.values)):
        slope = scale * adam.gradient[i]
        mean = adam.mean[i] + single(1 - _BETA1) * (slope - adam.mean[i])
        square = adam.square[i] + single(1 - _BETA2) * (slope * slope - adam.square[i])
        adam.mean[i], adam.square[i] = mean, square
        adam.values[i] = shrink * adam.values[i] - stride * mean / (np.sqrt(square) + single(1e-8))
