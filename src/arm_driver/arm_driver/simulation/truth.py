"""What a simulator knows exactly: where the things are, and its camera's lens."""

import numpy as np
from sensor_msgs.msg import CameraInfo

from arm_driver.arms.base import SimulatedArm
from ff_interfaces.msg import Tracks
from ff_ros.network import qos
from ff_ros.topics.channels import SIMULATED_CAMERA
from ff_ros.topics.messages import header_at, stamp_at, tracks_message
from ff_ros.topics.names import INFO_TOPIC
from ff_sim.poses import pose_numbers


class TruthPublisher:
    """Publishes `sim/things` at each cycle, and the camera's info with each frame."""

    def __init__(self, arm: SimulatedArm) -> None:
        self._arm, self._frame, camera = arm, -1, arm.scene.camera
        self._things = arm.node.create_publisher(Tracks, "sim/things", qos.LATCHED)
        self._infos = arm.node.create_publisher(CameraInfo, INFO_TOPIC, qos.STREAM)
        self._info = CameraInfo(
            width=camera.size[0],
            height=camera.size[1],
            distortion_model="plumb_bob",
            d=[0.0] * 5,
            k=camera.matrix.ravel(),
            r=np.eye(3).ravel(),
            p=(camera.matrix @ np.eye(3, 4)).ravel(),
        )

    def publish(self, time: float) -> None:
        """`time` is the simulator's, in seconds."""
        poses = self._arm.poses
        self._things.publish(
            tracks_message(stamp_at(time), poses, map(pose_numbers, poses.values()))
        )
        frame, self._frame = self._frame, int(time * self._arm.scene.camera.rate + 1e-4)
        if frame != self._frame:
            self._info.header = header_at(time, SIMULATED_CAMERA)
            self._infos.publish(self._info)
