"""The arm in Gazebo, reached through the bridge's topics and Gazebo's own services."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Float64

from arm_driver.arms.base import SimulatedArm
from arm_driver.arms.transport.joint_listener import JointListener
from arm_driver.gazebo import bindings
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.topics.messages import seconds
from ff_sim.gazebo_world import TIME_STEP, WORLD, finger_targets, joint_zeros, model_name
from ff_sim.guiding import Guide, Pull
from ff_sim.poses import pose_matrix, pose_numbers

_REQUEST_MILLISECONDS = 20_000
_BRIDGED_SERVOS = 16
# Gazebo gives up on a request for its state after 5 s, and its first image may hold it up longer.
_STATE_REQUESTS = 4
# A thing that is placed keeps its speed, and falls a whole step unless it is in contact already.
_CONTACT_DEPTH = 5e-5


class GazeboArm(SimulatedArm):
    """Gazebo's servos cannot go limp, so they yield instead: the hand goes where it is pulled."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period, TIME_STEP)
        chain, self._zeros = self.robot.chain, joint_zeros(self.robot, self.scene)
        if len(self._zeros) > _BRIDGED_SERVOS:
            raise InputError(f"An arm in Gazebo has at most {_BRIDGED_SERVOS} joints.")
        names = tuple(self._zeros)[: len(limits.names)]
        self._home = np.array([self._zeros[name] for name in names])
        self._guide = Guide(chain, self._home[limits.arm])
        self._servos = {
            name: node.create_publisher(Float64, f"gazebo/_servo{number}", qos.STREAM)
            for number, name in enumerate(self._zeros, 1)
        }
        self._joints = JointListener(
            node,
            "gazebo/joint_states",
            replace(limits, names=names),
            lambda message: seconds(message.header.stamp),
            self._on_reading,
        )
        self._poses = self.scene.poses
        self._things = {model_name(self.scene, name): name for name in self._poses}
        self._placed_at: dict[str, float] = {}
        node.create_subscription(Odometry, "gazebo/_things", self._on_thing, qos.SENSOR)
        self.awaited = "Gazebo to start"
        self._stepping: tuple[float, Callable[[], None]] | None = None

    @property
    def poses(self) -> dict[str, Floats]:
        return self._poses

    def read(self) -> Reading | None:
        reading = self._joints.reading
        # Gazebo's joints are 0 at home.
        return reading and replace(reading, positions=reading.positions + self._home)

    def write(self, positions: Floats, velocities: Floats) -> None:
        self.follow_gripper(positions)
        if not self.limp:
            self._send(positions)

    def advance(self, then: Callable[[], None]) -> None:
        if self._joints.reading is not None and self.robot.chain.gripper:
            self._drive_fingers()
        if not self.lock_step or self._joints.reading is None:
            then()
            return
        self._stepping = self._joints.reading.stamp + self.period, then
        self._request(
            "control", "WorldControl", pause=True, multi_step=round(self.period / TIME_STEP)
        )

    def pull_hand(self, pull: Pull | None) -> None:
        if pull is not None and self.limp and (reading := self.read()):
            self._send(self._guide.lead(pull, reading.positions[self.limits.arm]))

    def place(self, name: str, pose: Floats) -> None:
        self._poses[name] = pose.copy()
        self._poses[name][2, 3] -= _CONTACT_DEPTH
        numbers = pose_numbers(self._poses[name])
        self._request(
            "set_pose",
            "Pose",
            name=model_name(self.scene, name),
            position=dict(zip("xyz", numbers[:3], strict=True)),
            orientation=dict(zip("xyzw", numbers[3:], strict=True)),
        )
        self._placed_at[name] = self._present_time()

    def _on_thing(self, message: Odometry) -> None:
        place, turn = message.pose.pose.position, message.pose.pose.orientation
        name = self._things.get(message.child_frame_id)
        # A report from before a thing was placed would put it back, and the next thing would then
        # be set down through it.
        if name and seconds(message.header.stamp) > self._placed_at.get(name, -math.inf):
            self._placed_at.pop(name, None)
            wxyz = [turn.w, turn.x, turn.y, turn.z]
            self._poses[name] = pose_matrix([place.x, place.y, place.z], wxyz)

    def _on_reading(self) -> None:
        reading = self._joints.reading
        if self._stepping and reading and reading.stamp > self._stepping[0] - TIME_STEP / 2:
            then, self._stepping = self._stepping[1], None
            then()

    def _send(self, positions: Floats) -> None:
        for name, position in zip(self.robot.chain.names, positions.tolist(), strict=False):
            self._servos[name].publish(Float64(data=position - self._zeros[name]))

    def _drive_fingers(self) -> None:
        measured = {name: position for name, (position, _) in self._joints.heard.items()}
        goal = float(self.grip[0] - self._home[-1])
        for name, target in finger_targets(self.robot, goal, measured).items():
            self._servos[name].publish(Float64(data=target))

    @cached_property
    def _gazebo(self) -> Any:
        return bindings.new_node()

    def _present_time(self) -> float:
        """Gazebo's own, in mid-step. The stamps that have come over the bridge lag behind it."""
        empty, state = bindings.message_type("Empty"), bindings.message_type("SerializedStepMap")
        for _ in range(_STATE_REQUESTS):
            answered, now = self._gazebo.request(
                f"/world/{WORLD}/state", empty(), empty, state, _REQUEST_MILLISECONDS
            )
            if answered:
                return float(now.stats.sim_time.sec + now.stats.sim_time.nsec / 1e9 + TIME_STEP / 2)
        raise InputError("Gazebo did not tell its time.")

    def _request(self, service: str, kind: str, **fields: Any) -> None:
        request, answer = bindings.message_type(kind), bindings.message_type("Boolean")
        answered, done = self._gazebo.request(
            f"/world/{WORLD}/{service}", request(**fields), request, answer, _REQUEST_MILLISECONDS
        )
        if not (answered and done.data):
            raise InputError(f"Gazebo did not carry out {service}.")
