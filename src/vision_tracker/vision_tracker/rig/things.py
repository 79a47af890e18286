"""What a rig knows of the things that have whole poses. Lengths are in metres."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ff_description.scene import Scene, Thing
from ff_description.scene.things import SHAPES
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

FAMILIES = {
    name.removeprefix("DICT_").lower(): getattr(cv2.aruco, name)
    for name in dir(cv2.aruco)
    if name.startswith("DICT_")
}
"""OpenCV's dictionaries of ArUco and AprilTag markers, by name."""

_LENGTHS = (0.001, 5.0)
_CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)
_MOST_CORNERS = 150


@dataclass(frozen=True)
class Solid:
    """The shape of a coloured thing, as in a scene. Raises InputError if it makes no sense.

    Attributes:
        shape: box, cylinder, bowl or mesh.
        size: The sides of its bounding box, whose centre is its origin.
        corners: Of a mesh's convex hull.
    """

    shape: str
    size: tuple[float, ...]
    corners: tuple[tuple[float, float, float], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", self.shape.lower())
        if self.shape not in SHAPES:
            raise InputError(f"the shape is {self.shape!r}, not one of {listing(SHAPES)}")
        if len(self.size) != 3:
            raise InputError("size must be three numbers: length, width and height")
        _require_lengths("size", *self.size)
        if self.shape == "mesh" and not 4 <= len(self.corners) <= _MOST_CORNERS:
            raise InputError(f"a mesh needs from 4 to {_MOST_CORNERS} corners")

    @classmethod
    def of(cls, thing: Thing) -> "Solid":
        """The shape of a thing in a scene. Of a fine mesh, only the outermost corners are kept."""
        points = np.vstack(thing.mesh or [np.empty((0, 3))])
        if len(points) > _MOST_CORNERS:
            # Directions on a Fibonacci spiral are spread evenly.
            z = np.linspace(-1, 1, _MOST_CORNERS)
            around = np.sqrt(1 - z * z) * np.exp(2.39996j * np.arange(_MOST_CORNERS))
            points = points[np.unique((points @ [around.real, around.imag, z]).argmax(axis=0))]
        corners = tuple(map(tuple, points.round(5).tolist()))
        return cls(thing.shape, tuple(thing.size.tolist()), corners)

    @property
    def symmetry(self) -> int:
        """How many times it looks the same in one turn about its z axis, or 0 if it is round."""
        return self._thing.symmetry

    @property
    def floor(self) -> float:
        """The height, above its origin, at which another thing rests on it or in it."""
        return float(self._thing.pieces[0][:, 2].max())

    @cached_property
    def hull(self) -> Floats:
        """(corners, 3): points whose convex hull has its silhouette."""
        if self.symmetry:
            return self._thing.pieces[0]
        foot, half = np.hypot(*self._thing.pieces[0].T[:2]).max(), self.size[2] / 2
        rings = [(foot, -half), (self.size[0] / 2, half)]
        return np.array([[r * at.real, r * at.imag, z] for r, z in rings for at in _CIRCLE])

    @cached_property
    def _thing(self) -> Thing:
        return Thing("", self.shape, np.array(self.size), mesh=(np.array(self.corners),))


@dataclass(frozen=True)
class Marker:
    """A printed ArUco or AprilTag marker. Raises InputError if there is no such marker.

    Attributes:
        family: One of FAMILIES.
        id: Its number in that family.
        side: Of its black square.
        above: How far its face is above the thing's origin.
    """

    family: str
    id: int
    side: float
    above: float = 0.0

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise InputError(f"the family is {self.family!r}, not one of {', '.join(FAMILIES)}")
        count = len(cv2.aruco.getPredefinedDictionary(FAMILIES[self.family]).bytesList)
        if not 0 <= self.id < count:
            raise InputError(f"id must be from 0 to {count - 1} in {self.family}")
        _require_lengths("side", self.side)

    @property
    def corners(self) -> Floats:
        """(4, 3) in the thing's frame, in OpenCV's order. x is to the right as it is printed."""
        square = self.side / 2 * np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])
        return np.column_stack([square, np.full(4, self.above)])


@dataclass(frozen=True)
class Platform:
    """A fixed, level surface on which things may rest: its `height`, and its `corners`' x and y."""

    height: float
    corners: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        if len(self.corners) < 3:
            raise InputError("a platform needs three or more corners")

    @classmethod
    def of(cls, solid: Solid, pose: Floats) -> "Platform":
        """The top of an upright solid with a (4, 4) pose, or the floor of a bowl."""
        corners = (solid.hull @ pose[:2, :3].T + pose[:2, 3]).astype(np.float32)
        outline = cv2.convexHull(corners)[:, 0].astype(float).round(4).tolist()
        return cls(float(pose[2, 3] + solid.floor), tuple(map(tuple, outline)))

    def is_under(self, point: Floats) -> bool:
        """Whether x and y of a point are within it."""
        outline = cv2.convexHull(np.array(self.corners, np.float32))
        return cv2.pointPolygonTest(outline, (float(point[0]), float(point[1])), False) >= 0


def platforms_of(scene: Scene) -> tuple[Platform, ...]:
    """The tops of a scene's obstacles."""
    return tuple(Platform.of(Solid.of(each), each.pose) for each in scene.obstacles.values())


def _require_lengths(name: str, *lengths: float) -> None:
    if not all(_LENGTHS[0] <= length <= _LENGTHS[1] for length in lengths):
        raise InputError("{} must be in metres, from {:g} to {:g}".format(name, *_LENGTHS))
