"""Rotations as (..., 3, 3) matrices. Quaternions are x, y, z, w, and z points up."""

import math

import numpy as np
import scipy

from ff_model.arrays import Floats

IDENTITY: Floats = np.eye(3)
IDENTITY.flags.writeable = False

# A smaller tilt is the tracker's error. A larger one means that the thing lies on another face.
_TILTS = (math.radians(10), math.radians(60))


def from_quaternions(quaternions: Floats) -> Floats:
    """The rotations of finite (..., 4) quaternions of any length. Zeros give the identity."""
    x, y, z, w = quaternions.T
    s = 2 / (x * x + y * y + z * z + w * w + 1e-300)
    columns = [
        [1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)],
        [s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)],
        [s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)],
    ]
    return np.array(columns).T


def to_quaternions(rotations: Floats, like: Floats) -> Floats:
    """Unit quaternions, each with the sign that brings it nearest to `like`."""
    found = scipy.spatial.transform.Rotation.from_matrix(rotations, assume_valid=True).as_quat()
    return np.where(np.sum(found * like, axis=-1, keepdims=True) < 0, -found, found)


def from_vectors(vectors: Floats) -> Floats:
    """The rotations about (..., 3) axes, each by its length in radians."""
    return scipy.spatial.transform.Rotation.from_rotvec(vectors).as_matrix()


def between(start: Floats, end: Floats) -> Floats:
    """The rotation vectors, in the base's frame, that take `start` to `end`."""
    turns = end @ start.swapaxes(-1, -2)
    return scipy.spatial.transform.Rotation.from_matrix(turns, assume_valid=True).as_rotvec()


def angle(start: Floats, end: Floats) -> Floats:
    """The radians between rotations."""
    return np.arccos(np.clip((np.sum(start * end, axis=(-1, -2)) - 1) / 2, -1, 1))


def part_way(start: Floats, end: Floats, share: float | Floats) -> Floats:
    """The rotations that lie a share of the shortest way from `start` to `end`."""
    return from_vectors(np.asarray(share)[..., None] * between(start, end)) @ start


def about_z(radians: float) -> Floats:
    """The rotation about the vertical axis by an angle."""
    cos, sin = math.cos(radians), math.sin(radians)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def yaw(rotation: Floats) -> float:
    """The radians by which one rotation twists about z."""
    return math.atan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])


def turn_of_thing(taught: Floats, now: Floats) -> Floats:
    """How a hand must turn to meet a thing as it was taught to: about z, unless it is tilted."""
    turn = now @ taught.T
    tilted = _TILTS[0] < math.acos(min(1, max(-1, turn[2, 2]))) < _TILTS[1]
    return turn if tilted else about_z(yaw(turn))


def nearest_alike(turn: Floats, near: Floats, sides: int) -> Floats:
    """The rotation nearest to `near` in which a thing with this many like sides looks the same."""
    twist = yaw(turn @ near.T)
    return about_z(math.remainder(twist, math.tau / sides) - twist) @ turn


def wraps(angles: Floats, turn: float = math.tau) -> Floats:
    """For each step along the first axis: 1 or -1 where an angle crosses its seam, and else 0.

    It then jumps by most of a `turn`, between two values that an angle which wraps can have.
    """
    jumps, within = np.diff(angles, axis=0), np.abs(angles) < 1.01 * turn
    crosses = (np.abs(jumps) > 0.75 * turn) & (np.abs(jumps) < 1.01 * turn)
    return np.where(crosses & within[1:] & within[:-1], np.sign(jumps), 0)


def continuous(quaternions: Floats, like: Floats) -> Floats:
    """(steps, 4) unit quaternions without flips of sign, starting near `like`. Zeros become NaN."""
    with np.errstate(invalid="ignore"):
        unit = quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)
    known = np.isfinite(unit).all(axis=1)
    chain = np.vstack([like, unit[known]])
    unit[known] *= np.cumprod(np.where(np.sum(chain[1:] * chain[:-1], axis=1) < 0, -1, 1))[:, None]
    return unit
