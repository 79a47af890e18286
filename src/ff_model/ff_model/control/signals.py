"""What the two levels tell each other at every step. On the graph these travel as messages."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.recognition import Recalled
from ff_model.following.setback import Setback
from ff_model.levels.schedule import Schedule
from ff_model.relations.repertoire import Move
from ff_model.rnn.regression import Rule
from ff_model.task.frames import Frame

SLOWEST, FASTEST = 0.05, 4.0
"""The speeds at which a behaviour can run, relative to its lessons."""


@dataclass(frozen=True)
class TopDown:
    """The plan. A *run* is one stretch of a behaviour. A switch or a new try starts another.

    Attributes:
        run: Its number. A new one makes the lower level take up `join` and `start`.
        join: The step at which the run begins.
        start: (state,), the lower level's scaled state there.
        first: The step of the schedule's first row, which lies in the past.
        schedule: The steps from `first` on. The run ends with it.
        indices: For each of those steps, its index in `Expectations`, or -1 if nothing is expected.
        speed: How many steps to take in a period.
        paused: Whether to wait: in the state `start` for a motor program, or in mid-move.
        rule: With these constants, the bias in force comes from the paper's Eq. 4 and 5.
        behaviour: The number of the behaviour in force.
        lap: Runs of one lap are tries at the same things.
        rivals: The numbers of the behaviours that it may switch to.
        move: If there is one, the behaviour is its operator's, and is done with its things.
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
    move: Move | None = None

    @property
    def is_taught(self) -> bool:
        """Whether it follows a behaviour, and not a bias held by hand or a motor program."""
        return bool(self.indices[-1] >= 0)


@dataclass(frozen=True)
class BottomUp:
    """The evidence.

    Attributes:
        recalled: What the motion looks like.
        surprise: The RMS miss of the last forecast, where a channel's range is 1.
        run: The run that it reports on.
        cursor: The step of that run that the lower level takes next.
        moving: False while the motion waits.
        held: Whether the arm does not follow its commands.
        settled: Whether the arm is on its path, and no outcome is in doubt.
        setback: What keeps the motion from going on, if anything.
        entry: The index in `Expectations` at which a confirmed rival is to be joined, or -1.
        biases: (steps, PB units), those of the past that were found anew, and the one in force.
        frames: One for each of the task's keys.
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
