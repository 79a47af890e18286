"""Passing the arm from one sender to the next with no jump in position or velocity."""

import numpy as np

from arm_driver.safety.limiter import Limiter
from ff_model.arrays import Floats

_SHORTEST_SECONDS = 0.4
_SPEED_SHARE = 0.3
_PEAK_OF_SMOOTH_STEP = 1.5


class HandOver:
    """Adds to the new sender's targets what the arm's motion differs from them, and fades it."""

    def __init__(self, limiter: Limiter) -> None:
        self._limiter = limiter
        self._difference: tuple[Floats, Floats] | None = None
        self._elapsed = 0.0

    def blend(self, target: Floats, upcoming: Floats, dt: float) -> tuple[Floats, Floats]:
        """The targets to follow in place of those for now and for `dt` later."""
        if self._difference is None:
            velocity = (upcoming - target) / dt
            self._difference = self._limiter.position - target, self._limiter.velocity - velocity
        before = self._offset(*self._difference)
        self._elapsed += dt
        return target + before, upcoming + self._offset(*self._difference)

    def _offset(self, position: Floats, velocity: Floats) -> Floats:
        """Hermite's cubics. A wide gap takes longer, so that it closes as slowly as an approach."""
        widest = np.abs(position / self._limiter.limits.speed).max()
        closing = max(_SHORTEST_SECONDS, _PEAK_OF_SMOOTH_STEP * widest / _SPEED_SHARE)
        closed, turned = min(1, self._elapsed / closing), min(1, self._elapsed / _SHORTEST_SECONDS)
        gap = position * (1 - closed) ** 2 * (1 + 2 * closed)
        return np.asarray(gap + velocity * self._elapsed * (1 - turned) ** 2, float)
