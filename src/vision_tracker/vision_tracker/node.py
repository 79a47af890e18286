"""The node vision_tracker: from camera images to the things' poses."""

import math
import time
from collections import Counter
from typing import Any, NoReturn

import ff_ros.prelude

import cv2
from rclpy.node import Node
from sensor_msgs.msg import Image, JointState

from ff_interfaces.msg import Tracks
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.network import confinement, qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.startup import run_node
from ff_ros.node.timers import steady_timer
from ff_ros.topics.camera import CameraListener
from ff_ros.topics.channels import PIXELS, TABLE
from ff_ros.topics.heartbeat import start_heartbeat
from ff_ros.topics.messages import image_message, seconds, stamp_at, stamp_or_now, tracks_message
from vision_tracker.debug_image import debug_image
from vision_tracker.depth_pairing import DepthPairing
from vision_tracker.foreign_poses import ForeignPoses
from vision_tracker.images import decode_depth, decode_image
from vision_tracker.live_rig import LiveRig
from vision_tracker.rig.rig import Rig

_NO_IMAGES_SECONDS = 2.0
_POSES_SECONDS = 1 / 30


class VisionTracker(Node):
    """Answers each image with `tracks`. If it falls behind, it drops old images."""

    def __init__(self) -> None:
        super().__init__("vision_tracker")
        cv2.setNumThreads(1)
        self._foreign, self._pairing = ForeignPoses(self), DepthPairing(self, self._on_image)
        self._joints: Any = None
        self._joints_time = 0.0
        self._live = LiveRig(self, self._on_rig)
        self._tracks = self.create_publisher(Tracks, "tracks", qos.STREAM)
        self._debug_images = self.create_publisher(Image, "tracks/debug_image", qos.PICTURES)
        self._losses, self._unseen = Counter[str](), set[str]()
        self._answered, self._fault = time.monotonic(), ""
        self._camera = CameraListener(self, self._pairing.on_colour)
        self._imaged = -math.inf
        start_heartbeat(self)

    def diagnose(self, health: Health) -> None:
        """How often each mark was lost, and which are lost now."""
        names = self._live.rig.dimensions
        health.values["marks lost"] = self._losses.total()
        health.values |= {f"losses of {mark}": self._losses[mark] for mark in names}
        health.warnings += [f"the mark {mark} is not seen" for mark in sorted(self._unseen)]
        health.warnings += self._foreign.faults.values()
        if time.monotonic() - self._answered > _NO_IMAGES_SECONDS:
            health.errors.append(self._fault or self._why_no_images())

    def _why_no_images(self) -> str:
        unseen = "" if self._camera.offered else f". {confinement.why_unseen('the camera driver')}"
        return f"no images arrive{unseen}"

    def _on_rig(self, rig: Rig) -> None:
        self._foreign.follow(rig)
        self._pairing.want(bool(rig.solids))
        if not rig.needs_images and self._joints is None:
            steady_timer(self, _POSES_SECONDS, self._relay)
            self._joints = self.create_subscription(
                JointState, "joint_states", self._on_joints, qos.SENSOR
            )

    def _on_joints(self, message: JointState) -> None:
        self._joints_time = seconds(message.header.stamp)

    def _relay(self) -> None:
        """With no camera to set the pace, other trackers' poses go out on the joints' clock."""
        idle = time.monotonic() - self._imaged > _NO_IMAGES_SECONDS
        if idle and self._live.rig.topics and not self._live.rig.needs_images:
            self._publish(stamp_at(self._joints_time or time.time()), {})

    def _on_image(self, message: Any, depth: Any) -> None:
        if self._live.tracker is None:
            self._live.assume_scene()
        if (tracker := self._live.tracker) is None:
            return
        stamp, self._foreign.camera_frame = message.header.stamp, message.header.frame_id
        try:
            image = decode_image(message)
            blobs, rows = tracker.track(image, self._metres(depth, message, image.size))
        except InputError as error:
            self.get_logger().error(f"Ignored an image: {error}.", throttle_duration_sec=5.0)
            self._fault = str(error)
            return
        self._imaged = time.monotonic()
        self._publish(stamp, rows)
        if self._debug_images.get_subscription_count():
            picture = debug_image(image, tracker.rig, blobs)
            self._debug_images.publish(image_message(picture, "rgb8", seconds(stamp)))

    def _metres(self, depth: Any, image: Any, size: tuple[int, int]) -> Floats | None:
        try:
            return None if depth is None else decode_depth(depth, image, size)
        except InputError as error:
            self.get_logger().warning(f"Ignored the depth: {error}.", throttle_duration_sec=60.0)
            return None

    def _publish(self, stamp: Any, rows: dict[str, list[float]]) -> None:
        rows |= self._foreign.rows(stamp_or_now(self, stamp))
        frame = TABLE if self._live.rig.in_metres else PIXELS
        self._tracks.publish(tracks_message(stamp, rows, rows.values(), frame))
        unseen = {name for name, row in rows.items() if math.isnan(row[0])}
        self._losses.update(unseen - self._unseen)
        self._unseen, self._answered, self._fault = unseen, time.monotonic(), ""


def main() -> NoReturn:
    """Run the node."""
    run_node(VisionTracker)
