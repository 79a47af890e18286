"""Taking the arm to a pose, gently, and over whatever lies on the table."""

from contextlib import suppress
from itertools import pairwise

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.playback import play

_RATE = 50.0
_MEAN_SPEED = 0.5
_CLEAR_HEIGHT = 0.07
_LARGEST_LIFTING_TURN = 1.0


def travel(client: GraphClient, arm: ArmWatch, goal: Floats, lift: bool = True) -> None:
    """Grippers stay as they are. With `lift`, a low hand rises first and comes down last."""
    start = arm.pose
    lifted = [_lifted(arm, pose) for pose in (start, goal)] if lift else []
    path = [start[None]]
    for here, there in pairwise([start, *lifted, goal]):
        steps = int(np.ceil(np.abs(there - here).max() / _MEAN_SPEED * _RATE))
        eased = (1 - np.cos(np.linspace(0, np.pi, steps + 1)[1:])) / 2
        path.append(here + eased[:, None] * (there - here))
    # A limp arm may have been left beyond a limit, and must still come back.
    chain = client.chain()
    poses = np.vstack(path).clip(chain.lower, chain.upper)
    play(client, Recording("travel", _RATE, arm.joints, poses))


def _lifted(arm: ArmWatch, pose: Floats) -> Floats:
    """The pose with the hand clear of the table, if the arm can do that simply."""
    with suppress(GraphError):
        if (rise := _CLEAR_HEIGHT - arm.hand(pose)[2]) > 0:
            lifted = arm.shifted(pose, np.array([0, 0, rise]))
            if np.abs(lifted - pose).max() < _LARGEST_LIFTING_TURN:
                return lifted
    return pose
