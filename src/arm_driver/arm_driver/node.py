"""The node arm_driver: the safety layer between `arm/command` and one arm."""

import time
from collections.abc import Callable
from typing import Any, NoReturn

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from arm_driver.arms.base import SimulatedArm
from arm_driver.horizon import Horizon
from arm_driver.parameters import create_arm, declare_limits
from arm_driver.safety import SafetyLayer
from arm_driver.simulation.lock_step import LockStep
from arm_driver.simulation.person import Person
from ff_interfaces.msg import ArmCommand, ArmState, Heartbeat
from ff_interfaces.srv import ClaimArm, ReleaseArm, SetTeaching
from ff_model.errors import InputError
from ff_ros import heartbeat, qos
from ff_ros.messages import answering, header_at, seconds
from ff_ros.startup import declare, declare_positive, run_node

_STATE_PERIOD = 0.5


class ArmDriver(Node):
    """Moves the arm for one sender at a time, and holds it otherwise."""

    def __init__(self) -> None:
        super().__init__("arm_driver")
        self._kind = declare(self, "arm", "sim", "The kind of arm.")
        self._period = 1 / declare_positive(self, "rate", 50.0, "Updates of the servos a second.")
        limits = declare_limits(self)
        self._arm = create_arm(self, self._kind, limits)
        reading = self._arm.read()
        assert reading is not None
        self._safety = SafetyLayer(limits, reading)
        self._shown: tuple[Any, ...] = ()
        self._identity = heartbeat.start_heartbeat(self, self._between_ticks)

        self._joint_states = self.create_publisher(JointState, "joint_states", qos.STREAM)
        self._states = self.create_publisher(ArmState, "arm/state", qos.LATCHED)
        self.create_subscription(ArmCommand, "arm/command", self._on_command, qos.STREAM)
        self.create_subscription(Heartbeat, heartbeat.TOPIC, self._on_heartbeat, qos.SENSOR)
        self._serve(ClaimArm, "arm/claim", self._claim)
        self._serve(
            ReleaseArm, "arm/release", lambda request, _: self._safety.release(request.lease)
        )
        self._serve(SetTeaching, "arm/teach", self._teach)
        self._serve(Trigger, "arm/stop", lambda *_: self._safety.stop("arm/stop was called"))
        self._serve(Trigger, "arm/resume", lambda *_: self._safety.resume())

        assert isinstance(self._arm, SimulatedArm)
        self._person = Person(self._arm)
        self._lock_step = None
        if self._arm.lock_step:
            self._lock_step = LockStep(self._arm, self._safety, self._period, self._tick)
        else:
            heartbeat.steady_timer(self, self._period, self._tick_in_real_time)

    def _serve(self, kind: Any, name: str, handle: Callable[[Any, Any], None]) -> None:
        def handle_and_show(request: Any, response: Any) -> None:
            handle(request, response)
            self._between_ticks()

        self.create_service(kind, name, answering(handle_and_show))

    def _tick_in_real_time(self) -> None:
        self._observe()
        self._tick(self._safety.longest_silence(time.monotonic()), lambda: None)

    def _tick(self, silence: tuple[float, str], then: Callable[[], None]) -> None:
        safety = self._safety
        safety.update(safety.reading.stamp, self._period, silence)
        self._arm.write(safety.limiter.position, safety.limiter.velocity)
        self._person.update(safety.reading.stamp + self._period, safety.reading.positions)

        def finish() -> None:
            self._observe()
            self._show_state()
            then()

        self._arm.advance(self._period, finish)

    def _observe(self) -> None:
        reading, previous = self._arm.read(), self._safety.reading
        self._safety.observe(reading)
        if reading.stamp != previous.stamp:
            names = list(self._safety.limits.names)
            self._joint_states.publish(
                JointState(
                    header=header_at(reading.stamp), name=names, position=reading.positions.tolist()
                )
            )

    def _between_ticks(self) -> None:
        self._show_state()
        if self._lock_step is not None:
            self._lock_step.poll()

    def _show_state(self) -> None:
        safety, owner = self._safety, self._safety.owner
        shown = (
            safety.mode,
            owner and owner.lease,
            safety.lagging,
            time.monotonic() // _STATE_PERIOD,
        )
        if shown != self._shown:
            self._shown = shown
            state = ArmState(header=header_at(safety.reading.stamp), mode=safety.mode.value)
            state.arm, state.joint_names = self._kind, list(safety.limits.names)
            state.owner, state.lease = (owner.name, owner.lease) if owner else ("", 0)
            state.lagging, state.ended_lease, state.reason = (
                safety.lagging,
                safety.ended_lease,
                safety.reason,
            )
            self._states.publish(state)

    def _on_command(self, command: ArmCommand) -> None:
        stamp = seconds(command.header.stamp)
        if command.lease == self._safety.ended_lease != 0:
            return  # It was on its way when the lease ended.
        try:
            horizon = Horizon.checked(command.joint_names, stamp, command.times, command.positions)
            self._safety.command(command.lease, stamp, horizon, time.monotonic())
        except InputError as error:
            message = f"Ignored a command from {command.sender!r}: {error}."
            self.get_logger().warning(message, throttle_duration_sec=2.0)
        if self._lock_step is not None:
            self._lock_step.poll()

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node != self._identity.node:
            self._safety.hear(beat.node, beat.started_ns, time.monotonic())
        elif beat.started_ns < self._identity.started_ns:
            raise InputError(
                "Another arm_driver is running here. Stop it, or use another namespace or ROS_DOMAIN_ID."
            )

    def _claim(self, request: Any, response: Any) -> None:
        owner = self._safety.claim(request.sender, request.channels, time.monotonic())
        limits = self._safety.limits
        response.lease, response.joint_names = owner.lease, list(owner.joints)
        response.max_speeds = [float(limits.speed[limits.names.index(j)]) for j in owner.joints]

    def _teach(self, request: Any, _: Any) -> None:
        self._safety.set_teaching(request.limp)
        self._arm.write(self._safety.limiter.position, self._safety.limiter.velocity)
        self._arm.set_limp(request.limp)
        self._person.let_go()


def main() -> NoReturn:
    """Run the node."""
    run_node(ArmDriver)
