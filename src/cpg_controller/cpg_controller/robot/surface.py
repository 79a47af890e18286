"""The poses in which the hand is at one height. This is all that the URDF is used for.

Some joints are left free, and the others follow them to keep the hand's height and tilt.
Coordinates are the free joints' distances from the centre pose, in radians.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ff_description.chain import METRES_PER_RADIAN, Chain
from ff_model.arrays import Flags, Floats
from ff_model.errors import InputError

# Newton's method: when it stops, in metres; its finite difference, damping and longest step.
_TOLERANCE, _ITERATIONS = 1e-5, 30
_NUDGE, _DAMPING, _LARGEST_STEP = 1e-6, 1e-8, 0.3
# A joint that moves the hand by fewer metres a radian counts as not moving it.
_LEAST_LEVER = 1e-3
# In radians from a joint's limit, and in metres above the hand for the arm's other joints.
_LIMIT_MARGIN, _CLEARANCE = 0.02, 0.02


@dataclass(frozen=True)
class Surface:
    """The poses of `chain` with the hand at `height` metres, around the (joints,) `centre`.

    `free` says of each joint whether it is a coordinate. `up` is the (3,) direction in the hand's
    frame that stays vertical, or 0 if the hand may tilt.
    """

    chain: Chain
    height: float
    up: Floats
    centre: Floats
    free: Flags

    @classmethod
    def near(cls, chain: Chain, pose: Floats, height: float) -> "Surface":
        """The surface for an arm that is in `pose`. Raises InputError if there is none.

        At its centre, the joints that raise the hand are near the middle of their ranges.
        The hand is upright if it can be, or else keeps its tilt, if it has the joints for that.
        """
        everything = np.ones(len(pose), bool)
        rises = np.abs(chain.jacobian(chain.frames(pose))[2:5]).max(axis=0) > _LEAST_LEVER
        middle = np.nan_to_num([chain.lower, chain.upper], posinf=0, neginf=0).mean(axis=0)
        # Maps and programs store their surface, and need only the kinematics.
        upright, chain = chain.up, replace(chain, gripper=None, shapes=())
        for up in (upright, chain.frames(pose)[-1, 2, :3], np.zeros(3)):
            draft = cls(chain, height, up, pose, everything)
            centre = draft._settle(np.where(rises, middle, pose), everything, within_limits=True)
            slopes = draft._errors_and_slopes(centre, everything)[1]
            dependent = int(np.linalg.matrix_rank(slopes, _LEAST_LEVER))
            if np.abs(draft._errors(centre)).max() < _TOLERANCE and len(pose) - dependent >= 2:
                return cls(chain, height, up, centre, _best_free_joints(slopes, dependent))
        raise InputError(
            f"This arm cannot move its hand about at a height of {height:g} m. "
            f"The hand is now at {chain.hand(pose)[2]:.3f} m."
        )

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The coordinates of the free joints' limits, widened to include the centre, 0."""
        lower, upper = self.coordinates(np.array([self.chain.lower, self.chain.upper]))
        return np.minimum(lower + _LIMIT_MARGIN, 0), np.maximum(upper - _LIMIT_MARGIN, 0)

    def coordinates(self, poses: Floats) -> Floats:
        """(..., free joints) for poses (..., joints)."""
        return ((poses - self.centre) / self.chain.radian)[..., self.free]

    def poses(self, coordinates: Floats) -> Floats:
        """(..., joints) for coordinates (..., free joints). `allows` says whether they are good."""
        poses = np.tile(self.centre, (*coordinates.shape[:-1], 1))
        poses[..., self.free] += coordinates * self.chain.radian[self.free]
        return poses if self.free.all() else self._settle(poses, ~self.free)

    def nearest(self, pose: Floats) -> Floats:
        """The coordinates of the nearest pose on the surface or, if that is no good, the centre."""
        settled = self._settle(pose, np.ones(len(pose), bool), within_limits=True)
        coordinates = self.coordinates(settled)
        return coordinates * self.allows(self.poses(coordinates))

    def allows(self, poses: Floats) -> Flags:
        """Whether each pose is on the surface, within the limits, and has no joint at the table."""
        chain = self.chain
        lowest = np.minimum(chain.frames(self.centre)[:, 2, 3], self.height + _CLEARANCE)
        return np.asarray(
            (np.abs(self._errors(poses)) < 10 * _TOLERANCE).all(axis=-1)
            & ((chain.lower - _TOLERANCE <= poses) & (poses <= chain.upper + _TOLERANCE)).all(-1)
            & (chain.frames(poses)[..., 2, 3] > lowest - 10 * _TOLERANCE).all(axis=-1)
        )

    def _errors(self, poses: Floats) -> Floats:
        hand = self.chain.frames(poses)[..., -1, :, :]
        tilt = METRES_PER_RADIAN * hand[..., :2, :3] @ self.up
        return np.concatenate([hand[..., 2, 3:] - self.height, tilt], axis=-1)

    def _errors_and_slopes(self, poses: Floats, moving: Flags) -> tuple[Floats, Floats]:
        """(..., 3), and their change with a radian of each moving joint, (..., moving, 3)."""
        nudges = np.vstack([0 * self.centre, _NUDGE * np.diag(self.chain.radian)[moving]])
        errors = self._errors(poses[..., None, :] + nudges)
        return errors[..., 0, :], (errors[..., 1:, :] - errors[..., :1, :]) / _NUDGE

    def _settle(self, poses: Floats, moving: Flags, within_limits: bool = False) -> Floats:
        """Newton's method on the moving joints, in place.

        It is not mink's, which solves one pose at a time: each command needs 16 poses, and
        those take mink 35 times as long.
        """
        chain = self.chain
        for _ in range(_ITERATIONS):
            if within_limits:
                poses = np.clip(poses, chain.lower, chain.upper)
            errors, slopes = self._errors_and_slopes(poses, moving)
            if np.abs(errors).max() < _TOLERANCE:
                break
            normal = slopes @ slopes.swapaxes(-1, -2) + _DAMPING * np.eye(moving.sum())
            step = np.linalg.solve(normal, slopes @ errors[..., None])[..., 0]
            step /= np.maximum(1, np.abs(step).max(axis=-1, keepdims=True) / _LARGEST_STEP)
            poses[..., moving] -= step * chain.radian[moving]
        return poses


def _best_free_joints(slopes: Floats, dependent: int) -> Flags:
    """All but the `dependent` joints that correct the hand with the least motion."""

    def leverage(joints: tuple[int, ...]) -> float:
        return float(np.linalg.svd(slopes[list(joints)], compute_uv=False).prod()) if joints else 0

    following = max(combinations(range(len(slopes)), dependent), key=leverage)
    return ~np.isin(np.arange(len(slopes)), following)
