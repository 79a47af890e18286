"""Taking the arm to a pose, gently, and over whatever lies on the table."""

import math
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ff_description.motion import JerkLimitedMotion
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.playback import play


class TravelSettings(NamedTuple):
    """The limits are in radians and seconds, and are gentle because a person is near the arm."""

    speed: float = 0.75
    acceleration: float = 2.0
    jerk: float = 10.0
    rate: float = 50.0
    """Poses a second, as many as the driver sends by default."""
    clear_height: float = 0.07
    """Metres. A hand at this height passes over the things on the table."""
    largest_lifting_turn: float = 1.0
    """A lift that turns a joint by more radians would be another posture, and is left out."""


SETTINGS = TravelSettings()


def travel(client: GraphClient, arm: ArmWatch, goal: Floats, lift: bool = True) -> None:
    """Move the arm to the (joints,) `goal`, and leave its grippers as they are.

    With `lift`, a low hand rises first and comes down last.
    """
    start, chain = arm.pose, client.chain()
    lifted = [_lifted(arm, pose) for pose in (start, goal)] if lift else []
    # A limp arm may have been left beyond a limit, and must still come back.
    stops = np.clip([start, *lifted, goal], chain.lower, chain.upper)
    play(client, Recording("travel", SETTINGS.rate, arm.joints, path_through(stops, chain.radian)))


def path_through(stops: Floats, radian: Floats) -> Floats:
    """(steps, joints) poses along straight lines that come to rest at each of (stops, joints).

    `radian` is `Chain.radian`, which scales the limits of a sliding joint.
    """
    poses = [stops[0]]
    for here, there in pairwise(stops):
        leg = JerkLimitedMotion(
            here,
            there,
            speed=SETTINGS.speed * radian,
            acceleration=SETTINGS.acceleration * radian,
            jerk=SETTINGS.jerk * radian,
        )
        steps = range(1, math.ceil(leg.duration * SETTINGS.rate) + 1)
        poses += [leg.at(step / SETTINGS.rate) for step in steps]
    return np.array(poses)


def _lifted(arm: ArmWatch, pose: Floats) -> Floats:
    """The pose with the hand clear of the table, if the arm can do that simply."""
    with suppress(GraphError):
        if (rise := SETTINGS.clear_height - arm.hand(pose)[2]) > 0:
            lifted = arm.shifted(pose, np.array([0, 0, rise]))
            if np.abs(lifted - pose).max() < SETTINGS.largest_lifting_turn:
                return lifted
    return pose
