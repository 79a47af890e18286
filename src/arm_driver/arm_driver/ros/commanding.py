"""How the arm is moved and stopped: arm/claim, arm/command, arm/release, arm/stop, arm/resume."""

import math
import time
from typing import Any

from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from std_srvs.srv import Trigger

from arm_driver.control_loop import ControlLoop
from arm_driver.ros.caller_watch import CallerWatch
from arm_driver.ros.camera_watch import CameraWatch
from arm_driver.ros.health import DriverHealth
from arm_driver.safety.targets import TimedTargets
from ff_interfaces.msg import ArmCommand
from ff_interfaces.srv import ClaimArm, ReleaseArm
from ff_model.errors import InputError
from ff_ros.joint_limits import MotionExtent, require_fit
from ff_ros.network import qos
from ff_ros.node.services import service_callback
from ff_ros.topics.messages import seconds


class CommandServices:
    """`torque` is the callback group of everything that switches the torque."""

    def __init__(
        self, loop: ControlLoop, camera: CameraWatch, health: DriverHealth, torque: CallbackGroup
    ) -> None:
        node = loop.arm.node
        self._loop, self._camera, self._health, self._log = loop, camera, health, node.get_logger()
        self._callers, self._caller, self._lease = CallerWatch(node), 0, 0
        self._resumed = -math.inf
        node.create_subscription(ArmCommand, "arm/command", self._on_command, qos.STREAM)
        for kind, name, handle, group in (
            (ClaimArm, "arm/claim", self._claim, ReentrantCallbackGroup()),
            (
                ReleaseArm,
                "arm/release",
                self._release,
                None,
            ),
            (Trigger, "arm/stop", lambda *_: loop.stop("arm/stop was called"), None),
            (Trigger, "arm/resume", self._resume, torque),
        ):
            node.create_service(kind, name, service_callback(handle), callback_group=group)

    def check_caller(self) -> None:
        """End the motion if the program that asked for it is silent. Call this regularly."""
        self._callers.update()
        owner = self._loop.safety.owner if self._loop.ready else None
        if owner and owner.lease == self._lease and self._callers.is_silent(self._caller):
            self._loop.safety.revoke("the program that asked for the motion fell silent")

    async def _claim(self, request: Any, response: Any) -> None:
        # The system's clock may be set at any time, so only the request's age is taken from it.
        age = (time.time_ns() - request.asked_ns) / 1e9 if request.asked_ns else 0.0
        asked = time.monotonic() - age
        await self._callers.require(request.caller)
        safety, limits = self._loop.safety, self._loop.safety.limits
        if asked < self._resumed and not safety.stopped:
            raise InputError("The arm holds: it was stopped after this motion was asked for.")
        if self._camera.fault and not request.without_camera:
            raise InputError(f"The arm holds: {self._camera.fault}.")
        grippers = range(limits.arm.stop, len(limits.names))
        strokes = {limits.names[i]: (limits.lower[i], limits.upper[i]) for i in grippers}
        require_fit(MotionExtent.from_claim(request), self._loop.chain, strokes)
        owner = safety.claim(request.sender, request.channels, time.monotonic())
        self._caller, self._lease = request.caller, owner.lease
        self._camera.guarded_lease = 0 if request.without_camera else owner.lease
        response.lease, response.joint_names = owner.lease, list(owner.joints)
        response.grippers = [name for name in owner.joints if name in strokes]
        speeds = safety.reference.speed_scale * limits.speed
        response.max_speeds = [float(speeds[limits.names.index(name)]) for name in owner.joints]

    def _on_command(self, command: ArmCommand) -> None:
        if not self._loop.ready or command.lease == self._loop.safety.ended_lease != 0:
            return  # A command may still be on its way when its lease ends.
        safety, stamp = self._loop.safety, seconds(command.header.stamp)
        if safety.owner and stamp > safety.owner.stamp:
            self._health.command_ages.append(max(0.0, safety.reading.stamp - stamp))
        try:
            targets = TimedTargets.checked(
                command.joint_names, stamp, command.times, command.positions
            )
            safety.command(command.lease, stamp, targets, time.monotonic(), command.sender)
        except InputError as error:
            message = f"Ignored a command from {command.sender!r}: {error}."
            self._log.warning(message, throttle_duration_sec=2.0)
        self._loop.poll()

    def _release(self, request: Any, _: Any) -> None:
        self._loop.safety.release(request.lease)

    async def _resume(self, *_: Any) -> None:
        if await self._loop.resume():
            self._resumed = time.monotonic()
