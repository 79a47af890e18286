"""What the two levels tell each other at every step. On the graph these travel as messages."""

from dataclasses import dataclass, field

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.recognition import Recalled
from ff_model.levels.schedule import Schedule
from ff_model.rnn.regression import Rule

WINDOW = 15
"""For how many past steps the paper's rule finds the bias anew."""


@dataclass(frozen=True)
class TopDown:
    """The plan. A new `run` makes the lower level take up step `join` in the scaled state `start`.

    `schedule` and `places` have the run's steps from `first` on, which reaches into the past.
    A place is in the repertoire, or -1 if nothing is expected. The run ends with the schedule,
    and takes `speed` of its steps in each period.
    With a `rule`, the bias in force comes from the paper's Eq. 4 and 5.
    """

    run: int
    join: int
    start: Floats
    first: int
    schedule: Schedule
    places: Integers
    speed: float
    paused: bool = False
    rule: Rule | None = None


@dataclass(frozen=True)
class BottomUp:
    """The evidence. `cursor` is the step of the `run` that the lower level takes next.

    `moving` is false while it waits, and `held` true while the arm does not follow. `strange`
    lists the channels that the plan has not explained for some time. For each behaviour,
    `entries` then has the place that explains them best, or -1, and `misses` how well.
    `biases` has the bias of the past steps, if the paper's rule runs, and then the one in force.
    """

    recalled: Recalled
    surprise: float
    run: int = 0
    cursor: int = 0
    moving: bool = False
    held: bool = False
    settled: bool = False
    strange: Integers = field(default_factory=lambda: np.empty(0, int))
    entries: Integers = field(default_factory=lambda: np.empty(0, int))
    misses: Floats = field(default_factory=lambda: np.empty(0))
    biases: Floats = field(default_factory=lambda: np.empty((0, 0)))
