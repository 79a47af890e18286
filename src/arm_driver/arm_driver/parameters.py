"""The driver's parameters, and the arm that they describe."""

import importlib
from dataclasses import replace

import numpy as np
from rclpy.node import Node

from arm_driver.arms.base import Arm
from arm_driver.arms.registry import ARMS
from arm_driver.robot_parameters import declare_robot, declare_scene, scene_name
from arm_driver.safety import limiter
from arm_driver.safety.limiter import Limits
from ff_description.chain import Gripper
from ff_model.errors import InputError, listing
from ff_ros.node.parameters import declare, declare_positive

_OTHER_UNITS = 1.5


def declare_limits(node: Node, simulated: bool = False) -> Limits:
    """The robot's limits, tightened by the parameters. A real arm may have no scene."""
    robot = declare_robot(node, simulated)
    node.get_logger().info(robot.summary)
    chain = robot.chain
    joints = declare(node, "joints", [""], "The joints' names from the base on, if not the URDF's.")
    if joints and len(joints) != len(chain.names):
        raise InputError(f"joints has {listing(joints)}, but the URDF has {listing(chain.names)}.")
    grippers, lowest, highest = _declare_grippers(node, chain.gripper)
    if chain.gripper and grippers:
        chain = replace(
            chain, gripper=_as_driven(chain.gripper, grippers[0], lowest[0], highest[0])
        )

    speed = declare_positive(
        node, "max_speed", limiter.MAX_SPEED, "rad/s. The URDF's limit holds if it is lower."
    )
    acceleration = declare_positive(node, "max_acceleration", limiter.MAX_ACCELERATION, "rad/s².")
    gripper_speed = limiter.GRIPPER_STROKES_PER_SECOND * np.subtract(highest, lowest)
    return Limits(
        chain=chain,
        names=(*(joints or chain.names), *grippers),
        lower=np.append(chain.lower, lowest),
        upper=np.append(chain.upper, highest),
        speed=np.append(np.minimum(chain.max_speed, chain.radian * speed), gripper_speed),
        acceleration=np.append(
            chain.radian * acceleration, gripper_speed / limiter.GRIPPER_BRAKING_SECONDS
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
        scene=declare_scene(node) if scene_name(node) or simulated else None,
    )


def _declare_grippers(
    node: Node, own: Gripper | None
) -> tuple[list[str], list[float], list[float]]:
    """The grippers' names, and their lower and upper limits. By default they are the robot's."""
    names = declare(node, "grippers", [own.name if own else ""], "The gripper joints, if any.")
    lowest = declare(node, "gripper_lower", [own.lower if own else 0.0], "Their lowest positions.")
    highest = declare(node, "gripper_upper", [own.upper if own else 0.0], "Their highest.")
    lowest, highest = lowest[: len(names)], highest[: len(names)]
    if not len(lowest) == len(highest) == len(names) or not np.less(lowest, highest).all():
        raise InputError("Each of grippers needs a gripper_lower, and a gripper_upper above it.")
    return names, lowest, highest


def _as_driven(gripper: Gripper, name: str, lower: float, upper: float) -> Gripper:
    """The robot's gripper under the driver's name for it.

    A range that is far wider than the joint's is in other units, such as its servo's radians.
    """
    positions = gripper.positions
    if upper - lower > _OTHER_UNITS * (gripper.upper - gripper.lower):
        positions = np.interp(positions, [gripper.lower, gripper.upper], [lower, upper])
    return replace(gripper, name=name, positions=positions)


def create_arm(node: Node, kind: str, limits: Limits, period: float) -> Arm:
    """Connect to an arm of a kind in `ARMS`, which is written to every `period` seconds."""
    if kind not in ARMS:
        raise InputError(f"There is no arm {kind!r}. There are: {listing(ARMS)}.")
    module = importlib.import_module(f"arm_driver.arms.{kind}")
    return getattr(module, ARMS[kind].class_name)(node, limits, period)
