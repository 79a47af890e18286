"""The node vision_tracker: from camera images to the marks' places on the table."""

from pathlib import Path
from typing import NoReturn

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image

from ff_description.scene import Scene
from ff_interfaces.msg import Tracks
from ff_model.errors import InputError
from ff_ros import qos
from ff_ros.heartbeat import start_heartbeat
from ff_ros.startup import declare, run_node
from vision_tracker.colour import track
from vision_tracker.images import to_rgb
from vision_tracker.rig import Rig
from vision_tracker.rig_file import read_rig


class VisionTracker(Node):
    """Answers each image with `tracks`. If it falls behind, it drops old images."""

    def __init__(self) -> None:
        super().__init__("vision_tracker")
        cv2.setNumThreads(1)
        path = declare(self, "rig", "", "The rig file. Without one, the simulators' rig is used.")
        self._rig = read_rig(Path(path).expanduser()) if path else Rig.of_scene(Scene.load())
        self._tracks = self.create_publisher(Tracks, "tracks", qos.STREAM)
        self.create_subscription(Image, "camera/image_raw", self._on_image, qos.NEWEST)
        start_heartbeat(self)

    def _on_image(self, image: Image) -> None:
        try:
            if (image.width, image.height) != self._rig.image_size:
                raise InputError(
                    "the rig was calibrated for {} x {} pixels".format(*self._rig.image_size)
                )
            x, y = track(to_rgb(image), self._rig).T
        except InputError as error:
            self.get_logger().error(f"Ignored an image: {error}.", throttle_duration_sec=5.0)
            return
        tracks = Tracks(names=list(self._rig.marks), x=x.tolist(), y=y.tolist())
        tracks.header.stamp, tracks.header.frame_id = image.header.stamp, "world"
        tracks.seen = np.isfinite(x).tolist()
        self._tracks.publish(tracks)


def main() -> NoReturn:
    """Run the node."""
    run_node(VisionTracker)
