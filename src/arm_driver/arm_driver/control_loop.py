"""The driver's cycle: read the joints, ask the safety layer, write the servos."""

import time
from collections.abc import Callable
from dataclasses import replace

from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState

from arm_driver.arms.base import Arm, SimulatedArm
from arm_driver.safety.layer import SafetyLayer, Silence
from arm_driver.safety.leading import Leading
from arm_driver.simulation.lock_step import LockStep
from arm_driver.simulation.services import SimServices
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.timers import steady_timer, until
from ff_ros.topics.description import publish_description
from ff_ros.topics.messages import header_at
from ff_ros.topics.names import SENT_TOPIC

# The torque is not switched on joint states that are older than this.
_STALE_SECONDS = 0.5
# It waits this long for them to become fresh and steady.
_SETTLING_SECONDS = 1.0


class ControlLoop:
    """Runs in real time or, for a simulator, in lock step. `on_tick` is called after each cycle.

    `chain` is the arm's, with the joint names and speed limits of the driver's parameters.
    """

    def __init__(self, arm: Arm, on_tick: Callable[[], None]) -> None:
        self.arm, self._on_tick = arm, on_tick
        limits, joints = arm.limits, arm.limits.arm
        self.chain = replace(
            limits.chain, names=limits.names[joints], max_speed=limits.speed[joints]
        )
        self._safety: SafetyLayer | None = None
        self._sim_services: SimServices | None = None
        self._lock_step: LockStep | None = None
        self._joint_states: Publisher | None = None
        self._leading: Leading | None = None
        self._sent = arm.leader and arm.node.create_publisher(JointState, SENT_TOPIC, qos.STREAM)
        self._early_stop, self._last_tick = "", 0.0

    @property
    def ready(self) -> bool:
        """Whether the arm has given its first reading, and the loop runs."""
        return self._safety is not None

    @property
    def safety(self) -> SafetyLayer:
        """Raises InputError until the loop is `ready`."""
        if self._safety is None:
            raise InputError(f"The driver is still waiting for {self.arm.awaited}.")
        return self._safety

    @property
    def at_rest(self) -> bool:
        """Whether the arm is not moving, or time stands still."""
        return self._lock_step is not None or not self.safety.limiter.velocity.any()

    def try_start(self) -> bool:
        """Start the loop if the arm has a reading, and return whether it did."""
        arm = self.arm
        if (first := arm.read()) is None:
            return False
        self._safety = SafetyLayer(arm.limits, first, arm.listener.sources if arm.listener else str)
        if self._early_stop:
            self.safety.stop(self._early_stop)
        if isinstance(arm, SimulatedArm):
            self._sim_services = SimServices(arm)
        if not arm.owns_joint_states:
            self._joint_states = arm.node.create_publisher(JointState, "joint_states", qos.STREAM)
        publish_description(arm.node, self.chain, arm.limits.floor, arm.limits.scene)
        self._last_tick = self._own_time()
        if isinstance(arm, SimulatedArm) and arm.lock_step:
            self._lock_step = LockStep(arm, self.safety, self._tick)
        else:
            steady_timer(arm.node, arm.period, self._tick_in_real_time)
        return True

    def poll(self) -> None:
        """In lock step, run a frame that was waiting for an answer."""
        if self._lock_step is not None:
            self._lock_step.poll()

    async def set_teaching(self, limp: bool) -> None:
        """Switch the torque off or on. The reference follows the arm throughout the switch."""
        safety, was_teaching = self.safety, self.safety.teaching
        if limp == was_teaching:
            return
        await self._require_known_pose(limp)
        safety.set_teaching(True)
        self._write()
        try:
            await self.arm.set_limp(limp)
        except Exception:
            safety.set_teaching(was_teaching)
            raise
        self._observe()
        safety.set_teaching(limp)
        if self._sim_services is not None:
            self._sim_services.let_go()

    def set_leading(self, leading: bool) -> None:
        """Have the arm follow its leader, or hold. Raises InputError if it cannot follow."""
        if self.arm.leader is None:
            raise InputError("This arm has no leader.")
        if leading:
            self.arm.leader.begin()
            self._leading = Leading(self.safety, time.monotonic())
        elif self._leading is not None:
            self._leading.end()

    def stop(self, reason: str) -> None:
        """Latch a stop. One that comes before the loop is `ready` is kept for then."""
        if self.ready:
            self.safety.stop(reason)
        else:
            self._early_stop = reason

    async def resume(self) -> bool:
        """Release a stop, and return whether there was one.

        After a fault, the torque first returns where the arm now is.
        """
        stopped, self._early_stop = bool(self._early_stop), ""
        if self.ready:
            stopped = self.safety.stopped
            if self.arm.fault and not self.safety.teaching:
                await self.arm.set_limp(False)
                self.safety.reference.lose_sync()
                if self.arm.fault:
                    raise InputError(f"The arm stays stopped: {self.arm.fault}.")
            self.safety.resume()
        return stopped

    async def _require_known_pose(self, going_limp: bool) -> None:
        """The reference is about to take the measured pose, so a false one would jolt the arm."""
        safety, joints, falls = self.safety, self.safety.joints, self.arm.falls_when_limp

        def obstacle() -> str:
            if joints.contradiction:
                return safety.contradiction
            if falls and time.monotonic() - joints.received > _STALE_SECONDS:
                return "the joint states are stale"
            unsteady = joints.doubting or (falls and going_limp and joints.at_rest() is None)
            return "the joint states do not come to rest" if unsteady else ""

        if self._sim_services is None and obstacle():
            await until(self.arm.node, lambda: not obstacle(), _SETTLING_SECONDS)
            if reason := obstacle():
                raise InputError(f"Switching the torque would jolt the arm: {reason}.")

    def _tick_in_real_time(self) -> None:
        last = self.safety.reading.stamp
        self._observe()
        leading, leader = self._leading, self.arm.leader
        led = leading is not None and leading.active
        if leading and led and leader and (pose := leader.read()) is not None:
            leading.follow(pose, time.monotonic())
        self._tick(self.safety.longest_silence(time.monotonic()), lambda: None)
        if led and self._sent and self.safety.reading.stamp != last:
            self._publish(self._sent, self.safety.reading.stamp, self.safety.limiter.position)

    def _tick(self, silence: Silence, then: Callable[[], None]) -> None:
        arm, safety = self.arm, self.safety
        if arm.fault:
            if safety.reason != arm.fault:
                arm.node.get_logger().error(f"The arm is stopped: {arm.fault}.")
            safety.stop(arm.fault)
        safety.reference.speed_scale = arm.speed_scale
        now, last = self._own_time(), self._last_tick
        self._last_tick = now
        # A late cycle does not catch up: the servos would take it as one big step.
        dt = arm.period if self._lock_step else min(now - last, 1.5 * arm.period)
        age = 0 if self._sim_services else time.monotonic() - safety.reading.received
        safety.update(safety.reading.stamp + age, max(dt, 1e-6), silence)
        if safety.reference.active:
            self._write()
        if isinstance(arm, SimulatedArm) and self._sim_services is not None:
            self._sim_services.update(safety.reading.stamp + arm.period, safety.reading.positions)
            arm.advance(lambda: self._finish_simulated(then))
        else:
            self._on_tick()

    def _finish_simulated(self, then: Callable[[], None]) -> None:
        self._observe()
        self._on_tick()
        then()

    def _own_time(self) -> float:
        """A simulator's stamps, or else the steady clock: a real arm's stamps jitter or stall."""
        return self.safety.reading.stamp if self._sim_services else time.monotonic()

    def _write(self) -> None:
        self.arm.write(self.safety.limiter.position, self.safety.limiter.velocity)

    def _observe(self) -> None:
        arm, previous = self.arm, self.safety.reading
        if (reading := arm.read()) is None:
            return
        for each in arm.listener.take() if arm.listener else [reading]:
            self.safety.observe(each)
        if self._joint_states is not None and reading.stamp != previous.stamp:
            self._publish(self._joint_states, reading.stamp, reading.positions)

    def _publish(self, publisher: Publisher, stamp: float, positions: Floats) -> None:
        state = JointState(header=header_at(stamp), name=list(self.arm.limits.names))
        state.position = positions.tolist()
        publisher.publish(state)
