"""How many frames of an ordinary camera driver reach the tracker, and a lesson's bag."""

import multiprocessing
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState

from benchmarks.live import FFMODEL, idle_domain
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import EndLesson, StartLesson
from ff_recordings.bag.files import open_bag
from ff_recordings.bag.message_types import IMAGE
from ff_ros.network import qos
from ff_ros.topics.messages import header_at, image_message, seconds
from vision_tracker.rig.rig import Mark, Rig
from vision_tracker.rig.rig_file import write_rig

_FRAMES, _RATE = 150, 30.0
_CAMERAS = [(reliable, size) for reliable in (True, False) for size in ((640, 480), (1280, 720))]


def run() -> dict[str, Any]:
    """Of 150 frames at 30 Hz. The delay is from a frame's stamp to its tracks."""
    return {"rows": [_measure(*camera) for camera in _CAMERAS]}


def _measure(reliable: bool, size: tuple[int, int]) -> dict[str, Any]:
    delays: list[float] = []
    with tempfile.TemporaryDirectory() as folder, idle_domain() as client:
        rig, bag = Path(folder, "rig.yaml"), Path(folder, "lesson")
        write_rig(Rig({"ball": Mark(240, 1, 1, 300)}), rig)
        words = ["--arm", "ros2_control", "--rig", str(rig), "--only", "vision_tracker,recorder"]
        graph = subprocess.Popen([FFMODEL, "up", *words])
        try:
            client.node.create_subscription(
                Tracks,
                "tracks",
                lambda tracks: delays.append(time.time() - seconds(tracks.header.stamp)),
                qos.STREAM,
            )
            joints = client.publisher(JointState, "joint_states")
            client.node.create_timer(
                0.02, lambda: joints.publish(JointState(header=header_at(time.time())))
            )
            client.wait_for(lambda: client.node.count_publishers("tracks"), "the tracker", 60)
            client.call(StartLesson, "lesson/start", 60, path=str(bag), images=True)
            driver = multiprocessing.get_context("spawn").Process(
                target=_drive, args=(reliable, size)
            )
            driver.start()
            client.wait_for(lambda: not driver.is_alive(), "the camera", 60)
            client.call(EndLesson, "lesson/end")
        finally:
            graph.terminate()
            graph.wait()
        with open_bag(bag) as lesson:
            recorded = sum(count for topic, count in lesson.topics.items() if topic.kind == IMAGE)
    return {
        "camera": f"{'reliable' if reliable else 'best-effort'} {size[0]}x{size[1]}",
        "tracked": len(delays),
        "recorded": recorded,
        "median_delay_ms": round(1000 * float(np.median(delays or [np.nan])), 1),
    }


def _drive(reliable: bool, size: tuple[int, int]) -> None:
    """A node with none of our settings for the middleware."""
    for name in [name for name in os.environ if "PROFILES_FILE" in name]:
        del os.environ[name]
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init(args=[])
    node = rclpy.create_node("camera_driver")
    profile = 10 if reliable else qos_profile_sensor_data
    images = node.create_publisher(Image, "camera/image_raw", profile)
    image = image_message(np.full((size[1], size[0], 3), 200, np.uint8), "rgb8", 0.0)
    while images.get_subscription_count() < 2:
        time.sleep(0.1)
    start = time.time() + 1
    for due in start + np.arange(_FRAMES) / _RATE:
        time.sleep(max(0.0, due - time.time()))
        image.header = header_at(time.time())
        images.publish(image)
    time.sleep(1)
