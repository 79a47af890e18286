"""Passing the arm from one sender to the next with no jump in position or velocity."""

from contextlib import suppress

import numpy as np

from arm_driver.safety.limiter import Limiter
from arm_driver.safety.settings import HAND_OVER
from ff_description.motion import JerkLimitedMotion
from ff_model.arrays import Floats


class HandOver:
    """Shifts the new sender's targets to where the arm is, and then fades that offset out."""

    def __init__(self, limiter: Limiter) -> None:
        self._limiter, self._elapsed = limiter, 0.0
        self._offset: JerkLimitedMotion | None = None

    def blend(self, target: Floats, upcoming: Floats, dt: float) -> tuple[Floats, Floats]:
        """The (joints,) targets to follow in place of those for now and for `dt` seconds later."""
        if self._elapsed == 0:
            # An absurd target has no plan. The limiter then follows it as it does any other.
            with suppress(ValueError):
                self._offset = self._plan(target, (upcoming - target) / dt)
        before, self._elapsed = self._elapsed, self._elapsed + dt
        if self._offset is None:
            return target, upcoming
        return target + self._offset.at(before), upcoming + self._offset.at(self._elapsed)

    def _plan(self, target: Floats, target_velocity: Floats) -> JerkLimitedMotion:
        limiter, limits = self._limiter, self._limiter.limits
        velocity = limiter.velocity - target_velocity.clip(-limits.speed, limits.speed)
        acceleration = (np.abs(velocity) / HAND_OVER.matching_seconds).clip(
            HAND_OVER.acceleration_share * limits.acceleration, limits.acceleration
        )
        return JerkLimitedMotion(
            limiter.position - target,
            np.zeros_like(target),
            velocity=velocity,
            speed=HAND_OVER.speed_share * limits.speed,
            acceleration=acceleration,
            jerk=acceleration / HAND_OVER.ramp_seconds,
            least_seconds=HAND_OVER.least_seconds,
        )
