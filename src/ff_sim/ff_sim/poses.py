"""A pose as a (4, 4) matrix, and as the seven numbers of a thing's channels."""

from collections.abc import Sequence

import mujoco
import numpy as np

from ff_description.mujoco_bodies import quaternion
from ff_model.arrays import Floats


def pose_numbers(pose: Floats) -> list[float]:
    """x, y, z, qx, qy, qz and qw."""
    return [*pose[:3, 3].tolist(), *quaternion(pose)[[1, 2, 3, 0]].tolist()]


def pose_matrix(place: Sequence[float] | Floats, wxyz: Sequence[float] | Floats) -> Floats:
    """From a place, and a unit quaternion with its scalar first, as MuJoCo has it."""
    pose, turn = np.eye(4), np.empty(9)
    mujoco.mju_quat2Mat(turn, np.asarray(wxyz, float))
    pose[:3, :3], pose[:3, 3] = turn.reshape(3, 3), place
    return pose
