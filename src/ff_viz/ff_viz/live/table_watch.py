"""Listens to where the arm and the things are. No publisher ever waits for it."""

from contextlib import suppress

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ff_description.chain import Chain
from ff_description.scene import Scene, Thing
from ff_interfaces.msg import ArmDescription, Tracks
from ff_model.data.channels import HAND
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.topics.channels import TABLE, joint_channels, track_poses
from ff_ros.topics.description import read_description, read_scene
from ff_ros.topics.names import DESCRIPTION_TOPIC, RIG_TOPIC
from ff_viz.table.state import TableState, arm_positions, shape_of
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig

Rows = dict[str, tuple[float, ...]]


class TableWatch:
    """Subscribes on `node`. `state` may be called from another thread than the node's.

    Things are where the tracker last saw them. With `truth`, those of a simulator are where they
    really are, since a person must see a thing that the gripper hides from the camera.
    """

    def __init__(self, node: Node, truth: bool = False) -> None:
        self.chain: Chain | None = None
        self.scene: Scene | None = None
        self.rig = Rig()
        # A callback replaces these and never changes them, so they need no lock.
        self._joints: dict[str, float] = {}
        self._seen: Rows = {}
        self._last: Rows = {}
        self._true: Rows = {}
        self._shapes: dict[str, Thing] = {}
        node.create_subscription(ArmDescription, DESCRIPTION_TOPIC, self._on_arm, qos.LATCHED)
        node.create_subscription(String, RIG_TOPIC, self._on_rig, qos.LATCHED)
        node.create_subscription(JointState, "joint_states", self._on_joints, qos.NEWEST)
        node.create_subscription(Tracks, "tracks", self._on_tracks, qos.NEWEST)
        if truth:
            node.create_subscription(Tracks, "sim/things", self._on_truth, qos.LATCHED)

    def state(self) -> TableState:
        """The newest of all that was heard."""
        chain, scene, shapes, true = self.chain, self.scene, self._shapes, self._true
        rows = {name: row for name, row in (self._last | true).items() if name != HAND}
        for name in rows.keys() - shapes.keys():
            shapes[name] = shape_of(name, len(rows[name]) > 3, self.rig, scene)
        fixed = scene.obstacles if scene else {}
        return TableState(
            chain,
            *arm_positions(chain, self._joints),
            things={name: shapes[name] for name in rows} | fixed,
            poses={name: shapes[name].pose_at(row) for name, row in rows.items()}
            | {name: each.pose for name, each in fixed.items()},
            hidden=frozenset(rows.keys() - self._seen.keys() - true.keys()),
        )

    def _on_arm(self, message: ArmDescription) -> None:
        self.chain, self.scene = read_description(message), read_scene(message)
        self._last, self._shapes = {}, {}

    def _on_rig(self, message: String) -> None:
        with suppress(InputError):
            self.rig, self._last, self._shapes = parse_rig(message.data), {}, {}

    def _on_joints(self, message: JointState) -> None:
        self._joints = self._joints | joint_channels(message)

    def _on_tracks(self, tracks: Tracks) -> None:
        self._seen = track_poses(tracks) if tracks.header.frame_id == TABLE else {}
        self._last = self._last | self._seen

    def _on_truth(self, tracks: Tracks) -> None:
        self._true = track_poses(tracks)
