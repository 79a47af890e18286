"""The last check before the servos: each command is within the limits of the one before."""

import math

import numpy as np

from arm_driver.safety.limiter import Limits
from ff_model.arrays import Floats

_ROUNDING = 1e-9


class Gate:
    """Remembers the last command. It trusts neither the joint states nor the limiter."""

    def __init__(self, limits: Limits, position: Floats) -> None:
        self._limits = limits
        self.reset(position)
        self._paused = math.inf

    def reset(self, position: Floats) -> None:
        """Take a pose as the last command, unchecked. For a limp arm, which no command moves."""
        self.position, self._paused = position, 0.0
        self.velocity: Floats = np.zeros(len(position))

    def pause(self, dt: float) -> None:
        """Note a cycle in which nothing is sent."""
        self._paused += dt

    def restart(self, position: Floats) -> bool:
        """Go on from another pose, if the pause was long enough to get there within the limits."""
        limits = self._limits
        needed = (
            np.abs(position - self.position) / limits.speed + limits.speed / limits.acceleration
        )
        if allowed := bool((needed <= self._paused).all()):
            self.reset(position)
        return allowed

    def admit(self, position: Floats, velocity: Floats, dt: float) -> bool:
        """Whether this command may follow the last after `dt`. If so, it becomes the last."""
        limits = self._limits
        excess = [
            np.abs(position - (self.position + velocity * dt)),
            np.abs(velocity) - limits.speed,
            np.abs(velocity - self.velocity) - limits.acceleration * dt,
        ]
        if allowed := bool(np.max(excess) <= _ROUNDING):
            self.position, self.velocity, self._paused = position, velocity, 0.0
        return allowed
