"""Sending a reference to each kind of ros2_control controller."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from arm_driver.arms.transport.speed_scaling import ControllerScale
from arm_driver.safety.limiter import Limits
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_ros.network import qos
from ff_ros.node.parameters import declare
from ff_ros.node.timers import steady_timer

_HOLD_SECONDS = 0.1
_DISCOVERY_SECONDS = 0.2
# A smaller change is no motion. It is a share of a joint's range, or of a turn.
_RESOLUTION = 0.02
_GRIPPER_ACTIONS = {
    f"control_msgs/action/{name}_FeedbackMessage": name
    for name in ("GripperCommand", "ParallelGripperCommand")
}


class Controller(ABC):
    """Takes the reference of all joints, and sends the slice `joints` of it to `topic`."""

    def __init__(
        self, node: Node, topic: str, limits: Limits, joints: slice, period: float
    ) -> None:
        self._node, self._topic = node, node.resolve_topic_name(topic)
        self._limits, self._joints, self._period = limits, joints, period
        self._names = list(limits.names[joints])
        self._resolution = _RESOLUTION * np.minimum(limits.upper - limits.lower, math.tau)[joints]
        self._connect()

    @property
    def time_scale(self) -> float:
        """The factor by which the controller scales its time."""
        return 1.0

    @abstractmethod
    def write(self, positions: Floats, velocities: Floats) -> None:
        """Send the reference."""

    def fault(self, positions: Floats, velocities: Floats, measured: Floats) -> str:
        """Why joints that should be moving get no commands, or "" if all is well."""
        joints = self._joints
        left = (np.abs(positions - measured)[joints] > self._resolution) & (velocities[joints] != 0)
        if not (left.any() and (absence := self._absence())):
            return ""
        return f"{listing([self._names[i] for i in np.flatnonzero(left)])} cannot move: {absence}"

    @abstractmethod
    def _connect(self) -> None: ...

    def _absence(self) -> str:
        if self._node.count_subscribers(self._topic):
            return ""
        return f"no controller listens on {self._topic}"


class TrajectoryController(Controller):
    """A JointTrajectoryController. Each message ends at rest, so the arm brakes if we die."""

    @property
    def time_scale(self) -> float:
        return self._scale.factor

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
        # The reference is slowed already, so undo the controller's own scaling of time.
        # Otherwise the arm would jump at each new message.
        scale = self.time_scale or 1.0
        message = JointTrajectory(joint_names=self._names)
        message.points = [
            JointTrajectoryPoint(
                time_from_start=Duration(seconds=time * scale).to_msg(),
                positions=at[self._joints].tolist(),
                velocities=(speed[self._joints] / scale).tolist(),
            )
            for time, at, speed in points
        ]
        self._publisher.publish(message)

    def _connect(self) -> None:
        self._publisher = self._node.create_publisher(JointTrajectory, self._topic, qos.STREAM)
        self._scale = ControllerScale(self._node, self._topic)


class ForwardController(Controller):
    """A forward position controller. Its joints must be in the order of ours."""

    def write(self, positions: Floats, velocities: Floats) -> None:
        self._publisher.publish(Float64MultiArray(data=positions[self._joints].tolist()))

    def _connect(self) -> None:
        self._publisher = self._node.create_publisher(Float64MultiArray, self._topic, qos.STREAM)


class GripperController(Controller):
    """A GripperActionController, or the parallel one that Kilted has instead: whichever runs.

    A goal replaces the last, so only a real change sends one.
    """

    _sent, _refused = math.inf, False

    def write(self, positions: Floats, velocities: Floats) -> None:
        position, resolution = float(positions[self._joints][0]), self._resolution[0]
        enough = resolution if abs(velocities[self._joints][0]) > resolution else resolution / 10
        if abs(position - self._sent) > enough and self._find_server():
            self._sent, goal = position, self._kind.Goal()
            if hasattr(goal.command, "max_effort"):
                goal.command.position, goal.command.max_effort = position, self._effort
            else:
                goal.command.name, goal.command.position = self._names, [position]
                goal.command.effort = [self._effort] if self._effort else []
            self._client.send_goal_async(goal).add_done_callback(self._note_answer)

    def _connect(self) -> None:
        if len(self._names) != 1:
            raise InputError(f"A gripper action moves one joint, not {listing(self._names)}.")
        self._effort = declare(
            self._node,
            "gripper_effort",
            0.0,
            "A gripper action's most effort. Effort control needs it.",
        )
        self._kind: Any = None
        self._client: Any = None
        self._missing = f"nothing offers the action {self._topic}"
        # Discovery takes a while, so it begins before the gripper has to move.
        steady_timer(self._node, _DISCOVERY_SECONDS, self._find_server)

    def _find_server(self) -> bool:
        if self._client is not None and self._client.server_is_ready():
            return True
        for server in self._node.get_publishers_info_by_topic(f"{self._topic}/_action/feedback"):
            if name := _GRIPPER_ACTIONS.get(server.topic_type):
                self._use(name)
        return False

    def _use(self, name: str) -> None:
        try:
            from control_msgs import action
        except ImportError:
            self._missing = f"the action {self._topic} needs control_msgs. Install and source ROS"
            return
        if (kind := getattr(action, name)) is not self._kind:
            if self._client is not None:
                self._client.destroy()
            self._kind, self._client = kind, ActionClient(self._node, kind, self._topic)

    def _note_answer(self, answer: Any) -> None:
        self._refused = not answer.result().accepted
        if self._refused:
            self._sent = math.inf

    def _absence(self) -> str:
        if self._refused:
            self._refused = False
            return f"{self._topic} rejects its goals"
        return "" if self._find_server() else self._missing


_KINDS: dict[str, type[Controller]] = {
    "trajectory": TrajectoryController,
    "forward_position": ForwardController,
    "gripper_action": GripperController,
    "parallel_gripper_action": GripperController,
}


def connect(
    kind: str, node: Node, topic: str, limits: Limits, joints: slice, period: float
) -> Controller:
    """The controller of that kind, which need not be running yet."""
    if kind not in _KINDS:
        raise InputError(f"There is no controller {kind!r}. There are: {listing(_KINDS)}.")
    if not topic:
        raise InputError(f"The {kind} controller of {listing(limits.names[joints])} has no topic.")
    return _KINDS[kind](node, topic, limits, joints, period)
