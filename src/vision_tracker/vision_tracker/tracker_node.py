"""The node vision_tracker: from camera images to the marks' places on the table."""

from typing import Any, NoReturn

import cv2
from rclpy.node import Node
from sensor_msgs.msg import Image

from ff_interfaces.msg import Tracks
from ff_model.errors import InputError
from ff_ros import qos
from ff_ros.camera import CameraListener
from ff_ros.channels import PIXELS, TABLE
from ff_ros.heartbeat import start_heartbeat
from ff_ros.messages import image_message, seconds, tracks_message
from ff_ros.startup import run_node
from vision_tracker.colour import centres
from vision_tracker.debug_image import debug_image
from vision_tracker.images import frame_of
from vision_tracker.live_rig import LiveRig


class VisionTracker(Node):
    """Answers each image with `tracks`. If it falls behind, it drops old images."""

    def __init__(self) -> None:
        super().__init__("vision_tracker")
        cv2.setNumThreads(1)
        self._live = LiveRig(self)
        self._tracks = self.create_publisher(Tracks, "tracks", qos.STREAM)
        self._pictures = self.create_publisher(Image, "tracks/debug_image", qos.PICTURES)
        CameraListener(self, self._on_image)
        start_heartbeat(self)

    def _on_image(self, _: str, image: Any) -> None:
        rig, stamp = self._live.rig, image.header.stamp
        try:
            frame = frame_of(image)
            rig.require_size(frame.size)
        except InputError as error:
            self.get_logger().error(f"Ignored an image: {error}.", throttle_duration_sec=5.0)
            return
        blobs = self._live.finder.find(frame)
        places, units = rig.places(centres(blobs)), TABLE if rig.table else PIXELS
        self._tracks.publish(tracks_message(stamp, rig.marks, places, units))
        if self._pictures.get_subscription_count():
            picture = debug_image(frame, rig, blobs)
            self._pictures.publish(image_message(picture, "rgb8", seconds(stamp)))


def main() -> NoReturn:
    """Run the node."""
    run_node(VisionTracker)
