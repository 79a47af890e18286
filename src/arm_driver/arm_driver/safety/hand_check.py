"""Catching a bumped camera: the hand's mark must be seen where the joints say the hand is."""

import math
from collections import deque

from arm_driver.safety.settings import HAND_CHECK as SETTINGS
from ff_description.chain import Chain
from ff_model.arrays import Floats


class HandCheck:
    """Compares the two, to within `tolerance` metres. Times are stamps, in seconds.

    A mark that is hidden, or stamped on another clock, proves nothing.
    """

    def __init__(self, chain: Chain, tolerance: float) -> None:
        self._chain, self._tolerance = chain, tolerance
        self._poses: deque[tuple[float, Floats]] = deque()
        self._misses: list[tuple[float, float]] = []

    @property
    def offset(self) -> float:
        """How many metres off the mark has been for a while, or 0 if nothing is wrong."""
        if len(self._misses) < SETTINGS.misses:
            return 0.0
        (first, _), (last, distance) = self._misses[0], self._misses[-1]
        recent = abs(self._poses[-1][0] - last) < SETTINGS.memory_seconds
        return distance if recent and last - first >= SETTINGS.missing_seconds else 0.0

    def add_joints(self, time: float, positions: Floats) -> None:
        """Take the measured (joints,) positions of the chain."""
        if not self._poses or time != self._poses[-1][0]:
            self._poses.append((time, positions))
        while abs(time - self._poses[0][0]) > SETTINGS.memory_seconds:
            self._poses.popleft()

    def add_sighting(self, time: float, x: float, y: float) -> None:
        """Take the mark's place in one frame, in metres, or NaN if it is hidden."""
        first, last = time - SETTINGS.latest_seconds, time + SETTINGS.earliest_seconds
        near = [pose for pose in self._poses if first <= pose[0] <= last]
        if math.isnan(x + y) or not near:
            return
        least = math.inf
        for _, positions in sorted(near, key=lambda pose: abs(time - pose[0])):
            *place, height = self._chain.hand(positions)
            least = min(least, distance := math.dist(place, (x, y)))
            if distance <= self._tolerance + abs(height - SETTINGS.mapped_height):
                self._misses = []
                return
        earlier = [miss for miss in self._misses if 0 < time - miss[0] < SETTINGS.memory_seconds]
        self._misses = [*earlier, (time, least)]
