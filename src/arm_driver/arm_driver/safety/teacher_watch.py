"""Noticing that whoever made the arm limp has gone, so that the torque can return."""

import math
import time

from rclpy.node import Node

from ff_interfaces.msg import Heartbeat
from ff_ros.network import qos
from ff_ros.topics import heartbeat

_SILENCE_SECONDS = 3.0


class TeacherWatch:
    """Hears the heartbeats of a command that teaches."""

    def __init__(self, node: Node) -> None:
        self._heard = math.inf
        node.create_subscription(Heartbeat, heartbeat.TEACHER_TOPIC, self._hear, qos.SENSOR)

    @property
    def gone(self) -> bool:
        """Whether heartbeats are expected, and have stopped."""
        return time.monotonic() - self._heard > _SILENCE_SECONDS

    def expect(self, expected: bool) -> None:
        """Expect heartbeats from now on, or no longer."""
        self._heard = time.monotonic() if expected else math.inf

    def _hear(self, _: Heartbeat) -> None:
        self._heard = max(self._heard, time.monotonic())
