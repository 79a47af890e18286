"""The driver's parameters, and the arm that they describe."""

import importlib

import numpy as np
from rclpy.node import Node

from arm_driver.arms.base import Arm
from arm_driver.arms.registry import ARMS
from arm_driver.robot_parameters import declare_chain
from arm_driver.safety import limiter
from arm_driver.safety.limiter import Limits
from ff_model.errors import InputError, listing
from ff_ros.node.parameters import declare, declare_positive

# A gripper's units vary, so its limits are in strokes: from closed to open.
_GRIPPER_STROKES_PER_SECOND = 3.0
_GRIPPER_BRAKING_SECONDS = 0.05


def declare_limits(node: Node) -> Limits:
    """The URDF's limits, tightened by the parameters, and the grippers'."""
    _, chain = declare_chain(node)
    joints = declare(node, "joints", [""], "The joints' names from the base on, if not the URDF's.")
    if joints and len(joints) != len(chain.names):
        raise InputError(f"joints has {listing(joints)}, but the URDF has {listing(chain.names)}.")
    grippers = declare(node, "grippers", [""], "The names of the gripper joints, if any.")
    lowest = declare(node, "gripper_lower", [0.0], "Each gripper's lowest position.")
    highest = declare(node, "gripper_upper", [0.0], "Each gripper's highest position.")
    lowest, highest = lowest[: len(grippers)], highest[: len(grippers)]
    if not len(lowest) == len(highest) == len(grippers) or not np.less(lowest, highest).all():
        raise InputError("Each of grippers needs a gripper_lower, and a gripper_upper above it.")

    speed = declare_positive(
        node, "max_speed", limiter.MAX_SPEED, "rad/s. The URDF's limit holds if it is lower."
    )
    acceleration = declare_positive(node, "max_acceleration", limiter.MAX_ACCELERATION, "rad/s².")
    gripper_speed = _GRIPPER_STROKES_PER_SECOND * np.subtract(highest, lowest)
    return Limits(
        chain=chain,
        names=(*(joints or chain.names), *grippers),
        lower=np.append(chain.lower, lowest),
        upper=np.append(chain.upper, highest),
        speed=np.append(np.minimum(chain.max_speed, chain.radian * speed), gripper_speed),
        acceleration=np.append(
            chain.radian * acceleration, gripper_speed / _GRIPPER_BRAKING_SECONDS
        ),
        floor=declare(
            node, "min_hand_height", limiter.MIN_HAND_HEIGHT, "Metres above the URDF's root."
        ),
        max_lag=declare_positive(
            node,
            "max_lag",
            limiter.MAX_LAG,
            "A joint that stays this many radians behind is blocked.",
        ),
    )


def create_arm(node: Node, kind: str, limits: Limits, period: float) -> Arm:
    """Connect to an arm of a kind in `ARMS`, which is written to every `period` seconds."""
    if kind not in ARMS:
        raise InputError(f"There is no arm {kind!r}. There are: {listing(ARMS)}.")
    module = importlib.import_module(f"arm_driver.arms.{kind}")
    return getattr(module, ARMS[kind].class_name)(node, limits, period)
