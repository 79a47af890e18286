"""Hearing an arm's joints from a JointState topic."""

import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_model.errors import listing
from ff_ros.network import qos
from ff_ros.topics.channels import joint_channels
from ff_ros.topics.ordering import StampOrder

_MOST_UNREAD = 200


class JointListener:
    """Merges messages by joint name. A reading is as old as the oldest of the arm's joints.

    A gripper that has not been heard of reads as its lower limit, and is not in `heard`.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        limits: Limits,
        stamp_of: Callable[[JointState], float],
        on_reading: Callable[[], None] = lambda: None,
    ) -> None:
        self.reading: Reading | None = None
        self.heard: dict[str, tuple[float, float]] = {}
        self._limits, self._stamp_of, self._on_reading = limits, stamp_of, on_reading
        self._node, self._order, self._unread = (
            node,
            StampOrder(),
            deque[Reading](maxlen=_MOST_UNREAD),
        )
        self.topic = node.create_subscription(JointState, topic, self._hear, qos.SENSOR).topic_name

    @property
    def awaited(self) -> str:
        """What is missing for a reading."""
        needed = listing(self._limits.names[self._limits.arm])
        return f"{needed} on {self.topic}, which has: {listing(self.heard)}"

    def take(self) -> list[Reading]:
        """Every reading since the last call, late ones too."""
        return [self._unread.popleft() for _ in range(len(self._unread))]

    def sources(self) -> str:
        """Who publishes the topic, if more than one does."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        nodes = sorted(f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in publishers)
        if len(nodes) < 2:
            return ""
        return f"{self.topic} has {len(nodes)} publishers: {listing(nodes)}. End the wrong one"

    def _hear(self, message: JointState) -> None:
        now, limits = time.monotonic(), self._limits
        channels = {
            n: value for n, value in joint_channels(message).items() if math.isfinite(value)
        }
        stamp = self._stamp_of(message)
        if self._order.is_late(stamp, frozenset(message.name)):
            said = np.array([channels.get(name, math.nan) for name in limits.names])
            self._unread.append(Reading(stamp, said, now, late=True))
            return
        self.heard |= {name: (value, now) for name, value in channels.items()}
        needed = limits.names[limits.arm]
        if channels.keys().isdisjoint(needed) or not self.heard.keys() >= set(needed):
            return
        pairs = zip(limits.names, limits.lower, strict=True)
        positions = np.array([self.heard.get(name, (lowest,))[0] for name, lowest in pairs])
        received = min(self.heard[name][1] for name in needed)
        self.reading = Reading(stamp, positions, received)
        self._unread.append(self.reading)
        self._on_reading()
