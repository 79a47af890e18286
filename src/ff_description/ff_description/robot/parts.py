"""The shapes of a link, and their convex hulls. SciPy is imported only for meshes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ff_description.chain import Floats
from ff_description.robot.settings import SETTINGS
from ff_description.transforms import transformed

_CUBE = np.array(list(product((-1.0, 1.0), repeat=3)))
_RING = np.array([[np.cos(a), np.sin(a), 0] for a in np.arange(16) * np.pi / 8])
_BALL = np.vstack(
    [[0, 0, -1], [0, 0, 1]]
    + [_RING * np.cos(a) + [0, 0, np.sin(a)] for a in np.arange(-2, 3) * np.pi / 6]
)
_Z = np.array([0, 0, 1.0])


@dataclass(frozen=True)
class Mesh:
    """(vertices, 3) in metres, and (faces, 3) indices into them. With no faces it is convex."""

    vertices: Floats
    faces: NDArray[np.integer[Any]] = field(default_factory=lambda: np.zeros((0, 3), int))

    @cached_property
    def corners(self) -> Floats:
        """The (corners, 3) of its hull."""
        if not len(self.faces):
            return self.vertices
        return _hull(self.vertices, SETTINGS.hull_tolerance)[0]

    def slabs(self, along: Floats) -> list["Mesh"]:
        """Convex pieces that follow the mesh, cut across a (3,) direction."""
        if not len(self.faces):
            return [self]
        heights = self.vertices @ along
        edges = self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        cuts = np.linspace(heights.max(), heights.min(), SETTINGS.finger_slabs + 1)
        pieces: list[tuple[Floats, float]] = []
        for top, bottom in pairwise(cuts):
            within = self.vertices[(bottom <= heights) & (heights <= top)]
            sections = [section(self.vertices[edges], along, cut) for cut in (top, bottom)]
            if not len(points := np.vstack([within, *sections])):
                continue
            corners, volume = _hull(points, SETTINGS.finger_tolerance)
            if pieces:
                both, swollen = _hull(np.vstack([pieces[-1][0], corners]), 0)
                if swollen <= SETTINGS.slab_swelling * (pieces[-1][1] + volume):
                    corners, volume = both, pieces.pop()[1] + volume
            pieces.append((corners, volume))
        return [Mesh(_hull(corners, SETTINGS.finger_tolerance)[0]) for corners, _ in pieces]


@dataclass(frozen=True)
class Part:
    """One shape of a link, at `pose` in it. It collides if `solid`, and is drawn if `seen`.

    `kind` is box, cylinder, capsule, sphere, ellipsoid or mesh. `size` has three half sizes as
    MuJoCo gives them: a radius comes before half a length. A mesh is read from its `file`
    only once it is known to be used, and until then `size` is its scale.
    """

    link: str
    kind: str
    size: Floats
    pose: Floats
    colour: tuple[float, ...] = SETTINGS.colour
    mesh: Mesh | None = None
    file: str = ""
    solid: bool = True
    seen: bool = True

    @property
    def points(self) -> Floats:
        """The (corners, 3) of its hull, in its link's frame."""
        return transformed(self.pose, self.mesh.corners if self.mesh else self._corners())

    def slabs(self, along: Floats) -> list["Part"]:
        """Convex parts that follow this one, cut across a (3,) direction of its link."""
        if self.mesh is None:
            return [self]
        return [replace(self, mesh=each) for each in self.mesh.slabs(along @ self.pose[:3, :3])]

    def _corners(self) -> Floats:
        radius, end = self.size[0], self.size[1] * _Z
        if self.kind in ("box", "ellipsoid"):
            return self.size * (_CUBE if self.kind == "box" else _BALL)
        if self.kind == "cylinder":
            return np.vstack([radius * _RING - end, radius * _RING + end])
        if self.kind == "capsule":
            below, above = _BALL[_BALL[:, 2] <= 0], _BALL[_BALL[:, 2] >= 0]
            return np.vstack([radius * below - end, radius * above + end])
        return radius * _BALL


def link_parts(visuals: Sequence[Part], collisions: Sequence[Part]) -> list[Part]:
    """The parts of one link. Its collision shapes stand in for visual meshes, which are large."""
    colours = [part.colour for part in visuals]
    if len(visuals) == len(collisions):
        return [replace(p, colour=colour) for p, colour in zip(collisions, colours, strict=True)]
    if collisions and (not visuals or any(part.kind == "mesh" for part in visuals)):
        return [replace(part, colour=(colours or [part.colour])[0]) for part in collisions]
    shown = [replace(part, solid=False) for part in visuals]
    return shown + [replace(part, seen=False) for part in collisions]


def section(segments: Floats, normal: Floats, height: float) -> Floats:
    """The (crossings, 3) at which (segments, 2, 3) pass through a plane."""
    above = segments @ normal - height
    crossing = above[:, 0] * above[:, 1] < 0
    ends, (first, second) = segments[crossing], above[crossing].T
    return ends[:, 0] + (first / (first - second))[:, None] * (ends[:, 1] - ends[:, 0])


def _hull(points: Floats, tolerance: float) -> tuple[Floats, float]:
    """The corners of a hull that leaves no point more than `tolerance` outside, and its volume."""
    from scipy.spatial import ConvexHull

    # An STL file repeats each vertex six times. Sorting one number finds the copies quickly.
    points = points[np.unique(points @ [1, np.pi, np.e], return_index=True)[1]]
    spreads, axes = np.linalg.eigh(np.cov(points.T, bias=True))
    if spreads[0] < (SETTINGS.finger_tolerance / 2) ** 2:
        # A sheet has no hull, so it gets a thickness.
        points = (points[:, None] + SETTINGS.finger_tolerance * _CUBE @ axes.T).reshape(-1, 3)
    # Joggling spares Qhull from merging the faces that a tolerance makes.
    rough = ConvexHull(points, qhull_options=f"QJ W{tolerance}" if tolerance else "QJ")
    return points[rough.vertices], rough.volume
