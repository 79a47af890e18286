"""Primitives, and how a list of chunks becomes a bias for every step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.errors import InputError, listing
from ff_model.reprs import brief_fields


class Chunk(NamedTuple):
    """What the higher level predicts: a primitive, and for how many steps."""

    primitive: int
    duration: int


@dataclass(frozen=True)
class Schedule:
    """What the lower level does at each of some steps.

    Attributes:
        primitive: (steps,).
        bias: (steps, PB units).
        phase: (steps,), the share of the chunk that is done. A 0 starts a new chunk.
        time_scale_factor: (steps,), the primitive's typical duration over this chunk's. It is 0
            during a motor program.
        initial_context: (steps, context units), the context with which the chunk starts. With no
            columns, that is zero.
    """

    primitive: Integers
    bias: Floats
    phase: Floats
    time_scale_factor: Floats
    initial_context: Floats

    __repr__ = brief_fields

    def __len__(self) -> int:
        return len(self.phase)

    def __getitem__(self, steps: slice | Integers) -> "Schedule":
        return Schedule(*(values[steps] for values in vars(self).values()))


class ProgramRef(NamedTuple):
    """A primitive that another node performs, beginning and ending in a pose.

    `content` is the program's file, and `path` that file's name. Format 1 held only the whole path,
    so `content` is empty for as long as such a model's file is not found.
    """

    path: str
    pose: dict[str, float]
    content: bytes = b""

    def __repr__(self) -> str:
        return brief_fields(self)


@dataclass(frozen=True)
class Primitives:
    """A model's primitives.

    Attributes:
        names: One for each.
        codes: (primitives, PB units), the bias of each, of ±1.
        durations: (primitives,), the typical number of steps.
        starts: (primitives, channels), the typical scaled start.
        programs: Those that are motor programs, by index. The lower level stands still for them.
    """

    names: tuple[str, ...]
    codes: Floats
    durations: Floats
    starts: Floats
    programs: dict[int, ProgramRef] = field(default_factory=dict)

    __repr__ = brief_fields

    def schedule(self, chunks: Sequence[Chunk], initial_contexts: Floats | None = None) -> Schedule:
        """The chunks, step by step. `initial_contexts` has a row for each."""
        primitives, durations = np.array(chunks, dtype=int).reshape(-1, 2).T
        primitive, duration = np.repeat(primitives, durations), np.repeat(durations, durations)
        elapsed = np.arange(len(primitive)) - np.repeat(np.cumsum(durations) - durations, durations)
        time_scale_factor = self.durations[primitive] / duration
        for program in self.programs:
            time_scale_factor[primitive == program] = 0
        initial_context = np.repeat(
            np.empty((len(chunks), 0)) if initial_contexts is None else initial_contexts,
            durations,
            0,
        )
        return Schedule(
            primitive, self.codes[primitive], elapsed / duration, time_scale_factor, initial_context
        )

    def index(self, name: str) -> int:
        """Raises InputError, with the names that there are, if there is no such primitive."""
        if name not in self.names:
            raise InputError(f"The model has no primitive {name!r}. It has: {listing(self.names)}.")
        return self.names.index(name)

    def nearest(self, bias: Floats) -> int:
        """The primitive whose code is closest to a bias, which may lack PB units added since."""
        return int(np.argmax(self.codes[:, : len(bias)] @ bias))


def spread_codes(count: int, width: int, known: Floats, rng: np.random.Generator) -> Floats:
    """`count` codes of `width` units: the `known` ones, widened, and new ones far from the rest."""
    if width <= 12:
        bits = rng.permutation(2**width)[:, None] >> np.arange(width) & 1
    else:
        bits = rng.integers(2, size=(2**12, width))
    candidates = 2.0 * bits - 1
    codes = np.pad(known, [(0, 0), (0, width - known.shape[1])], constant_values=1)
    while len(codes) < count:
        likeness = (candidates @ codes.T).max(axis=1, initial=-width)
        codes = np.vstack([codes, candidates[np.argmin(likeness)]])
    return codes
