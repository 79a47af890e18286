"""Which robot made a recording: the one that it names, or a shipped one that explains its hand."""

from collections.abc import Sequence

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data.channels import ABSENT, Roles
from ff_model.task.body import Body

# The largest miss of the hand, as a share of its spread. Parallax and a mark beside the hand stay
# within this, and other units do not.
_WORST_FIT = 0.25


def robot_of(channels: Sequence[str], values: Floats, named: Chain | None) -> Chain | None:
    """The robot whose kinematics fit the (steps, channels) values, if any.

    That is the `named` one, or else a shipped one with the same joints. Where the hand was
    recorded, the robot must put it there, since many arms share their joints' names.
    """
    roles = Roles.of(channels)
    if named is not None:
        return named if roles.hand is None or _explains(named, channels, values) else None
    if roles.hand is None or not roles.things or len(roles.joints + roles.senses) < 2:
        return None
    # The ament index is needed only here, so arrays of poses are learned without ROS's packages.
    from ff_description.resources import shared_file
    from ff_description.robot import load_robot

    files = sorted(shared_file("ff_description", "urdf").glob("*.urdf"))
    shipped = (load_robot(file).chain for file in files)
    fitting = [each for each in shipped if _explains(each, channels, values)]
    # One arm is shipped both with a paddle and with a gripper.
    gripped = bool(Roles.of(channels, channels).grippers)
    return min(fitting, key=lambda each: bool(each.gripper) != gripped, default=None)


def _explains(robot: Chain, channels: Sequence[str], values: Floats) -> bool:
    if not set(robot.names) <= set(channels):
        return False
    body = Body.of(channels, robot.names, robot, values)
    assert body.roles.hand is not None
    axes = body.roles.hand.position != ABSENT
    seen, placed = body.position(values, body.roles.hand)[:, axes], body.hand(values)[0][:, axes]
    known = np.isfinite(seen + placed).all(axis=1)
    if not known.any():
        return True
    miss = np.median(np.linalg.norm((seen - placed)[known], axis=1))
    return bool(miss < _WORST_FIT * np.linalg.norm(placed[known].std(axis=0)))
