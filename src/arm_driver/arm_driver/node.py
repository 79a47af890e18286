"""The node arm_driver: the safety layer between `arm/command` and one arm."""

import math
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NoReturn

import ff_ros.prelude

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup, ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

from arm_driver.control_loop import ControlLoop
from arm_driver.health import DriverHealth
from arm_driver.parameters import create_arm, declare_limits
from arm_driver.reach_service import answer_reach
from arm_driver.safety.caller_watch import CallerWatch
from arm_driver.safety.hand_check import HandCheck
from arm_driver.safety.layer import SafetyLayer
from arm_driver.safety.targets import TimedTargets
from arm_driver.safety.teacher_watch import TeacherWatch
from ff_interfaces.msg import ArmCommand, ArmState, Heartbeat, Tracks
from ff_interfaces.srv import ClaimArm, ReachFrom, ReleaseArm, SetTeaching
from ff_model.errors import InputError
from ff_ros.joint_limits import MotionExtent, require_fit
from ff_ros.network import qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.parameters import declare, declare_positive
from ff_ros.node.services import service_callback
from ff_ros.node.startup import run_node
from ff_ros.node.timers import steady_timer, until
from ff_ros.topics import heartbeat
from ff_ros.topics.channels import TABLE, mark_channels, track_channels
from ff_ros.topics.messages import header_at, seconds

_STATE_PERIOD = 0.5
_WAIT_NOTICE_SECONDS = 5.0
_STOP_REASON = "arm/stop was called"


class ArmDriver(Node):
    """Moves the arm for one sender at a time, and holds it otherwise."""

    def __init__(self) -> None:
        super().__init__("arm_driver")
        kind = declare(self, "arm", "sim", "sim, gazebo, ros2_control or dynamixel.")
        period = 1 / declare_positive(self, "rate", 50.0, "Updates of the servos a second.")
        limits = declare_limits(self)
        park_pose = declare(self, "park_pose", [0.0], "Where losing torque is harmless.")
        self._mark = declare(self, "hand_mark", "hand", "The mark above the hand's tip, if any.")
        tolerance = declare_positive(
            self, "hand_mark_tolerance", 0.015, "Metres by which the camera may misplace it."
        )
        self._hand_check, self._seeing_lease = HandCheck(limits.chain, tolerance), 0
        self._arm = create_arm(self, kind, limits, period)
        self._state = ArmState(arm=kind, joint_names=list(limits.names))
        self._state.falls_when_limp = self._arm.falls_when_limp
        self._state.park_pose = park_pose if len(park_pose) == len(limits.chain.names) else []
        self._loop: ControlLoop | None = None
        self._health, self._teacher = DriverHealth(), TeacherWatch(self)
        self._callers, self._caller = CallerWatch(self), 0
        self._stopped_early, self._resumed = False, -math.inf
        self._shown: tuple[Any, ...] = ()
        self._next_notice = time.monotonic() + _WAIT_NOTICE_SECONDS

        self._identity = heartbeat.start_heartbeat(self, self._between_ticks)
        self._states = self.create_publisher(ArmState, "arm/state", qos.LATCHED)
        self.create_subscription(ArmCommand, "arm/command", self._on_command, qos.STREAM)
        self.create_subscription(Heartbeat, heartbeat.TOPIC, self._on_heartbeat, qos.SENSOR)
        self.create_subscription(Tracks, "tracks", self._on_tracks, qos.SENSOR)
        self._serve(ClaimArm, "arm/claim", self._claim, ReentrantCallbackGroup())
        self._serve(ReleaseArm, "arm/release", lambda ask, _: self._safety.release(ask.lease))
        self._serve(Trigger, "arm/stop", self._stop)
        self._serve(ReachFrom, "arm/reach", partial(answer_reach, limits.chain))
        torque = MutuallyExclusiveCallbackGroup()
        self._serve(SetTeaching, "arm/teach", self._teach, torque)
        self._serve(Trigger, "arm/resume", self._resume, torque)
        steady_timer(self, _STATE_PERIOD, self._mind_teacher, torque)

    async def wind_down(self) -> None:
        """Brake, and leave the arm holding under torque."""
        if (loop := self._loop) is not None:
            loop.safety.stop("the driver is shutting down")
            self._show_state()
            await until(self, lambda: loop.at_rest, 0.5)
            await self._stiffen()

    def diagnose(self, health: Health) -> None:
        """The mode, the limits that were hit, and faults."""
        if self._loop is None:
            health.warnings.append(f"waiting for {self._arm.awaited}")
            return
        self._health.report(self._safety, health)
        if self._hand_check.offset:
            health.errors.append(self._camera_fault)

    @property
    def _running(self) -> ControlLoop:
        if self._loop is None:
            raise InputError(f"The driver is still waiting for {self._arm.awaited}.")
        return self._loop

    @property
    def _safety(self) -> SafetyLayer:
        return self._running.safety

    def _serve(
        self,
        kind: Any,
        name: str,
        handle: Callable[[Any, Any], Awaitable[None] | None],
        group: Any = None,
    ) -> None:
        self.create_service(kind, name, service_callback(handle), callback_group=group)

    def _between_ticks(self) -> None:
        if self._loop is None and (first := self._arm.read()) is not None:
            self._loop = ControlLoop(self._arm, first, self._after_tick)
            if self._stopped_early:
                self._safety.stop(_STOP_REASON)
            self.get_logger().info(f"The {self._state.arm} arm is ready.")
        self._callers.count()
        if self._loop is not None:
            if self._callers.is_silent(self._caller):
                self._safety.revoke("the program that asked for the motion fell silent")
            if self._safety.joints.contradiction and self._notice_is_due():
                self.get_logger().error(f"The arm holds: {self._safety.contradiction}.")
            self._show_state()
            self._loop.poll()
        elif self._notice_is_due():
            self.get_logger().warning(f"Waiting for {self._arm.awaited}.")

    def _notice_is_due(self) -> bool:
        if due := time.monotonic() > self._next_notice:
            self._next_notice = time.monotonic() + _WAIT_NOTICE_SECONDS
        return due

    def _after_tick(self) -> None:
        reading = self._safety.reading
        self._hand_check.add_joints(reading.stamp, reading.positions[self._safety.limits.arm])
        self._health.watch(self._safety)
        self._show_state()

    def _show_state(self) -> None:
        safety, owner, state = self._safety, self._safety.owner, self._state
        lease = owner.lease if owner else 0
        period = time.monotonic() // _STATE_PERIOD
        shown = (
            safety.mode,
            lease,
            safety.ended_lease,
            safety.reference.lagging,
            safety.reference.speed_scale,
            period,
        )
        if shown != self._shown:
            self._shown = shown
            state.header, state.mode = header_at(safety.reading.stamp), safety.mode.value
            state.owner, state.lease, state.lagging = (
                owner.name if owner else "",
                lease,
                safety.reference.lagging,
            )
            state.ended_lease, state.reason = safety.ended_lease, safety.reason
            state.speed_scale = float(safety.reference.speed_scale)
            self._states.publish(state)

    def _on_command(self, command: ArmCommand) -> None:
        if self._loop is None or command.lease == self._safety.ended_lease != 0:
            return  # A command may still be on its way when its lease ends.
        stamp = seconds(command.header.stamp)
        if (owner := self._safety.owner) and stamp > owner.stamp:
            self._health.command_ages.append(max(0.0, self._safety.reading.stamp - stamp))
        try:
            horizon = TimedTargets.checked(
                command.joint_names, stamp, command.times, command.positions
            )
            self._safety.command(command.lease, stamp, horizon, time.monotonic(), command.sender)
        except InputError as error:
            message = f"Ignored a command from {command.sender!r}: {error}."
            self.get_logger().warning(message, throttle_duration_sec=2.0)
        self._loop.poll()

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node == self._identity.node:
            if beat.started_ns < self._identity.started_ns:
                raise InputError(
                    "Another arm_driver is running here. "
                    "Stop it, or use another namespace or ROS_DOMAIN_ID."
                )
        elif self._loop is not None:
            self._safety.note_heartbeat(beat.node, beat.started_ns, time.monotonic())

    def _on_tracks(self, tracks: Tracks) -> None:
        if self._loop is None or tracks.header.frame_id != TABLE:
            return
        places = track_channels(tracks)
        x, y = (places.get(name, math.nan) for name in mark_channels([self._mark]))
        self._hand_check.add_sighting(
            seconds(tracks.header.stamp) or self._safety.reading.stamp, x, y
        )
        owner = self._safety.owner
        if self._hand_check.offset and owner is not None and owner.lease == self._seeing_lease:
            self._safety.revoke(self._camera_fault)

    @property
    def _camera_fault(self) -> str:
        return (
            f"the camera sees the mark {self._mark} {1000 * self._hand_check.offset:.0f} mm from "
            "where the joints put the hand. If the camera was moved, run ffmodel calibrate table"
        )

    def _stop(self, *_: Any) -> None:
        self._stopped_early = self._loop is None
        if self._loop is not None:
            self._safety.stop(_STOP_REASON)

    async def _resume(self, *_: Any) -> None:
        stopped, self._stopped_early = self._stopped_early, False
        if self._loop is not None:
            stopped = self._safety.stopped
            await self._loop.resume()
        if stopped:
            self._resumed = time.monotonic()

    async def _claim(self, request: Any, response: Any) -> None:
        # The system's clock may be set at any time, so only the request's age is taken from it.
        asked = time.monotonic() - (time.time_ns() - request.asked_ns) / 1e9 * bool(
            request.asked_ns
        )
        await self._callers.require(request.caller)
        safety, limits = self._safety, self._safety.limits
        if asked < self._resumed and not safety.stopped:
            raise InputError("The arm holds: it was stopped after this motion was asked for.")
        if self._hand_check.offset and not request.without_camera:
            raise InputError(f"The arm holds: {self._camera_fault}.")
        grippers = zip(limits.names, limits.lower, limits.upper, strict=True)
        strokes = {name: (low, high) for name, low, high in list(grippers)[limits.arm.stop :]}
        require_fit(MotionExtent.from_claim(request), self._running.chain, strokes)
        owner = safety.claim(request.sender, request.channels, time.monotonic())
        self._caller = request.caller
        self._seeing_lease = 0 if request.without_camera else owner.lease
        response.lease, response.joint_names = owner.lease, list(owner.joints)
        response.grippers = [j for j in owner.joints if j not in limits.names[limits.arm]]
        speeds = safety.reference.speed_scale * limits.speed
        response.max_speeds = [float(speeds[limits.names.index(j)]) for j in owner.joints]

    async def _teach(self, request: Any, _: Any) -> None:
        if request.limp and self._arm.falls_when_limp and not request.arm_is_held:
            raise InputError("This arm falls without torque. Hold it, and set arm_is_held.")
        await self._running.set_teaching(request.limp)
        self._teacher.expect(request.limp and request.watched)

    async def _mind_teacher(self) -> None:
        if self._teacher.gone:
            self.get_logger().warning("The command that made the arm limp has gone.")
            await self._stiffen()
            self._teacher.expect(self._safety.teaching)

    async def _stiffen(self) -> None:
        try:
            await self._running.set_teaching(False)
        except InputError as error:
            self.get_logger().error(f"The arm is still limp, so keep holding it. {error}")


def main() -> NoReturn:
    """Run the node."""
    run_node(ArmDriver)
