"""Catching a bumped camera: the hand's mark must be seen where the joints say the hand is."""

import math
from collections import deque

from ff_description.chain import Chain
from ff_model.arrays import Floats

# How much older, or newer, than its stamp a frame may be.
_LATEST_SECONDS, _EARLIEST_SECONDS = 0.3, 0.1
_MEMORY_SECONDS = 2.0
_MISSES, _MISSING_SECONDS = 3, 0.15
# A table is mapped with the hand near this height. At another, the mark seems to be elsewhere,
# by as much as the difference for a camera that looks down at 45 degrees.
_MAPPED_HEIGHT = 0.02


class HandCheck:
    """Times are stamps. A mark that is hidden, or stamped on another clock, proves nothing."""

    def __init__(self, chain: Chain, tolerance: float) -> None:
        self._chain, self._tolerance = chain, tolerance
        self._poses: deque[tuple[float, Floats]] = deque()
        self._misses: list[tuple[float, float]] = []

    @property
    def offset(self) -> float:
        """How many metres off the mark has been for a while, or 0 if nothing is wrong."""
        if len(self._misses) < _MISSES:
            return 0.0
        (first, _), (last, distance) = self._misses[0], self._misses[-1]
        recent = abs(self._poses[-1][0] - last) < _MEMORY_SECONDS
        return distance if recent and last - first >= _MISSING_SECONDS else 0.0

    def feel(self, time: float, positions: Floats) -> None:
        """Take the measured joints of the chain."""
        if not self._poses or time != self._poses[-1][0]:
            self._poses.append((time, positions))
        while abs(time - self._poses[0][0]) > _MEMORY_SECONDS:
            self._poses.popleft()

    def see(self, time: float, x: float, y: float) -> None:
        """Take the mark's place in one frame, which is NaN if it is hidden."""
        near = [p for p in self._poses if -_EARLIEST_SECONDS <= time - p[0] <= _LATEST_SECONDS]
        if math.isnan(x + y) or not near:
            return
        least = math.inf
        for _, positions in sorted(near, key=lambda pose: abs(time - pose[0])):
            *place, height = self._chain.hand(positions)
            least = min(least, distance := math.dist(place, (x, y)))
            if distance <= self._tolerance + abs(height - _MAPPED_HEIGHT):
                self._misses = []
                return
        earlier = [miss for miss in self._misses if 0 < time - miss[0] < _MEMORY_SECONDS]
        self._misses = [*earlier, (time, least)]
