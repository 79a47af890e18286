"""The driver's parameters, and the arm that they describe."""

import importlib

import numpy as np
from rclpy.node import Node

from arm_driver.arms.base import Arm
from arm_driver.limiter import Limits
from ff_description.resources import urdf_path
from ff_description.urdf import read_chain
from ff_model.errors import InputError, listing
from ff_ros.startup import declare, declare_positive

# Imported by name, so that one arm's libraries need not be installed for another.
_ARMS = {"sim": "SimArm"}


def declare_limits(node: Node) -> Limits:
    """The URDF's limits, tightened by the parameters."""
    urdf = declare(node, "urdf", "arm", "A URDF's path, or the name of a shipped one.")
    hand = declare(node, "hand_link", "hand", "The URDF's link at the tip of the hand.")
    chain = read_chain(urdf_path(urdf), hand)
    speed = declare_positive(
        node, "max_speed", 1.0, "rad/s. The URDF's limit holds if it is lower."
    )
    acceleration = declare_positive(node, "max_acceleration", 16.0, "rad/s².")
    return Limits(
        chain=chain,
        names=chain.names,
        lower=chain.lower,
        upper=chain.upper,
        speed=np.minimum(chain.max_speed, speed),
        acceleration=np.full(len(chain.names), acceleration),
        floor=declare(node, "min_hand_height", 0.01, "Metres above the URDF's root."),
        max_lag=declare_positive(
            node, "max_lag", 0.1, "A joint that stays this many radians behind is blocked."
        ),
    )


def create_arm(node: Node, kind: str, limits: Limits) -> Arm:
    """Connect to the arm of that kind."""
    if kind not in _ARMS:
        raise InputError(f"There is no arm {kind!r}. There are: {listing(_ARMS)}.")
    arm: Arm = getattr(importlib.import_module(f"arm_driver.arms.{kind}"), _ARMS[kind])(
        node, limits
    )
    return arm
