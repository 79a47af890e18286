"""The poses that other trackers publish, brought into the arm's base frame."""

import math
import time
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.time import Time

from ff_description.transforms import frame_of_row
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.topics.channels import TABLE, pose_row
from ff_ros.topics.messages import seconds
from ff_ros.topics.sensors import SensorSubscription
from vision_tracker.poses.rows import PoseRows
from vision_tracker.rig.rig import Rig

_STALE_SECONDS = 0.5
_USUAL_BASE = "base_link"


class ForeignPoses:
    """Hears a rig's `topics`. `faults` says why each thing is not seen.

    `camera_frame` is that of the images, in which poses need no tf.
    """

    def __init__(self, node: Node) -> None:
        self.faults: dict[str, str] = {}
        self.camera_frame = ""
        self._node, self._rig, self._rows = node, Rig(), PoseRows()
        self._subscriptions: list[SensorSubscription] = []
        self._newest: dict[str, tuple[PoseStamped, float]] = {}
        self._tf: Any = None

    def follow(self, rig: Rig) -> None:
        """Listen to this rig's topics from now on."""
        if rig.topics != self._rig.topics:
            for subscription in self._subscriptions:
                subscription.close()
            self._newest, self.faults = {}, {}
            self._subscriptions = [
                SensorSubscription(self._node, PoseStamped, topic, partial(self._hear, name), 1)
                for name, topic in rig.topics.items()
            ]
        self._rig = rig

    def rows(self, now: float) -> dict[str, list[float]]:
        """Each thing's seven numbers at a stamp, in seconds, or NaN if it has no fresh pose."""
        rows, self.faults = {}, {}
        for name, topic in self._rig.topics.items():
            try:
                rows[name] = self._rows.of(name, self._pose(name, now))
            except InputError as error:
                rows[name], self.faults[name] = [math.nan] * 7, f"{topic} {error}"
        return rows

    def _hear(self, name: str, message: PoseStamped) -> None:
        # Some trackers repeat their last pose, with its stamp, once they have lost the thing.
        stamp, last = message.header.stamp, self._newest.get(name)
        if last is None or not seconds(stamp) or stamp != last[0].header.stamp:
            self._newest[name] = message, time.monotonic()

    def _pose(self, name: str, now: float) -> Floats:
        if name not in self._newest:
            raise InputError("has given no pose")
        message, heard = self._newest[name]
        stamp, row = seconds(message.header.stamp) or now, pose_row(message.pose)
        if max(time.monotonic() - heard, now - stamp) > _STALE_SECONDS:
            raise InputError(f"has no pose from the last {_STALE_SECONDS:g} s")
        if not (np.isfinite(row).all() and any(row[:3])):
            raise InputError("has an empty pose")
        return self._frame(message.header.frame_id.lstrip("/")) @ frame_of_row(row)

    def _frame(self, frame: str) -> Floats:
        """Its (4, 4) pose in the base frame."""
        rig = self._rig
        if frame in ((rig.base_frame,) if rig.base_frame else (TABLE, _USUAL_BASE)):
            return np.eye(4)
        if rig.camera is not None and frame and frame in (rig.camera.frame, self.camera_frame):
            return rig.camera.pose
        try:
            import tf2_ros
        except ImportError:
            raise InputError(
                f"is in the frame {frame!r}, which is neither the rig's base_frame nor its "
                "camera's, and tf2_ros is not installed"
            ) from None
        self._tf = self._tf or tf2_ros.TransformListener(tf2_ros.Buffer(), self._node)
        try:
            found = self._tf.buffer.lookup_transform(rig.base_frame or _USUAL_BASE, frame, Time())
        except tf2_ros.TransformException as error:
            raise InputError(f"is in a frame that tf cannot place: {error}") from error
        shift, turn = found.transform.translation, found.transform.rotation
        return frame_of_row([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w])
