"""The node camera: publishes a V4L2 device or a video file on `camera/image_raw`."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import ff_ros.prelude

from rclpy.node import Node
from sensor_msgs.msg import Image

from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.parameters import declare, declare_positive
from ff_ros.node.startup import run_node
from ff_ros.topics.heartbeat import start_heartbeat
from ff_ros.topics.messages import image_message
from ff_ros.topics.names import IMAGE_TOPIC
from vision_tracker.camera.capture import open_source

_RETRY_SECONDS = 1.0


class Camera(Node):
    """Reads in a thread, since a read blocks. A camera that is unplugged is waited for."""

    def __init__(self) -> None:
        super().__init__("camera")
        source = declare(self, "source", "/dev/video0", "A V4L2 device, or a video file.")
        width = declare(self, "width", 640, "The width to ask of a device.")
        height = declare(self, "height", 480, "The height to ask of a device.")
        rate = declare_positive(self, "frame_rate", 30.0, "The frames a second to ask of a device.")
        self._open = partial(open_source, source, (width, height), rate, self.get_logger().warning)
        self._images = self.create_publisher(Image, IMAGE_TOPIC, qos.STREAM)
        self._stopping, self._frames = threading.Event(), 0
        self._reader = threading.Thread(target=self._read, args=[self._open()], daemon=True)
        self._reader.start()
        start_heartbeat(self)

    def diagnose(self, health: Health) -> None:
        """Report an error if no frame came since the last report."""
        if not self._frames:
            health.errors.append("the camera gives no frames")
        self._frames = 0

    def destroy_node(self) -> None:
        """Stop reading before the publisher is destroyed."""
        self._stopping.set()
        self._reader.join(2 * _RETRY_SECONDS)
        super().destroy_node()

    def _read(self, frames: Iterator[Any]) -> None:
        while True:
            for frame in frames:
                if self._stopping.is_set():
                    return
                now = self.get_clock().now().nanoseconds / 1e9
                self._images.publish(image_message(frame, "bgr8", now))
                self._frames += 1
            self.get_logger().error("The camera gives no frames.", throttle_duration_sec=5.0)
            if self._stopping.wait(_RETRY_SECONDS):
                return
            with suppress(InputError):
                frames = self._open()


def main() -> NoReturn:
    """Run the node."""
    run_node(Camera)
