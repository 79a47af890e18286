"""Hearing the camera, whether it publishes plain or only compressed images."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image

from ff_ros import qos
from ff_ros.waiting import steady_timer

IMAGE_TOPIC = "camera/image_raw"
COMPRESSED_TOPIC = "camera/image_raw/compressed"
INFO_TOPIC = "camera/camera_info"

_LOOK_SECONDS = 0.5


class CameraListener:
    """Calls `hear` with a topic and an image, which is still serialised if `raw` is set.

    Compressed images are asked for only while nothing offers plain ones: a driver that offers both
    would compress each frame just for us.
    """

    def __init__(
        self,
        node: Node,
        hear: Callable[[str, Any], None],
        profile: QoSProfile = qos.NEWEST,
        raw: bool = False,
    ) -> None:
        self._node = node
        self._subscribe = lambda kind, topic: node.create_subscription(
            kind, topic, lambda image: hear(topic, image), profile, raw=raw
        )
        self._plain = self._subscribe(Image, IMAGE_TOPIC)
        self._compressed: Any = None
        self._timer = steady_timer(node, _LOOK_SECONDS, self._choose)

    def close(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        for subscription in filter(None, (self._plain, self._compressed)):
            self._node.destroy_subscription(subscription)

    def _choose(self) -> None:
        plain = self._node.count_publishers(self._plain.topic_name) > 0
        if not plain and self._compressed is None:
            self._compressed = self._subscribe(CompressedImage, COMPRESSED_TOPIC)
        elif plain and self._compressed is not None:
            self._node.destroy_subscription(self._compressed)
            self._compressed = None
