"""What the two levels tell each other at every step. On the graph these travel as messages."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.recognition import Recalled
from ff_model.following.setback import Setback
from ff_model.levels.schedule import Schedule
from ff_model.rnn.regression import Rule
from ff_model.task.frames import Frame

SLOWEST, FASTEST = 0.05, 4.0
"""The speeds at which a behaviour can run, relative to its lessons."""


@dataclass(frozen=True)
class TopDown:
    """The plan. A new `run` makes the lower level take up step `join` in the scaled state `start`.

    `schedule` and `indices` have the run's steps from `first` on, which reaches into the past.
    A place is in the repertoire, or -1 if nothing is expected. The run ends with the schedule,
    and takes `speed` of its steps in each period.
    `behaviour` is the index of the one in force, and `rivals` has those that it may switch to.
    Runs of one `lap` are tries at the same things.
    With a `rule`, the bias in force comes from the paper's Eq. 4 and 5.
    """

    run: int
    join: int
    start: Floats
    first: int
    schedule: Schedule
    indices: Integers
    speed: float
    paused: bool = False
    rule: Rule | None = None
    behaviour: int = 0
    lap: int = 0
    rivals: Integers = field(default_factory=lambda: np.empty(0, int))

    @property
    def is_taught(self) -> bool:
        """Whether it follows a behaviour, and not a bias held by hand or a motor program."""
        return bool(self.indices[-1] >= 0)


@dataclass(frozen=True)
class BottomUp:
    """The evidence. `cursor` is the step of the `run` that the lower level takes next.

    `moving` is false while it waits, and `held` true while the arm does not follow. It is
    `settled` once the arm is on its path and no outcome is in doubt. `entry` is the place of a
    rival that has explained the world better for some time, or -1. `frames` has one for each key.
    `biases` has the bias of the past steps, if the paper's rule runs, and then the one in force.
    """

    recalled: Recalled
    surprise: float
    run: int = 0
    cursor: int = 0
    moving: bool = False
    held: bool = False
    settled: bool = False
    setback: Setback | None = None
    entry: int = -1
    biases: Floats = field(default_factory=lambda: np.empty((0, 0)))
    frames: Sequence[Frame] = ()
