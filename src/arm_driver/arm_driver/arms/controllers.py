"""Sending a reference to each kind of ros2_control controller."""

import math
from typing import Any, Protocol

import numpy as np
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from arm_driver.limiter import Limits
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_ros import qos
from ff_ros.startup import declare

_HOLD_SECONDS = 0.1
_GRIPPER_RESOLUTION = 0.02


class Controller(Protocol):
    """Takes the reference of all joints, and passes on those that it controls."""

    def write(self, positions: Floats, velocities: Floats) -> None: ...


class Trajectory:
    """A JointTrajectoryController. Each message ends at rest, so the arm brakes if we die."""

    def __init__(
        self, node: Node, topic: str, limits: Limits, joints: slice, period: float
    ) -> None:
        self._publisher = node.create_publisher(JointTrajectory, topic, qos.STREAM)
        self._limits, self._joints, self._period = limits, joints, period

    def write(self, positions: Floats, velocities: Floats) -> None:
        braking, still = self._limits.braking_time(velocities), np.zeros_like(velocities)
        rest, stopped = positions + velocities * braking / 2, self._period + max(braking, 1e-3)
        # Without a point at time 0 the controller starts each message from the lagging joints.
        points = [
            (0.0, positions - velocities * self._period, velocities),
            (self._period, positions, velocities),
            (stopped, rest, still),
            (stopped + _HOLD_SECONDS, rest, still),
        ]
        message = JointTrajectory(joint_names=list(self._limits.names[self._joints]))
        message.points = [
            JointTrajectoryPoint(
                time_from_start=Duration(seconds=time).to_msg(),
                positions=at[self._joints].tolist(),
                velocities=speed[self._joints].tolist(),
            )
            for time, at, speed in points
        ]
        self._publisher.publish(message)


class ForwardPosition:
    """A forward position controller. Its joints must be in the order of ours."""

    def __init__(
        self, node: Node, topic: str, limits: Limits, joints: slice, period: float
    ) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, topic, qos.STREAM)
        self._joints = joints

    def write(self, positions: Floats, velocities: Floats) -> None:
        self._publisher.publish(Float64MultiArray(data=positions[self._joints].tolist()))


class GripperAction:
    """A GripperActionController. A goal replaces the last, so only a real change sends one."""

    action = "GripperCommand"

    def __init__(
        self, node: Node, topic: str, limits: Limits, joints: slice, period: float
    ) -> None:
        from control_msgs import action

        self._kind = getattr(action, self.action)
        self._client = ActionClient(node, self._kind, topic)
        self._joint, self._name = joints.start, limits.names[joints.start]
        self._resolution = _GRIPPER_RESOLUTION * (limits.upper - limits.lower)[self._joint]
        self._sent = math.inf
        self._effort = declare(
            node, "gripper_effort", 0.0, "A gripper action's most effort. Effort control needs it."
        )

    def write(self, positions: Floats, velocities: Floats) -> None:
        position = float(positions[self._joint])
        moving = abs(velocities[self._joint]) > self._resolution
        enough = self._resolution if moving else self._resolution / 10
        if abs(position - self._sent) > enough and self._client.server_is_ready():
            self._sent, goal = position, self._kind.Goal()
            self._fill(goal.command, position)
            self._client.send_goal_async(goal)

    def _fill(self, command: Any, position: float) -> None:
        command.position, command.max_effort = position, self._effort


class ParallelGripperAction(GripperAction):
    """The controller that succeeds GripperActionController in Kilted."""

    action = "ParallelGripperCommand"

    def _fill(self, command: Any, position: float) -> None:
        command.name, command.position = [self._name], [position]
        command.effort = [self._effort] if self._effort else []


_KINDS: dict[str, Any] = {
    "trajectory": Trajectory,
    "forward_position": ForwardPosition,
    "gripper_action": GripperAction,
    "parallel_gripper_action": ParallelGripperAction,
}


def connect(
    kind: str, node: Node, topic: str, limits: Limits, joints: slice, period: float
) -> Controller:
    """The controller of that kind. The gripper actions raise ImportError without control_msgs."""
    if kind not in _KINDS:
        raise InputError(f"There is no controller {kind!r}. There are: {listing(_KINDS)}.")
    if issubclass(_KINDS[kind], GripperAction) and len(limits.names[joints]) != 1:
        raise InputError(f"A {kind} moves one joint, not {listing(limits.names[joints])}.")
    return _KINDS[kind](node, topic, limits, joints, period)
