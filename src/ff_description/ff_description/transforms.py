"""Rigid transforms as (4, 4) frames, in metres and radians."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ff_description.shapes import Floats


def cross_matrix(v: Floats) -> Floats:
    """The matrix that takes the cross product with `v`."""
    return np.array([[0, -v[2], v[1]], [v[2], 0, -v[0]], [-v[1], v[0], 0]])


def turn_about(axis: Floats, angle: float) -> Floats:
    """The (3, 3) rotation about a unit axis."""
    k = cross_matrix(axis)
    return np.eye(3) + math.sin(angle) * k + (1 - math.cos(angle)) * k @ k


def frame_of(place: ArrayLike, turn: ArrayLike | None = None) -> Floats:
    """The frame with this (3,) origin and (3, 3) rotation."""
    frame = np.eye(4)
    frame[:3, 3] = place
    if turn is not None:
        frame[:3, :3] = turn
    return frame


def frame_of_row(row: Sequence[float]) -> Floats:
    """The frame of x, y, z, qx, qy, qz, qw. The quaternion may have any length, and 0 is none."""
    k, length = cross_matrix(np.array(row[3:6], float)), math.hypot(*row[3:]) or 1.0
    return frame_of(row[:3], np.eye(3) + 2 / length**2 * (row[6] * k + k @ k))


def transformed(frame: Floats, points: Floats) -> Floats:
    """(..., 3) points of a frame, in the frame's parent."""
    return points @ frame[:3, :3].T + frame[:3, 3]
