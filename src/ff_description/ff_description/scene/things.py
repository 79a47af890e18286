"""A thing or an obstacle, its shape as convex pieces, and how one rests on another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ff_description.chain import Floats
from ff_description.transforms import frame_of, frame_of_row, transformed

Colour = tuple[float, float, float]

SHAPES = ("box", "cylinder", "bowl", "mesh")
TOUCH = 2e-4
"""Shapes that overlap by no more metres than this only touch."""

# Collisions are cheaper with few sides, and the outline is within 0.2% of its circle.
_SIDES = {"cylinder": 24, "bowl": 12}
_OUTLINE_SIDES = 48
# A bowl's foot and its wall, as shares of its radius.
_BOWL_FOOT, _BOWL_WALL = 0.75, 0.07


@dataclass(frozen=True, eq=False)
class Thing:
    """Lengths are metres. Its origin is the centre of its bounding box, and its z axis is up."""

    name: str
    shape: str
    """One of SHAPES."""
    size: Floats
    """(3,): the sides of its bounding box."""
    colour: Colour = (0, 0, 0)
    pose: Floats = field(default_factory=lambda: np.eye(4))
    """(4, 4): where it starts, in the base frame."""
    region: Floats = field(default_factory=lambda: np.zeros((2, 2)))
    """(2, 2): the least x and y, then the greatest, at which a trial may place it."""
    mass: float = 0.0
    friction: float = 0.0
    mesh: tuple[Floats, ...] = ()
    """The convex pieces of a mesh."""

    @property
    def place(self) -> Floats:
        """(3,): where its origin starts."""
        return self.pose[:3, 3]

    @property
    def start(self) -> tuple[float, float]:
        """x and y of its place."""
        return float(self.place[0]), float(self.place[1])

    @property
    def symmetry(self) -> int:
        """How many times it looks the same in one turn about its z axis, or 0 if it is round."""
        if self.shape == "box":
            return 4 if math.isclose(self.size[0], self.size[1]) else 2
        return int(self.shape == "mesh")

    @property
    def radius(self) -> float:
        """Of the upright cylinder about its origin that holds it."""
        return float(np.hypot(*np.vstack(self.pieces).T[:2]).max())

    @cached_property
    def pieces(self) -> tuple[Floats, ...]:
        """It is the union of the convex hulls of these (points, 3), in its own frame."""
        return self._pieces(_SIDES.get(self.shape, 0))

    @property
    def outline(self) -> tuple[Floats, ...]:
        """The pieces to draw, in which what is round looks round."""
        return self._pieces(_OUTLINE_SIDES)

    def pose_at(self, row: Sequence[float]) -> Floats:
        """Its (4, 4) pose from x, y, perhaps z, and perhaps qx, qy, qz, qw.

        With no z, it stands on the table.
        """
        place, turn = (row[:-4], row[-4:]) if len(row) > 3 else (row, [0, 0, 0, 1])
        return frame_of_row([*[*place, self.size[2] / 2][:3], *turn])

    def pieces_at(self, pose: Floats) -> list[Floats]:
        """Its pieces in the base frame, when it has a (4, 4) pose."""
        return [transformed(pose, piece) for piece in self.pieces]

    def distance(self, pose: Floats, point: Floats) -> float:
        """How far x and y of a point are from its outline on the table, when it is upright."""
        offset = (point[:2] - pose[:2, 3]) @ pose[:2, :2]
        if self.symmetry == 0:
            return max(0.0, math.hypot(*offset) - self.size[0] / 2)
        return math.hypot(*(np.abs(offset) - self.size[:2] / 2).clip(0))

    def _pieces(self, sides: int) -> tuple[Floats, ...]:
        half = self.size / 2
        if self.shape == "box":
            return (half * list(product([-1, 1], repeat=3)),)
        if self.shape == "cylinder":
            return (_swept([(half[0], -half[2]), (half[0], half[2])], sides).reshape(-1, 3),)
        return _bowl(half[0], half[2], sides) if self.shape == "bowl" else self.mesh


def upright(place: ArrayLike, yaw: float = 0.0) -> Floats:
    """The (4, 4) pose at a (3,) place, turned by `yaw` radians about the vertical."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return frame_of(place, np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))


def overlap_spans(upper: list[Floats], lower: list[Floats]) -> list[tuple[float, float]]:
    """For each pair of pieces, the least and greatest lift of `upper` at which the two overlap."""
    spans = []
    for pair in product(upper, lower):
        # Narrowed, so that pieces that stand side by side do not count.
        a, b = (p - [TOUCH / 2, TOUCH / 2, 0] * np.sign(p - p.mean(axis=0)) for p in pair)
        if (a.min(axis=0) < b.max(axis=0))[:2].all() and (b.min(axis=0) < a.max(axis=0))[:2].all():
            # Few scenes come this far, and SciPy's optimisers take long to import.
            from scipy.optimize import linprog

            # Over a point of each hull, one above the other: the least and greatest rise between.
            x, y, rise = np.vstack([-a, b]).T
            in_a = np.arange(len(x)) < len(a)
            low, high = (
                linprog(sign * rise, A_eq=[x, y, in_a, ~in_a], b_eq=[0, 0, 1, 1])
                for sign in (1, -1)
            )
            if low.success and high.success:
                spans.append((low.fun, -high.fun))
    return spans


def overlap(first: list[Floats], second: list[Floats]) -> bool:
    """Whether two sets of convex pieces do more than touch."""
    return any(low < -TOUCH and high > TOUCH for low, high in overlap_spans(first, second))


def lowered(thing: Thing, pose: Floats, onto: list[Floats]) -> Floats:
    """The (4, 4) pose in which a thing, let down from high above, meets pieces or the table."""
    pieces, rested = thing.pieces_at(pose), pose.copy()
    rested[2, 3] += max(
        [-float(np.vstack(pieces)[:, 2].min()), *(up for _, up in overlap_spans(pieces, onto))]
    )
    return rested


def _swept(outline: list[tuple[float, float]], sides: int) -> Floats:
    """(sides, points, 3): pairs of a radius and a height, at each angle about z."""
    angles = np.arange(sides) * math.tau / sides
    return np.array([[[r * math.cos(a), r * math.sin(a), z] for r, z in outline] for a in angles])


def _bowl(radius: float, half_height: float, sides: int) -> tuple[Floats, ...]:
    """A flat floor, and then the staves of a flaring wall."""
    foot, wall = _BOWL_FOOT * radius, min(_BOWL_WALL * radius, half_height)
    bottom, floor = -half_height, wall - half_height
    section = [(foot, floor), (foot - wall, floor), (radius, half_height)]
    edges = _swept([*section, (radius - wall, half_height)], sides)
    base = _swept([(foot, bottom), (foot, floor)], sides).reshape(-1, 3)
    return (base, *(np.vstack([edges[i - 1], edges[i]]) for i in range(sides)))
