"""Catching a bumped camera: the hand's mark must be seen where the joints say the hand is."""

import math
from collections import deque

import numpy as np

from arm_driver.safety.settings import HAND_CHECK as SETTINGS
from ff_description.chain import Chain
from ff_model.arrays import Floats


class HandCheck:
    """Compares the two, to within `tolerance` metres. Times are stamps, in seconds.

    A mark that is hidden, or stamped on another clock, proves nothing. A paddle's mark is above its
    tip. A gripper has no room there, so its mark may be anywhere on the hand.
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

    def add_sighting(self, time: float, x: float, y: float, z: float = math.nan) -> None:
        """Take the mark's place in one frame, in metres, with NaN for what is not known."""
        first, last = time - SETTINGS.latest_seconds, time + SETTINGS.earliest_seconds
        near = [pose for pose in self._poses if first <= pose[0] <= last]
        if math.isnan(x + y) or not near:
            return
        least = math.inf
        for _, positions in sorted(near, key=lambda pose: abs(time - pose[0])):
            points = self._hand_points(positions)
            nearest = np.clip([x, y], points[:, :2].min(axis=0), points[:, :2].max(axis=0))
            least = min(least, distance := math.dist(nearest, (x, y)))
            # A camera that knows the mark's height does not misplace it by that.
            parallax = np.abs(points[:, 2] - SETTINGS.mapped_height).max() * math.isnan(z)
            if distance <= self._tolerance + parallax:
                self._misses = []
                return
        earlier = [miss for miss in self._misses if 0 < time - miss[0] < SETTINGS.memory_seconds]
        self._misses = [*earlier, (time, least)]

    def _hand_points(self, positions: Floats) -> Floats:
        """The (points, 3) among which the mark is."""
        chain = self._chain
        shapes = (
            zip(chain.shapes, chain.shape_points(positions), strict=True) if chain.gripper else ()
        )
        own = [points for shape, points in shapes if shape.joints == len(chain.names)]
        return np.vstack([chain.hand(positions), *own])
