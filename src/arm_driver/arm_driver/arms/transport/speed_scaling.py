"""Hearing how far an arm's own controls, such as the slider of a teach pendant, slow it down."""

import math
from contextlib import suppress
from pathlib import PurePosixPath

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64

from ff_ros.network import qos

_PENDANT_TOPIC = "speed_scaling_state_broadcaster/speed_scaling"


class PendantScale:
    """Universal Robots' percentage, which is published beside the controller that takes `topic`."""

    def __init__(self, node: Node, topic: str) -> None:
        self.share = 1.0
        namespace = PurePosixPath(node.resolve_topic_name(topic)).parent.parent
        node.create_subscription(Float64, str(namespace / _PENDANT_TOPIC), self._hear, qos.NEWEST)

    def _hear(self, percentage: Float64) -> None:
        if math.isfinite(percentage.data):
            self.share = min(max(percentage.data / 100, 0.0), 1.0)


class ControllerScale:
    """The factor by which the trajectory controller that takes `topic` scales its time."""

    def __init__(self, node: Node, topic: str) -> None:
        self._factor: float | None = None
        self._unread: bytes | None = None
        with suppress(ImportError):
            from control_msgs.msg import JointTrajectoryControllerState

            self._kind = JointTrajectoryControllerState
            state = PurePosixPath(node.resolve_topic_name(topic)).with_name("controller_state")
            # The state may come ten times in a cycle, so it is decoded only on demand.
            node.create_subscription(self._kind, str(state), self._hear, qos.NEWEST, raw=True)

    @property
    def factor(self) -> float:
        """The latest factor, which may be above 1."""
        if self._unread is not None:
            state, self._unread = deserialize_message(self._unread, self._kind), None
            factor = getattr(state, "speed_scaling_factor", 0.0)
            # A controller that knows no scaling leaves the field at 0.
            if 0 < factor < math.inf or (factor == 0 and self._factor is not None):
                self._factor = factor
        return 1.0 if self._factor is None else self._factor

    def _hear(self, state: bytes) -> None:
        self._unread = state
