"""The node vision_tracker: from camera images to the marks' places on the table."""

import time
from collections import Counter
from typing import Any, NoReturn

import ff_ros.prelude

import cv2
from rclpy.node import Node
from sensor_msgs.msg import Image

from ff_interfaces.msg import Tracks
from ff_model.errors import InputError
from ff_ros.network import confinement, qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.startup import run_node
from ff_ros.topics.camera import CameraListener
from ff_ros.topics.channels import PIXELS, TABLE
from ff_ros.topics.heartbeat import start_heartbeat
from ff_ros.topics.messages import image_message, seconds, tracks_message
from vision_tracker.debug_image import debug_image
from vision_tracker.images import decode_image
from vision_tracker.live_rig import LiveRig

_NO_IMAGES_SECONDS = 2.0


class VisionTracker(Node):
    """Answers each image with `tracks`. If it falls behind, it drops old images."""

    def __init__(self) -> None:
        super().__init__("vision_tracker")
        cv2.setNumThreads(1)
        self._live = LiveRig(self)
        self._tracks = self.create_publisher(Tracks, "tracks", qos.STREAM)
        self._debug_images = self.create_publisher(Image, "tracks/debug_image", qos.PICTURES)
        self._losses, self._unseen = Counter[str](), set[str]()
        self._answered, self._fault = time.monotonic(), ""
        self._camera = CameraListener(self, self._on_image)
        start_heartbeat(self)

    def diagnose(self, health: Health) -> None:
        """How often each mark was lost, and which are lost now."""
        health.values["marks lost"] = self._losses.total()
        health.values |= {f"losses of {mark}": self._losses[mark] for mark in self._live.rig.marks}
        health.warnings += [f"the mark {mark} is not seen" for mark in sorted(self._unseen)]
        if time.monotonic() - self._answered > _NO_IMAGES_SECONDS:
            health.errors.append(self._fault or self._why_no_images())

    def _why_no_images(self) -> str:
        unseen = "" if self._camera.offered else f". {confinement.why_unseen('the camera driver')}"
        return f"no images arrive{unseen}"

    def _on_image(self, _: str, message: Any) -> None:
        rig, stamp = self._live.rig, message.header.stamp
        try:
            image = decode_image(message)
            blobs, rows = self._live.tracker.track(image)
        except InputError as error:
            self.get_logger().error(f"Ignored an image: {error}.", throttle_duration_sec=5.0)
            self._fault = str(error)
            return
        tracks = tracks_message(stamp, rows, rows.values(), TABLE if rig.table else PIXELS)
        self._tracks.publish(tracks)
        unseen = {mark for mark, seen in zip(rows, tracks.seen, strict=True) if not seen}
        self._losses.update(unseen - self._unseen)
        self._unseen, self._answered, self._fault = unseen, time.monotonic(), ""
        if self._debug_images.get_subscription_count():
            picture = debug_image(image, rig, blobs)
            self._debug_images.publish(image_message(picture, "rgb8", seconds(stamp)))


def main() -> NoReturn:
    """Run the node."""
    run_node(VisionTracker)
