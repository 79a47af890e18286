"""Giving each colour image the depth image of the same moment, if the camera has one."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image

from ff_ros.topics.messages import seconds
from ff_ros.topics.sensors import SensorSubscription

DEPTH_TOPIC = "camera/depth/image_raw"

_SAME_SECONDS, _FLOWING_SECONDS = 0.02, 0.3


class DepthPairing:
    """Calls `hear` once for each colour image, with its depth Image or None."""

    def __init__(self, node: Node, hear: Callable[[Any, Any], None]) -> None:
        self._node, self._hear = node, hear
        self._subscription: SensorSubscription | None = None
        self._depth: Any = None
        self._waiting: Any = None

    def want(self, wanted: bool) -> None:
        """Subscribe to the depth only while it is needed, since receiving it takes time."""
        if wanted and self._subscription is None:
            self._subscription = SensorSubscription(
                self._node, Image, DEPTH_TOPIC, self._on_depth, 1
            )
        elif not wanted and self._subscription is not None:
            self._subscription.close()
            self._subscription = self._depth = None

    def on_colour(self, _: str, image: Any) -> None:
        """While depth images arrive, a colour image waits for its own, or for the next colour."""
        self._release()
        self._waiting = image
        if not _SAME_SECONDS < self._lead() < _FLOWING_SECONDS:
            self._release()

    def _on_depth(self, depth: Image) -> None:
        self._depth = depth
        if self._waiting is not None and self._lead() <= _SAME_SECONDS:
            self._release()

    def _lead(self) -> float:
        """The seconds by which the waiting image is newer than the depth."""
        if self._depth is None:
            return _FLOWING_SECONDS
        return seconds(self._waiting.header.stamp) - seconds(self._depth.header.stamp)

    def _release(self) -> None:
        if (image := self._waiting) is not None:
            paired = abs(self._lead()) <= _SAME_SECONDS
            self._waiting = None
            self._hear(image, self._depth if paired else None)
