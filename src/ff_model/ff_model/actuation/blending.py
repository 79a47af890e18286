"""Keeps the joints' command continuous, and close to where the arm really is."""

from collections import deque

import numpy as np

from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Flags, Floats
from ff_model.data.bounds import beyond
from ff_model.following.settings import FOLLOWING


class CommandBlender:
    """The command is the generated joints plus an `offset`, which fades gently.

    The offset absorbs a switch of plans, and whatever drags the arm.

    Args:
        rate: Periods a second.
        radian: (joints,), one radian in each joint's units.
        watched: (joints,), which of them give way when they are dragged.
        bounds: (2, joints), the least and the greatest commands.
    """

    def __init__(self, rate: float, radian: Floats, watched: Flags, bounds: Floats) -> None:
        self._bounds = bounds
        self.offset: Floats = np.zeros(len(watched))
        self._period, self._radian, self._watched = 1 / rate, radian, watched
        self._commands: deque[Floats] = deque(maxlen=2 + round(FOLLOWING.lag_seconds * rate))
        self._due: Floats | None = None
        self._caught = np.zeros(len(watched), bool)

    @property
    def distance(self) -> float:
        """The largest offset, in radians."""
        return float(np.abs(self.offset / self._radian).max(initial=0))

    def dragged(self, measured: Floats) -> bool:
        """Whether the arm is far from all of its recent commands. If so, the command gives way."""
        if not self._commands:
            return False
        recent, slack = np.array(self._commands), ACTUATION.slack_radians * self._radian
        excess = beyond(measured, recent.min(axis=0) - slack, recent.max(axis=0) + slack)
        # A joint that is caught is not merely late, and must not spring far when it is let go.
        strain = beyond(measured, recent[-1] - slack, recent[-1] + slack)
        excess = strain * (self._watched & (self._caught | (excess != 0)))
        self._caught = excess != 0
        if excess.any():
            self.offset = self.offset + excess
            self._commands = deque(recent + excess, self._commands.maxlen)
        return bool(excess.any())

    def lead(self, joints: Floats, top_speed: float) -> Floats:
        """The (3, joints) targets, from the generated joints now and in the next two steps.

        The offset fades no faster than `top_speed`, in radians a second. A step's value is a mean
        over the period before it, so it is half a period old.
        """
        share = min(1, self._period / ACTUATION.return_seconds)
        share = min(
            share, min(ACTUATION.return_speed, top_speed) * self._period / max(self.distance, 1e-9)
        )
        fading = np.maximum(0, 1 - share * np.arange(len(joints)))
        targets = (joints + fading[:, None] * self.offset).clip(*self._bounds)
        self.offset = self.offset * (1 - share)
        self._commands.append(targets[1].copy())
        # It begins where the last command has led by now.
        targets[0] = (targets[0] + targets[1]) / 2 if self._due is None else self._due
        self._due = (targets[1] + targets[2]) / 2
        return targets
