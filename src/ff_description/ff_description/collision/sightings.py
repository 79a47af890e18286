"""From what a tracker says of a thing to its shape and its pose."""

from collections.abc import Sequence

import mujoco
import numpy as np

from ff_description.chain import Floats
from ff_description.collision.settings import COLLISION
from ff_description.scene import Thing, upright


def has_turn(numbers: Sequence[float]) -> bool:
    """Whether a sighting ends in a quaternion."""
    return len(numbers) > 3


def pose_of(thing: Thing, numbers: Sequence[float]) -> Floats:
    """The (4, 4) pose from x, y, perhaps z, and perhaps qx, qy, qz, qw.

    With no z, the thing is on the table.
    """
    place = numbers[:-4] if has_turn(numbers) else numbers
    pose = upright([*place, thing.size[2] / 2][:3])
    if has_turn(numbers):
        turn, rotation = np.roll(np.array(numbers[-4:], float), 1), np.empty(9)
        mujoco.mju_normalize4(turn)
        mujoco.mju_quat2Mat(rotation, turn)
        pose[:3, :3] = rotation.reshape(3, 3)
    return pose


def all_turns(thing: Thing) -> tuple[Floats, ...]:
    """The convex pieces that hold an upright thing, however it is turned."""
    if thing.symmetry == 0:
        return thing.pieces
    return _cylinder(thing.name, 2 * thing.radius, thing.size[2]).pieces


def cautious(name: str) -> Thing:
    """The shape of a thing that no scene describes."""
    return _cylinder(name, COLLISION.unknown_size, COLLISION.unknown_size)


def _cylinder(name: str, width: float, height: float) -> Thing:
    size = np.array([width, width, height])
    return Thing(name, "cylinder", size, (0, 0, 0), np.eye(4), np.zeros((2, 2)), 1.0, 1.0)
