"""Following the arm from a command: its pose, whether it moves, and what lies around it."""

import math
import time
from itertools import compress

import numpy as np
from sensor_msgs.msg import JointState

from ff_description.collision import Workspace
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import ReachFrom
from ff_model.arrays import Floats
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import joint_channels
from ff_ros.topics.description import read_scene
from ff_ros.topics.messages import stamp_or_now
from ff_ros.topics.names import DESCRIPTION_TOPIC
from ff_ros.topics.ordering import StampOrder
from ff_ros.topics.things import read_workspace, thing_poses

# The least change that counts as motion. A joint's is above a held arm's tremor, in radians.
# A gripper's is smaller, since it may be in metres and hardly trembles.
_JOINT_MOTION, _GRIPPER_MOTION = 0.025, 0.004
# A tracker that has said nothing after this long is taken to be absent.
_TRACKS_SECONDS = 1.5


class ArmWatch:
    """`joints` names the arm's joints without its grippers. `time` is the newest stamp.

    `things` has what the camera last said of each thing that it has seen, as `track_poses` does.
    """

    def __init__(self, client: GraphClient) -> None:
        self._client, self._names = client, tuple(client.arm_state().joint_names)
        self._positions: dict[str, float] = {}
        self._order = StampOrder()
        self.chain = chain = client.chain()
        self._description = client.latest[DESCRIPTION_TOPIC]
        self.scene = read_scene(self._description)
        self.things: dict[str, tuple[float, ...]] = {}
        self._tracks_due = time.monotonic() + _TRACKS_SECONDS
        client.node.create_subscription(Tracks, "tracks", self._see, qos.SENSOR)
        self.time, self.joints = 0.0, chain.names
        self._continuous = set(compress(chain.names, chain.continuous))
        self.reset()
        client.node.create_subscription(JointState, "joint_states", self._hear, qos.SENSOR)
        client.wait_for(lambda: self._positions.keys() >= set(self.joints), "every joint's state")

    @property
    def pose(self) -> Floats:
        """The positions of `joints`. A continuous one counts its turns, and can be wound back."""
        return np.array([self._positions[name] for name in self.joints])

    @property
    def still_for(self) -> float:
        """Seconds since the last motion, or 0 if there was none since `reset`."""
        return time.monotonic() - self._last_motion if self.moved else 0.0

    def reset(self) -> None:
        """Count motion from here."""
        self.moved, self._last_motion, self._anchor = False, 0.0, dict(self._positions)

    def workspace(self, trust_camera: bool = True) -> Workspace:
        """The arm as it is now, among the scene's obstacles and the things that were seen."""
        if trust_camera:
            self._client.spin_until(lambda: time.monotonic() > self._tracks_due, _TRACKS_SECONDS)
        things = self.things if trust_camera else {}
        return read_workspace(self._description, self._positions, things)

    def hand(self, pose: Floats) -> Floats:
        """The hand's (3,) place in metres, for a (joints,) pose."""
        return np.array(self._client.call(ReachFrom, "arm/reach", positions=pose.tolist()).hand)

    def shifted(self, pose: Floats, shift: Floats) -> Floats:
        """The pose that shifts the hand by (3,) metres and keeps its tilt.

        Raises GraphError if there is none.
        """
        fields = {"positions": pose.tolist(), "shift": shift.astype(float).tolist()}
        return np.array(self._client.call(ReachFrom, "arm/reach", **fields).shifted)

    def _see(self, tracks: Tracks) -> None:
        self._tracks_due = 0.0
        self.things |= thing_poses(tracks)

    def _hear(self, message: JointState) -> None:
        stamp = stamp_or_now(self._client.node, message.header.stamp)
        if self._order.is_late(stamp, frozenset(message.name)):
            return
        for name, said in joint_channels(message).items():
            if name in self._names and math.isfinite(said):
                position, last = said, self._positions.get(name, said)
                if name in self._continuous:
                    position = last + math.remainder(said - last, math.tau)
                self._positions[name], self.time = position, stamp
                least = _JOINT_MOTION if name in self.joints else _GRIPPER_MOTION
                if abs(position - self._anchor.setdefault(name, position)) > least:
                    self.moved, self._last_motion = True, time.monotonic()
                    self._anchor[name] = position
