"""How a try goes about its task. The same try again would mostly fail in the same way."""

import math
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.task.settings import TASK

# Successive directions at this angle never repeat, and soon cover the circle.
_GOLDEN_RADIANS = 2.4
_GENTLE = 0.6


class Tactics(NamedTuple):
    """A `literal` try keeps the lesson's own commands and timing, where the others correct them.

    A `aligns_early` one lines up with each frame as soon as it sets out for it, and from further away.
    """

    failures: int = 0
    literal: bool = False
    aligns_early: bool = False

    def after(self, moved: bool) -> "Tactics":
        """What to try after a failure, in which the thing had `moved` off with the hand or not."""
        regrasp = not moved or self.aligns_early
        return Tactics(
            self.failures + 1, self.literal != regrasp, self.aligns_early != (moved or self.literal)
        )

    @property
    def carrying_speed_share(self) -> float:
        """The share of its speed at which a thing is carried. What fell once goes more gently."""
        return _GENTLE if self.failures and not self.literal else 1.0

    def dither(self, size: float) -> Floats:
        """A small shift of the whole motion, which differs from try to try."""
        bearing = _GOLDEN_RADIANS * self.failures
        direction = np.array([math.cos(bearing), math.sin(bearing), (-1) ** self.failures / 2])
        return TASK.still * size * direction * (self.failures > 1)
