"""Making up for joints that rest short of their commands, as cheap servos do under a load."""

from collections import deque

import numpy as np

from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Floats
from ff_model.data.bounds import beyond
from ff_model.following.settings import FOLLOWING


class Trim:
    """Integrates how far the joints in `columns` are from all of their recent commands.

    A servo that is only late lies among those, and so adds nothing. `radian` is (columns,).
    """

    def __init__(self, columns: list[int], radian: Floats, rate: float) -> None:
        self._columns, self._most = columns, ACTUATION.trim_radians * radian
        self._recent: deque[Floats] = deque(maxlen=2 + round(FOLLOWING.lag_seconds * rate))
        self._gain = min(1.0, 1 / (ACTUATION.trim_seconds * rate))
        self._offset: Floats = np.zeros(len(columns))

    def added_to(self, targets: Floats, measured: Floats, free: bool) -> Floats:
        """(3, channels) targets with the trim, which adapts only while the arm is `free`."""
        if free and self._recent:
            recent = np.array(self._recent)
            miss = beyond(measured[self._columns], recent.min(axis=0), recent.max(axis=0))
            self._offset = (self._offset - self._gain * miss).clip(-self._most, self._most)
        self._recent.append(targets[1, self._columns])
        targets = targets.copy()
        targets[:, self._columns] += self._offset
        return targets
