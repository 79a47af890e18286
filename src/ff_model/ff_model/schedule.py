"""The time map between the levels: from a list of chunks to a bias for every step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers


class Chunk(NamedTuple):
    """What the higher level predicts: a primitive, and for how many steps."""

    primitive: int
    duration: int


@dataclass(frozen=True)
class Schedule:
    """What the lower level does at each of some steps.

    `bias` is (steps, PB units). `phase` is the share of the chunk that is done, so 0 starts a
    new one. `pace` is the primitive's typical duration over this chunk's.
    """

    primitive: Integers
    bias: Floats
    phase: Floats
    pace: Floats

    def __len__(self) -> int:
        return len(self.phase)

    def __getitem__(self, steps: slice) -> "Schedule":
        return Schedule(
            self.primitive[steps], self.bias[steps], self.phase[steps], self.pace[steps]
        )


@dataclass(frozen=True)
class Primitives:
    """Each primitive's name and code (a row of ±1), and its typical duration and scaled start."""

    names: tuple[str, ...]
    codes: Floats
    durations: Floats
    starts: Floats

    def schedule(self, chunks: Sequence[Chunk]) -> Schedule:
        """The chunks, step by step."""
        primitives, durations = np.array(chunks, dtype=int).reshape(-1, 2).T
        primitive, duration = np.repeat(primitives, durations), np.repeat(durations, durations)
        elapsed = np.arange(len(primitive)) - np.repeat(np.cumsum(durations) - durations, durations)
        pace = self.durations[primitive] / duration
        return Schedule(primitive, self.codes[primitive], elapsed / duration, pace)

    def nearest(self, bias: Floats) -> int:
        """The primitive whose code is closest to a bias."""
        return int(np.argmax(self.codes @ bias))


def spread_codes(count: int, width: int, rng: np.random.Generator) -> Floats:
    """Distinct rows of ±1, each as far from the earlier ones as a greedy choice allows."""
    if width <= 12:
        bits = rng.permutation(2**width)[:, None] >> np.arange(width) & 1
    else:
        bits = rng.integers(2, size=(2**12, width))
    candidates = 2.0 * bits - 1
    chosen = [0]
    while len(chosen) < count:
        chosen.append(int(np.argmin((candidates @ candidates[chosen].T).max(axis=1))))
    return candidates[chosen]
