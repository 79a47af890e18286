"""How each try differs from the last, since the same try would mostly fail in the same way."""

import math
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.following.settings import FOLLOWING
from ff_model.task.settings import TASK

# Successive directions at this angle never repeat, and soon cover the circle.
_GOLDEN_RADIANS = 2.4


class Tactics(NamedTuple):
    """The choices of one try.

    Attributes:
        failures: How many tries have failed before it.
        literal: Keep the lesson's own commands and timing, without correcting them.
        aligns_early: Move sideways to each thing at once, so as to approach it in a straight line.
        sidestep: (3,), the direction in which to grasp off centre, after the hand was kept short.
    """

    failures: int = 0
    literal: bool = False
    aligns_early: bool = False
    sidestep: Floats | None = None

    def after(self, moved: bool) -> "Tactics":
        """The next try's tactics. `moved` says whether the thing had set off with the hand.

        If it had not, the grasp failed, so `literal` is switched. If it had, the way failed, so
        `aligns_early` is. A choice that is on and has not helped switches the other one as well.
        """
        regrasp = not moved or self.aligns_early
        return Tactics(
            self.failures + 1, self.literal != regrasp, self.aligns_early != (moved or self.literal)
        )

    @property
    def carrying_speed_share(self) -> float:
        """The share of its speed at which a thing is carried, which is less after a failure."""
        return FOLLOWING.gentle_speed_share if self.failures and not self.literal else 1.0

    def dither(self, size: float) -> Floats:
        """A small (3,) shift of the whole motion, different in each try, for a task's size."""
        if self.sidestep is not None:
            return TASK.touch / 2 * size * self.sidestep
        bearing = _GOLDEN_RADIANS * self.failures
        direction = np.array([math.cos(bearing), math.sin(bearing), (-1) ** self.failures / 2])
        return TASK.still * size * direction * (self.failures > 1)
