"""Keeps the joints' command continuous, and close to where the arm really is."""

from collections import deque

import numpy as np

from ff_model.arrays import Flags, Floats
from ff_model.data.bounds import beyond
from ff_model.following.settings import LAG_SECONDS

# Radians. Sag and backlash stay within the slack; beyond it something holds or pushes the arm.
_SLACK = 0.1
_RETURN_SPEED = 0.4
_RETURN_SECONDS = 0.25


class CommandBlender:
    """The command is the network's joints plus an `offset`, which dies away gently.

    The offset takes up a switch of plans, and whatever drags the joints that are `watched`.
    `radian` has what counts as one in each joint's units.
    """

    def __init__(self, rate: float, radian: Floats, watched: Flags) -> None:
        self.offset: Floats = np.zeros(len(watched))
        self._period, self._radian, self._watched = 1 / rate, radian, watched
        self._commands: deque[Floats] = deque(maxlen=2 + round(LAG_SECONDS * rate))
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
        recent, slack = np.array(self._commands), _SLACK * self._radian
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
        """The targets of a command, from the network's joints now and in the next two steps.

        The offset fades no faster than `top_speed`, in radians a second.
        A step's value is a mean over the period before it, so it is half a period old.
        """
        share = min(1, self._period / _RETURN_SECONDS)
        share = min(share, min(_RETURN_SPEED, top_speed) * self._period / max(self.distance, 1e-9))
        fading = np.maximum(0, 1 - share * np.arange(len(joints)))
        targets = joints + fading[:, None] * self.offset
        self.offset = self.offset * (1 - share)
        self._commands.append(targets[1].copy())
        # It begins where the last command has led by now.
        targets[0] = (targets[0] + targets[1]) / 2 if self._due is None else self._due
        self._due = (targets[1] + targets[2]) / 2
        return targets
