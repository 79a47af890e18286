"""Subscribing to the camera, whether it publishes plain or only compressed images."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from ff_ros.node.timers import steady_timer
from ff_ros.topics.names import COMPRESSED_TOPIC, IMAGE_TOPIC
from ff_ros.topics.sensors import SensorSubscription

_POLL_SECONDS = 0.5
_STALE_NS = 10**8
_DRAIN_SECONDS = 0.002


class CameraListener:
    """Calls `hear` with a topic and an image, which is still serialised if `raw` is set.

    A listener that falls behind skips to the newest image, unless it may queue `backlog` images.
    Compressed images are asked for only while nothing offers plain ones: a driver that offers both
    would compress each frame just for us.
    """

    def __init__(
        self, node: Node, hear: Callable[[str, Any], None], backlog: int = 0, raw: bool = False
    ) -> None:
        self._node, self._hear = node, hear
        self._stale: tuple[str, Any] | None = None
        self._more_may_wait = False
        self._draining = steady_timer(node, _DRAIN_SECONDS, self._end_drain)
        self._draining.cancel()
        self._subscribe = lambda kind, topic: SensorSubscription(
            node,
            kind,
            topic,
            partial(hear if backlog else self._skip_stale, topic),
            backlog or 1,
            raw,
        )
        self._plain = self._subscribe(Image, IMAGE_TOPIC)
        self._compressed: SensorSubscription | None = None
        self._timer = steady_timer(node, _POLL_SECONDS, self._choose_topic)
        self._choose_topic()

    @property
    def offered(self) -> bool:
        """Whether any camera is seen."""
        return any(each.offered for each in (self._plain, self._compressed) if each)

    def close(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        self._node.destroy_timer(self._draining)
        for subscription in filter(None, (self._plain, self._compressed)):
            subscription.close()

    def _skip_stale(self, topic: str, image: Any, info: Any) -> None:
        """An image that has waited is used only if no other follows it."""
        now = time.time_ns()
        if now - (info["received_timestamp"] or now) < _STALE_NS:
            self._draining.cancel()
            self._stale = None
            self._hear(topic, image)
        else:
            self._stale, self._more_may_wait = (topic, image), True
            self._draining.reset()

    def _end_drain(self) -> None:
        """Use the waiting image after two turns with no newer one, as timers run before topics."""
        if self._more_may_wait:
            self._more_may_wait = False
        elif (last := self._stale) is not None:
            self._draining.cancel()
            self._stale = None
            self._hear(*last)

    def _choose_topic(self) -> None:
        plain = self._plain.offered
        if not plain and self._compressed is None:
            self._compressed = self._subscribe(CompressedImage, COMPRESSED_TOPIC)
        elif plain and self._compressed is not None:
            self._compressed.close()
            self._compressed = None
