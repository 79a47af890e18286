"""The kinematic chain from an arm's base to its hand."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ff_description.shapes import Floats as Floats
from ff_description.shapes import Gripper as Gripper
from ff_description.shapes import Shape as Shape
from ff_description.transforms import cross_matrix

METRES_PER_RADIAN = 0.1
"""Where a length must be weighed against an angle, a radian is its arc at 10 cm."""


@dataclass(frozen=True)
class Chain:
    """An arm's moving joints, from its base on. Positions are radians, or metres where `sliding`.

    `origins` is (joints + 1, 4, 4): each joint's frame in the one before it, then the hand's.
    `axes` is (joints, 3), in each joint's own frame. The other arrays are (joints,).

    With a `gripper`, the hand's frame is the grasp frame: its origin lies between the pads, z
    points out along the fingers, and y is the direction in which they close.
    """

    names: tuple[str, ...]
    origins: Floats
    axes: Floats
    sliding: NDArray[np.bool_]
    lower: Floats
    upper: Floats
    max_speed: Floats
    gripper: Gripper | None = None
    shapes: tuple[Shape, ...] = field(default=(), repr=False)

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "Chain":
        """The inverse of `fields`. Raises ValueError or LookupError if they describe no chain."""
        names = tuple(map(str, fields["joint_names"]))
        origins = np.reshape(fields["origins"], (len(names) + 1, 4, 4))
        axes = np.reshape(fields["axes"], (len(names), 3))
        sliding, lower, upper, speeds = (
            np.array(fields[key], float).reshape(len(names))
            for key in ("sliding", "lower", "upper", "max_speeds")
        )
        if not (
            names
            and np.isfinite(origins.sum() + axes.sum())
            and axes.any(axis=1).all()
            and (lower < upper).all()
        ):
            raise ValueError("its robot has no usable joints")
        try:
            data = json.loads(fields.get("gripper") or "null")
            gripper = None if data is None else Gripper.from_data(data)
            shapes = tuple(map(Shape.from_data, json.loads(fields.get("shapes") or "[]")))
        except TypeError as error:
            raise ValueError("its robot's shapes are damaged") from error
        if not all(0 <= s.joints <= len(names) and np.isfinite(s.points).all() for s in shapes):
            raise ValueError("its robot's shapes do not fit its joints")
        origins, axes = origins.astype(float), axes.astype(float)
        return cls(names, origins, axes, sliding > 0, lower, upper, speeds, gripper, shapes)

    def fields(self) -> dict[str, Any]:
        """Flat lists and JSON text, as a message or a file holds them."""
        arrays = ("origins", "axes", "sliding", "lower", "upper")
        flat = {name: getattr(self, name).ravel().tolist() for name in arrays}
        flat |= {"gripper": _json(self.gripper), "shapes": _json(self.shapes)}
        return {"joint_names": list(self.names), **flat, "max_speeds": self.max_speed.tolist()}

    @property
    def up(self) -> Floats:
        """(3,) the direction in the hand's frame that is vertical while it works on a table."""
        return np.array([0, 0, -1.0 if self.gripper else 1.0])

    @property
    def radian(self) -> Floats:
        """What counts as a radian of each joint: 1, or for a slide `METRES_PER_RADIAN`."""
        return np.where(self.sliding, METRES_PER_RADIAN, 1.0)

    def frames(self, positions: Floats) -> Floats:
        """Each joint's frame, then the hand's, in the base frame: (..., joints + 1, 4, 4).

        `positions` is (..., joints). MuJoCo takes one pose a call, and a policy needs whole paths.
        """
        twist, twist_squared = self._twists
        first = np.where(self.sliding, positions, np.sin(positions))[..., None, None]
        second = (1 - np.cos(positions))[..., None, None]
        frames = np.empty((*first.shape[:-3], *self.origins.shape))
        frames[:] = self.origins
        frames[..., :-1, :, :] += first * twist + second * twist_squared
        for i in range(1, len(self.origins)):
            frames[..., i, :, :] = frames[..., i - 1, :, :] @ frames[..., i, :, :]
        return frames

    def is_like(self, other: "Chain") -> bool:
        """Whether another has the same joints, in the same places to within a millimetre."""
        return self.names == other.names and np.allclose(self.origins, other.origins, atol=1e-3)

    def hand(self, positions: Floats) -> Floats:
        """The hand's (..., 3) places in metres, for (..., joints) positions."""
        return self.frames(positions)[..., -1, :3, 3]

    def shape_frames(self, positions: Floats, gripper: ArrayLike | None = None) -> Floats:
        """Each shape's frame in the base frame: (..., shapes, 4, 4).

        `positions` is (..., joints). `gripper` has its (...) positions, and is open by default.
        """
        frames = self.frames(positions)
        # The hand's frame carries no shape, so its place can serve as index -1 for the base.
        frames[..., -1, :, :] = np.eye(4)
        placed = frames[..., [shape.joints - 1 for shape in self.shapes], :, :]
        opening: Floats = np.ones(())
        if self.gripper and gripper is not None:
            opening = self.gripper.opening(gripper)
        for index, shape in enumerate(self.shapes):
            if shape.finger:
                placed[..., index, :, :] = placed[..., index, :, :] @ shape.pose(opening)
        return placed

    def shape_points(self, positions: Floats, gripper: ArrayLike | None = None) -> list[Floats]:
        """Each shape's (..., points, 3) in the base frame. The arguments are `shape_frames`'s."""
        frames = np.moveaxis(self.shape_frames(positions, gripper), -3, 0)
        return [
            shape.points @ frame[..., :3, :3].swapaxes(-1, -2) + frame[..., None, :3, 3]
            for shape, frame in zip(self.shapes, frames, strict=True)
        ]

    def jacobian(self, frames: Floats, frame: int = -1) -> Floats:
        """(..., 6, joints): the linear, then the angular velocity that each joint gives a frame.

        `frames` are as the method `frames` gives them, and `frame` is an index into them.
        """
        axes = np.einsum("...nij,nj->...ni", frames[..., :-1, :3, :3], self.axes)
        levers = frames[..., frame, None, :3, 3] - frames[..., :-1, :3, 3]
        turning = np.concatenate([np.cross(axes, levers), axes], axis=-1)
        slides = np.concatenate([axes, 0 * axes], axis=-1)
        jacobian = np.where(self.sliding[:, None], slides, turning).swapaxes(-1, -2)
        jacobian[..., frame % len(self.origins) + 1 :] = 0
        return jacobian

    @property
    def continuous(self) -> NDArray[np.bool_]:
        """Whether each joint turns without end."""
        return np.isinf(self.upper - self.lower) & ~self.sliding

    def nearest_turn(self, positions: Floats, near: Floats) -> Floats:
        """The same pose, with each continuous joint within half a turn of `near`."""
        turns = np.rint((near - positions) / math.tau)
        return positions + np.where(self.continuous, math.tau * turns, 0)

    @cached_property
    def _twists(self) -> tuple[Floats, Floats]:
        """The terms of Rodrigues' formula, with each joint's origin multiplied in."""
        twists = np.zeros((len(self.names), 4, 4))
        for twist, axis, sliding in zip(twists, self.axes, self.sliding, strict=True):
            if sliding:
                twist[:3, 3] = axis
            else:
                twist[:3, :3] = cross_matrix(axis)
        return self.origins[:-1] @ twists, self.origins[:-1] @ twists @ twists


def _json(value: Any) -> str:
    """Dataclasses and arrays as text, to a micrometre."""

    def plain(item: Any) -> Any:
        return item.round(6).tolist() if isinstance(item, np.ndarray) else vars(item)

    return json.dumps(value, default=plain, separators=(",", ":"))
