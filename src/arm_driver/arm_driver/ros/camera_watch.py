"""Hearing `tracks`, to end a motion that relies on a camera that has been bumped."""

from arm_driver.control_loop import ControlLoop
from arm_driver.safety.hand_check import HandCheck
from ff_interfaces.msg import Tracks
from ff_ros.network import qos
from ff_ros.node.parameters import declare, declare_positive
from ff_ros.topics.channels import TABLE, track_poses
from ff_ros.topics.messages import seconds


class CameraWatch:
    """`guarded_lease` is the lease that ends if the camera is at fault, or 0."""

    def __init__(self, loop: ControlLoop) -> None:
        node, self._loop, self.guarded_lease = loop.arm.node, loop, 0
        self._mark = declare(node, "hand_mark", "hand", "The mark above the hand's tip, if any.")
        tolerance = declare_positive(
            node, "hand_mark_tolerance", 0.015, "Metres by which the camera may misplace it."
        )
        self._check = HandCheck(loop.chain, tolerance)
        node.create_subscription(Tracks, "tracks", self._on_tracks, qos.SENSOR)

    @property
    def fault(self) -> str:
        """Why the camera cannot be trusted, or "" if it can."""
        if not (offset := self._check.offset):
            return ""
        return (
            f"the camera sees the mark {self._mark} {1000 * offset:.0f} mm from "
            "where the joints put the hand. If the camera was moved, run ffmodel calibrate table"
        )

    def update(self) -> None:
        """Call after each cycle."""
        safety = self._loop.safety
        self._check.add_joints(safety.reading.stamp, safety.reading.positions[safety.limits.arm])

    def _on_tracks(self, tracks: Tracks) -> None:
        if not self._loop.ready or tracks.header.frame_id != TABLE:
            return
        safety = self._loop.safety
        if place := track_poses(tracks).get(self._mark):
            stamp = seconds(tracks.header.stamp) or safety.reading.stamp
            self._check.add_sighting(stamp, *place[:3])
        if self.fault and safety.owner is not None and safety.owner.lease == self.guarded_lease:
            safety.revoke(self.fault)
