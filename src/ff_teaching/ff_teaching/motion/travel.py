"""Taking the arm to a pose that was not taught: gently, and clear of all that is known."""

import time

import numpy as np

from ff_description.collision import BlockedError, Route, Workspace, plan_path
from ff_description.collision.parking import park_poses
from ff_description.collision.route import approach_pace
from ff_description.collision.settings import PACE, Pace
from ff_description.collision.workspace import ITSELF, TABLE
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.playback import RATE, play


class RefusedError(InputError):
    """A motion would hit something, and has not begun."""

    def __init__(self, reason: object) -> None:
        super().__init__(f"The arm stays where it is: {reason}.")


def travel(client: GraphClient, arm: ArmWatch, goal: Floats, trust_camera: bool = True) -> None:
    """Move the arm to the (joints,) `goal`, and leave its grippers as they are.

    Raises RefusedError if there is no free way. A camera that is not trusted shows no things.
    """
    asked = time.time_ns()
    space = arm.workspace(trust_camera)
    _follow(client, route_to(space, arm.pose, goal, PACE, (TABLE, ITSELF)), arm, asked)


def park(client: GraphClient) -> None:
    """Bring the arm to the rest pose in its parameters, or else lower its hand to the table."""
    asked, arm = time.time_ns(), ArmWatch(client)
    space, given = arm.workspace(), client.arm_state().park_pose
    # A folded arm may be meant to rest on itself.
    refusals, touched = [], (TABLE, ITSELF) if given else ()
    for pose in [np.array(given)] if given else park_poses(space, arm.pose):
        try:
            goal = space.chain.nearest_turn(pose, arm.pose)
            route = route_to(space, arm.pose, goal, approach_pace(space.chain), touched)
        except RefusedError as refusal:
            refusals.append(refusal)
        else:
            return _follow(client, route, arm, asked)
    cause = "This arm cannot rest its hand on the table. Give the driver a park_pose."
    raise refusals[0] if refusals else InputError(cause)


def route_to(
    space: Workspace, start: Floats, goal: Floats, pace: Pace, touched: tuple[str, ...]
) -> Route:
    """A free route between (joints,) poses. The goal may overlap the parts named in `touched`."""
    chain = space.chain
    # A limp arm may have been left beyond a limit, and must still come back.
    goal = goal.clip(chain.lower, chain.upper)
    try:
        return Route(chain, plan_path(space, start, goal, touched), pace)
    except BlockedError as error:
        raise RefusedError(error) from error


def _follow(client: GraphClient, route: Route, arm: ArmWatch, asked: int) -> None:
    poses = route.sampled(RATE)
    # Only the goal must fit the limits, so the route is an approach to it.
    play(client, Recording("travel", RATE, arm.joints, poses[-1:]), asked, approach=poses)
