"""The hand's pose, and how far it may move in one period."""

import math
from typing import NamedTuple

from ff_model.arrays import Floats
from ff_model.data import rotations


class HandPose(NamedTuple):
    """A place, (3,), and a rotation, (3, 3), or None for a hand that has none."""

    place: Floats
    turn: Floats | None

    def towards(self, other: "HandPose", share: float) -> "HandPose":
        """The pose that lies a share of the way to another."""
        if share >= 1:
            return other
        place = self.place + share * (other.place - self.place)
        if self.turn is None or other.turn is None:
            return HandPose(place, None)
        return HandPose(place, rotations.part_way(self.turn, other.turn, share))


class Strides(NamedTuple):
    """The most that the hand moves in one period: a length, and radians."""

    length: float
    radians: float

    def periods(self, start: HandPose, end: HandPose) -> float:
        """How many periods it takes from one pose to another."""
        periods = math.dist(start.place.tolist(), end.place.tolist()) / self.length
        if start.turn is None or end.turn is None:
            return periods
        return max(periods, float(rotations.angle(start.turn, end.turn)) / self.radians)
