"""What a chain knows of its body besides the joints: convex shapes, and a gripper."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Gripper:
    """The one joint that is driven to grasp, as a table from closed to open.

    Attributes:
        name: The joint's name.
        positions: (samples,) its positions, evenly spaced from closed to open.
        widths: (samples,) the rising metres between the pads. Below 0 they would overlap.
        centres: (samples,) the y of the point midway between the pads, in the grasp frame.
    """

    name: str
    positions: Floats
    widths: Floats
    centres: Floats

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Gripper":
        """From its attributes as lists. Raises ValueError or LookupError if they do not fit."""
        table = np.array([data[key] for key in ("positions", "widths", "centres")], float)
        if table.ndim != 2 or not np.isfinite(table).all() or table[0, 0] == table[0, -1]:
            raise ValueError("its gripper has no stroke")
        return cls(str(data["name"]), *table)

    @property
    def closed(self) -> float:
        """The position at which the fingers are nearest."""
        return float(self.positions[0])

    @property
    def open(self) -> float:
        """The position at the other end of the joint's range."""
        return float(self.positions[-1])

    @property
    def lower(self) -> float:
        """The joint's lower limit."""
        return min(self.closed, self.open)

    @property
    def upper(self) -> float:
        """The joint's upper limit."""
        return max(self.closed, self.open)

    def opening(self, position: ArrayLike) -> Floats:
        """Positions as shares of the stroke, from 0 for closed to 1 for open."""
        return np.clip((np.asarray(position) - self.closed) / (self.open - self.closed), 0, 1)

    def width(self, position: ArrayLike) -> Floats:
        """The metres between the pads at these positions."""
        shares = np.linspace(0, 1, len(self.widths))
        return np.maximum(np.interp(self.opening(position), shares, self.widths), 0)

    def position(self, width: ArrayLike) -> Floats:
        """The positions that leave these metres between the pads, or as near as can be."""
        return np.interp(np.asarray(width, float), self.widths, self.positions)

    def centre(self, width: ArrayLike) -> Floats:
        """The y in the grasp frame of the middle of a held thing. It is 0 if both fingers move."""
        return np.interp(np.asarray(width, float), self.widths, self.centres)


@dataclass(frozen=True)
class Shape:
    """A convex piece of the arm.

    Attributes:
        link: The name of its link.
        joints: How many of the chain's joints move it: 0 for the base, and all for the hand.
        points: (points, 3) the corners of its hull in its own frame, in metres.
        colour: Red, green and blue, from 0 to 1.
        poses: None if its frame is its last joint's. For a finger, (samples, 4, 4): its frame in
            that one, at each of the gripper's `positions`.
    """

    link: str
    joints: int
    points: Floats
    colour: tuple[float, ...]
    poses: Floats | None = None

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Shape":
        """From its attributes as lists. Raises ValueError or LookupError if they do not fit."""
        points = np.array(data["points"], float).reshape(-1, 3)
        poses = data["poses"] and np.array(data["poses"], float).reshape(-1, 4, 4)
        return cls(str(data["link"]), int(data["joints"]), points, tuple(data["colour"]), poses)

    @property
    def finger(self) -> bool:
        """Whether it moves with the gripper."""
        return self.poses is not None

    def pose(self, opening: Floats) -> Floats:
        """A finger's (..., 4, 4) frames in the last joint's, for (...) shares of the stroke."""
        assert self.poses is not None
        steps = np.nan_to_num(opening, nan=1.0) * (len(self.poses) - 1)
        before = np.minimum(steps.astype(int), len(self.poses) - 2)
        share = (steps - before)[..., None, None]
        return (1 - share) * self.poses[before] + share * self.poses[before + 1]
