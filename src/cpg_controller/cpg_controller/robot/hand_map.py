"""The learned map from the free joints to the hand's place on the table.

It is the robot's forward model: one hidden layer, and a linear path beside it. The hidden units
are sines, as an arm's kinematics are. After a minute's babbling with five joints, their error
is a fifth of that of tanh units.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cpg_controller.robot.surface import Surface
from ff_model.arrays import Flags, Floats
from ff_model.reprs import brief_fields

_LOCATING_ITERATIONS = 60
_LOCATED_METRES = 0.001
# How far outside its sightings the map is trusted, on the table and in each free joint.
_BEYOND_SIGHTINGS_METRES = 0.02
_BEYOND_SIGHTINGS_RADIANS = 0.05


@dataclass(frozen=True)
class HandMap:
    """With x = [coordinates, 1], the place is [sin(x @ to_hidden), x] @ to_place, in metres.

    `seen_at` and `seen` are the coordinates and places that it was learned from, and `error` is
    its RMS miss on them.
    """

    KIND: ClassVar[str] = "HandMap"

    surface: Surface
    to_hidden: Floats
    to_place: Floats
    seen_at: Floats
    seen: Floats
    error: float

    __repr__ = brief_fields

    @property
    def extent(self) -> str:
        """Where the hand was seen, for a message."""
        (near, right), (far, left) = self.seen.min(axis=0), self.seen.max(axis=0)
        return f"x {near:.2f} to {far:.2f} and y {right:.2f} to {left:.2f} m"

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The coordinates between which it can be trusted."""
        lower, upper = self.surface.bounds
        return (
            np.maximum(lower, self.seen_at.min(axis=0) - _BEYOND_SIGHTINGS_RADIANS),
            np.minimum(upper, self.seen_at.max(axis=0) + _BEYOND_SIGHTINGS_RADIANS),
        )

    def places_and_slopes(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """(..., 2), and their change with each coordinate, (..., free joints, 2)."""
        return predict(self.to_hidden, self.to_place, coordinates)

    def locate(self, places: Floats) -> tuple[Floats, Flags]:
        """Coordinates for places, (n, 2), and whether each is within the reach that it knows."""
        lower, upper = self.bounds
        middle = self.seen_at.mean(axis=0)
        coordinates = np.tile(middle, (len(places), 1))
        for _ in range(_LOCATING_ITERATIONS):
            reached, slopes = self.places_and_slopes(coordinates)
            normal = slopes.swapaxes(1, 2) @ slopes + 1e-4 * np.eye(2)
            step = (slopes @ np.linalg.solve(normal, (places - reached)[..., None]))[..., 0]
            step /= np.maximum(1, 5 * np.abs(step).max(axis=1, keepdims=True))
            coordinates = np.clip(coordinates + step, lower, upper)
        misses = np.linalg.norm(self.places_and_slopes(coordinates)[0] - places, axis=1)
        outside = beyond_hull(places, self.seen)
        known = (misses < _LOCATED_METRES) & (outside < _BEYOND_SIGHTINGS_METRES)
        return coordinates, known & self.surface.allows(self.surface.poses(coordinates))


def beyond_hull(places: Floats, others: Floats) -> Floats:
    """How far each of (n, 2) places is outside the convex hull of others. Inside is negative."""
    from scipy.spatial import ConvexHull

    edges = ConvexHull(others).equations
    return (places @ edges[:, :2].T + edges[:, 2]).max(axis=1)


def predict(to_hidden: Floats, to_place: Floats, coordinates: Floats) -> tuple[Floats, Floats]:
    """`HandMap.places_and_slopes` for any weights."""
    from_hidden, linear = np.split(to_place, [to_hidden.shape[1]])
    angles = coordinates @ to_hidden[:-1] + to_hidden[-1]
    places = np.sin(angles) @ from_hidden + coordinates @ linear[:-1] + linear[-1]
    through = to_hidden[:-1].T[:, :, None] * from_hidden[:, None, :]
    return places, np.tensordot(np.cos(angles), through, 1) + linear[:-1]
