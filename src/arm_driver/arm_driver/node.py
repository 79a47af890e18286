"""The node arm_driver. It joins one arm and its control loop to the topics and services in ros/."""

import time
from functools import partial
from typing import NoReturn

import ff_ros.prelude

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

from arm_driver.arms.registry import ARMS, SIMULATORS
from arm_driver.control_loop import ControlLoop
from arm_driver.parameters import create_arm, declare_limits
from arm_driver.ros.camera_watch import CameraWatch
from arm_driver.ros.commanding import CommandServices
from arm_driver.ros.health import DriverHealth
from arm_driver.ros.reach import answer_reach
from arm_driver.ros.state import StatePublisher
from arm_driver.ros.teaching import TeachingService
from ff_interfaces.msg import ArmState, Heartbeat
from ff_interfaces.srv import ReachFrom
from ff_model.errors import InputError, listing
from ff_ros.network import qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.parameters import declare, declare_positive
from ff_ros.node.services import service_callback
from ff_ros.node.startup import run_node
from ff_ros.node.timers import until
from ff_ros.topics import heartbeat

_NOTICE_SECONDS = 5.0
_BRAKING_SECONDS = 0.5


class ArmDriver(Node):
    """Moves the arm for one sender at a time, and holds it otherwise."""

    def __init__(self) -> None:
        super().__init__("arm_driver")
        self._kind = declare(self, "arm", "sim", f"One of: {listing(ARMS)}.")
        period = 1 / declare_positive(self, "rate", 50.0, "Updates of the servos a second.")
        limits = declare_limits(self, self._kind in SIMULATORS)
        park_pose = declare(self, "park_pose", [0.0], "Where losing torque is harmless.")
        arm = create_arm(self, self._kind, limits, period)
        state = ArmState(
            arm=self._kind,
            joint_names=list(limits.names),
            falls_when_limp=arm.falls_when_limp,
            park_pose=park_pose if len(park_pose) == len(limits.chain.names) else [],
        )
        self._loop, torque = ControlLoop(arm, self._after_tick), MutuallyExclusiveCallbackGroup()
        self._state, self._health = StatePublisher(self, state), DriverHealth()
        self._camera = CameraWatch(self._loop)
        self._commands = CommandServices(self._loop, self._camera, self._health, torque)
        self._teaching = TeachingService(self._loop, torque)
        reach = service_callback(partial(answer_reach, arm.limits.chain))
        self.create_service(ReachFrom, "arm/reach", reach)
        self._next_notice = time.monotonic() + _NOTICE_SECONDS
        self._identity = heartbeat.start_heartbeat(self, self._between_ticks)
        self.create_subscription(Heartbeat, heartbeat.TOPIC, self._on_heartbeat, qos.SENSOR)

    async def wind_down(self) -> None:
        """Brake, and leave the arm holding under torque."""
        if (loop := self._loop).ready:
            loop.stop("the driver is shutting down")
            self._state.update(loop.safety)
            await until(self, lambda: loop.at_rest, _BRAKING_SECONDS)
            await self._teaching.restore_torque()
        loop.arm.close()

    def diagnose(self, health: Health) -> None:
        """The mode, the limits that were hit, and faults."""
        if not self._loop.ready:
            health.warnings.append(f"waiting for {self._loop.arm.awaited}")
            return
        self._health.report(self._loop.safety, health)
        if self._camera.fault:
            health.errors.append(self._camera.fault)

    def _between_ticks(self) -> None:
        loop = self._loop
        if not loop.ready and loop.try_start():
            self.get_logger().info(f"The {self._kind} arm is ready.")
        self._commands.check_caller()
        if loop.ready:
            if loop.safety.joints.contradiction and self._notice_is_due():
                self.get_logger().error(f"The arm holds: {loop.safety.contradiction}.")
            self._state.update(loop.safety)
            loop.poll()
        elif self._notice_is_due():
            self.get_logger().warning(f"Waiting for {loop.arm.awaited}.")

    def _notice_is_due(self) -> bool:
        if due := time.monotonic() > self._next_notice:
            self._next_notice = time.monotonic() + _NOTICE_SECONDS
        return due

    def _after_tick(self) -> None:
        self._camera.update()
        self._health.update(self._loop.safety)
        self._state.update(self._loop.safety)

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node == self._identity.node:
            if beat.started_ns < self._identity.started_ns:
                raise InputError(
                    "Another arm_driver is running here. "
                    "Stop it, or use another namespace or ROS_DOMAIN_ID."
                )
        elif self._loop.ready:
            self._loop.safety.note_heartbeat(beat.node, beat.started_ns, time.monotonic())


def main() -> NoReturn:
    """Run the node."""
    run_node(ArmDriver)
