"""The arm in Gazebo, reached through the bridge's topics and Gazebo's own services."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Float64

from arm_driver.arms.base import SimulatedArm
from arm_driver.arms.transport.joint_listener import JointListener
from arm_driver.gazebo import bindings
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_description.kinematics import InverseKinematics
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.topics.messages import seconds
from ff_sim.gazebo_world import TIME_STEP, WORLD

_REQUEST_MILLISECONDS = 20_000
_BRIDGED_SERVOS = 6


class GazeboArm(SimulatedArm):
    """Gazebo's servos cannot go limp, so they yield instead: the hand goes where it is pulled."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period, TIME_STEP)
        if len(limits.names) > _BRIDGED_SERVOS:
            raise InputError(f"An arm in Gazebo has at most {_BRIDGED_SERVOS} joints.")
        self._home = self.scene.home_pose(limits.chain)
        self._solver = InverseKinematics(limits.chain)
        self._servos = [
            node.create_publisher(Float64, f"gazebo/_servo{i + 1}", qos.STREAM)
            for i in range(len(limits.names))
        ]
        self._joints = JointListener(
            node,
            "gazebo/joint_states",
            replace(limits, names=limits.chain.names),
            lambda message: seconds(message.header.stamp),
            self._on_reading,
        )
        self.awaited = "Gazebo to start"
        self._limp = False
        self._stepping: tuple[float, Callable[[], None]] | None = None

    def read(self) -> Reading | None:
        reading = self._joints.reading
        # Gazebo's joints are 0 at home.
        return reading and replace(reading, positions=reading.positions + self._home)

    def write(self, positions: Floats, velocities: Floats) -> None:
        if not self._limp:
            self._send(positions)

    async def set_limp(self, limp: bool) -> None:
        self._limp = limp

    def advance(self, then: Callable[[], None]) -> None:
        if not self.lock_step or self._joints.reading is None:
            then()
            return
        self._stepping = self._joints.reading.stamp + self.period, then
        self._request(
            "control", "WorldControl", pause=True, multi_step=round(self.period / TIME_STEP)
        )

    def pull_hand(self, target: Floats | None) -> None:
        if target is not None and self._limp and (reading := self.read()):
            self._send(self._solver.reach(target, reading.positions))

    def place_object(self, x: float, y: float) -> None:
        position = {"x": x, "y": y, "z": self.scene.thing().size[2] / 2}
        self._request("set_pose", "Pose", name="object", position=position, orientation={"w": 1})

    def _on_reading(self) -> None:
        reading = self._joints.reading
        if self._stepping and reading and reading.stamp > self._stepping[0] - TIME_STEP / 2:
            then, self._stepping = self._stepping[1], None
            then()

    def _send(self, positions: Floats) -> None:
        for servo, position in zip(self._servos, (positions - self._home).tolist(), strict=True):
            servo.publish(Float64(data=position))

    @cached_property
    def _gazebo(self) -> Any:
        return bindings.new_node()

    def _request(self, service: str, kind: str, **fields: Any) -> None:
        request, answer = bindings.message_type(kind), bindings.message_type("Boolean")
        answered, done = self._gazebo.request(
            f"/world/{WORLD}/{service}", request(**fields), request, answer, _REQUEST_MILLISECONDS
        )
        if not (answered and done.data):
            raise InputError(f"Gazebo did not carry out {service}.")
