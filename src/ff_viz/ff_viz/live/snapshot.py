"""Both levels' past and plan at one step, as arrays. Every live view draws this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats, Integers
from ff_model.model import Model
from ff_model.relations.repertoire import Move
from ff_model.segmentation.segmenter import Segment
from ff_model.tani.training_rule import runs
from ff_ros.topics.channels import mark_channels
from ff_viz.names import shortened
from ff_viz.table.frames import PrimitiveFrame

HAND = mark_channels(["hand"])

_LONGEST_NAME = 24
_MOST_ARCS, _ARC_POINTS, _ARC_RISE = 12, 21, 0.025
# Some behaviour is always the nearest, but above this surprise it would mislead to name it.
_UNRECOGNISED_SURPRISE = 0.25


class Trajectory(NamedTuple):
    """(steps, channels) `values`, (steps,) `primitive` and (steps, PB units) `bias`.

    NaN and -1 are unknown. A plan's values are as taught, and its `hand` is the (steps, 3) path,
    in metres, among the things as they now lie.
    """

    name: str
    values: Floats
    primitive: Integers
    bias: Floats
    hand: Floats | None = None

    @classmethod
    def unknown(cls, steps: int, channels: int, units: int) -> "Trajectory":
        """One whose steps are all unknown."""
        values, bias = (np.full((steps, width), np.nan) for width in (channels, units))
        return cls("", values, np.full(steps, -1), bias)

    def then(self, later: "Trajectory") -> "Trajectory":
        """Its steps, and then another's."""
        values, bias = np.vstack([self.values, later.values]), np.vstack([self.bias, later.bias])
        return Trajectory(self.name, values, np.append(self.primitive, later.primitive), bias)

    def take(self, steps: slice | Integers) -> "Trajectory":
        """Some of its steps."""
        hand = None if self.hand is None else self.hand[steps]
        return Trajectory(
            self.name, self.values[steps], self.primitive[steps], self.bias[steps], hand
        )


class CpgStates(NamedTuple):
    """A motor program's (samples, units) states, from 0 to 1, at rising `seconds` from now."""

    seconds: Floats
    units: Floats


@dataclass(frozen=True)
class Snapshot:
    """The past ends with the present `step`, and the future begins with the next.

    `recalled` has what was measured, and the primitive and bias that it was recognised as.
    `intended` has what was predicted and planned for those steps. `preview` is a dry run's path.
    `bias`, `primitive` and `behaviour` are those in force or, unless `performing`, recognised.
    `frames` are those of the running behaviour's primitives, each with its label.
    `moves` are those that a running goal, or a dry run, has imagined.
    """

    model: Model | None
    channels: tuple[str, ...]
    rate: float
    step: int
    recalled: Trajectory
    intended: Trajectory
    surprise: Floats
    future: Trajectory
    performing: bool = False
    bias: Sequence[float] = ()
    primitive: str = ""
    behaviour: str = ""
    rivals: list[Trajectory] = field(default_factory=list)
    preview: Trajectory | None = None
    chain: Chain | None = None
    cpg: CpgStates | None = None
    frames: Sequence[tuple[str, PrimitiveFrame]] = ()
    moves: Sequence[Move] = ()

    @property
    def ahead(self) -> Trajectory:
        """The future to draw: a dry run's if there is one, and else the plan's."""
        return self.preview or self.future

    @property
    def planned(self) -> Trajectory:
        """What was intended, and then what lies ahead."""
        return self.intended.then(self.ahead)

    @property
    def arcs(self) -> list[tuple[str, Floats]]:
        """For each move its number and thing, and a (points, 3) arc from its start to its end."""
        along = np.linspace(0, 1, _ARC_POINTS)[:, None]
        arcs = []
        for number, move in enumerate(self.moves[:_MOST_ARCS], 1):
            start, end = move.way
            # Each is higher than the last, so that moves between the same places stay apart.
            rise = 4 * along * (1 - along) * [0, 0, _ARC_RISE * (1 + number)]
            arcs.append(
                (
                    f"{number}. {shortened(move.thing, _LONGEST_NAME)}",
                    start + along * (end - start) + rise,
                )
            )
        return arcs

    def seconds(self, steps: int) -> Floats:
        """The times of this many steps, from the oldest of the past on. The present is 0."""
        return (np.arange(steps) + 1 - len(self.surprise)) / self.rate

    @property
    def headline(self) -> str:
        """What is going on, in a few words."""
        if self.model is None:
            return "No model is loaded"
        behaviour, primitive = (
            shortened(n, _LONGEST_NAME) for n in (self.behaviour, self.primitive)
        )
        if self.performing and not primitive:
            return "Approaching the start"
        if self.performing:
            return f"Performing {behaviour or 'a held bias'}: {primitive}"
        if self.preview is not None:
            return f"Dry run of {shortened(self.preview.name, _LONGEST_NAME)}"
        if self.surprise[-1] > _UNRECOGNISED_SURPRISE:
            return "Looks like nothing that was taught"
        return f"Looks like {behaviour}: {primitive}" if behaviour else "Watching"

    def hand_path(self, trajectory: Trajectory) -> Floats:
        """The hand's (steps, 3) places, from the joints or else from its mark. NaN if neither."""
        if trajectory.hand is not None:
            return trajectory.hand
        path = np.full((len(trajectory.values), 3), np.nan)
        if self.chain is not None and set(self.chain.names) <= set(self.channels):
            path[:] = self.chain.hand(self._columns(trajectory, self.chain.names))
        elif set(HAND) <= set(self.channels):
            path[:, :2], path[:, 2] = self._columns(trajectory, HAND), 0.0
        return path

    def _columns(self, trajectory: Trajectory, names: Sequence[str]) -> Floats:
        return trajectory.values[:, [self.channels.index(name) for name in names]]


def segments_of(primitives: Integers) -> list[Segment]:
    """Each run of one primitive. Unknown steps are in none."""
    return [run for run in runs(primitives) if run.primitive >= 0] if len(primitives) else []
