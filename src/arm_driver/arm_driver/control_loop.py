"""The driver's cycle: read the joints, ask the safety layer, write the servos."""

import time
from collections.abc import Callable
from dataclasses import replace

from sensor_msgs.msg import JointState

from arm_driver.arms.base import Arm, SimulatedArm
from arm_driver.safety.layer import SafetyLayer, Silence
from arm_driver.safety.readings import Reading
from arm_driver.simulation.lock_step import LockStep
from arm_driver.simulation.services import SimServices
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.timers import steady_timer, until
from ff_ros.topics.description import publish_description
from ff_ros.topics.messages import header_at

_BLIND_SECONDS = 0.5
_SETTLING_SECONDS = 1.0


class ControlLoop:
    """Runs in real time or, for a simulator, in lock step. `on_tick` is called after each cycle."""

    def __init__(self, arm: Arm, first: Reading, on_tick: Callable[[], None]) -> None:
        self.safety = SafetyLayer(arm.limits, first, arm.listener.sources if arm.listener else str)
        self._arm, self._on_tick = arm, on_tick
        self._person = SimServices(arm) if isinstance(arm, SimulatedArm) else None
        self._joint_states = None
        if not arm.owns_joint_states:
            self._joint_states = arm.node.create_publisher(JointState, "joint_states", qos.STREAM)
        limits, joints = arm.limits, arm.limits.arm
        self.chain = replace(
            limits.chain, names=limits.names[joints], max_speed=limits.speed[joints]
        )
        publish_description(arm.node, self.chain, limits.floor)
        self._lock_step = None
        self._last_tick = self._own_time()
        if isinstance(arm, SimulatedArm) and arm.lock_step:
            self._lock_step = LockStep(arm, self.safety, self._tick)
        else:
            steady_timer(arm.node, arm.period, self._tick_in_real_time)

    @property
    def at_rest(self) -> bool:
        """Whether the arm is not moving, or time stands still."""
        return self._lock_step is not None or not self.safety.limiter.velocity.any()

    def poll(self) -> None:
        """In lock step, run a frame that was waiting for an answer."""
        if self._lock_step is not None:
            self._lock_step.poll()

    async def set_teaching(self, limp: bool) -> None:
        """The reference follows the arm from before its torque goes until after it is back."""
        safety, was_teaching = self.safety, self.safety.teaching
        if limp == was_teaching:
            return
        await self._require_known_pose(limp)
        safety.set_teaching(True)
        self._write()
        try:
            await self._arm.set_limp(limp)
        except Exception:
            safety.set_teaching(was_teaching)
            raise
        self._observe()
        safety.set_teaching(limp)
        if self._person is not None:
            self._person.let_go()

    async def resume(self) -> None:
        """Release a stop. After a fault, the torque first returns where the arm now is."""
        if self._arm.fault and not self.safety.teaching:
            await self._arm.set_limp(False)
        self.safety.resume()

    async def _require_known_pose(self, going_limp: bool) -> None:
        """The reference takes the measured pose under torque, so that must be true."""
        safety, joints, falls = self.safety, self.safety.joints, self._arm.falls_when_limp

        def obstacle() -> str:
            if joints.contradiction:
                return safety.contradiction
            if falls and time.monotonic() - joints.received > _BLIND_SECONDS:
                return "the joint states are stale"
            unsteady = joints.doubting or (falls and going_limp and joints.at_rest() is None)
            return "the joint states do not come to rest" * unsteady

        if self._person is None and obstacle():
            await until(self._arm.node, lambda: not obstacle(), _SETTLING_SECONDS)
            if reason := obstacle():
                raise InputError(f"Switching the torque would jolt the arm: {reason}.")

    def _tick_in_real_time(self) -> None:
        self._observe()
        self._tick(self.safety.longest_silence(time.monotonic()), lambda: None)

    def _tick(self, silence: Silence, then: Callable[[], None]) -> None:
        arm, safety = self._arm, self.safety
        if arm.fault:
            safety.stop(arm.fault)
        safety.reference.speed_scale = arm.speed_scale
        now, last = self._own_time(), self._last_tick
        self._last_tick = now
        # A late cycle does not catch up: the servos would take it as one big step.
        dt = arm.period if self._lock_step else min(now - last, 1.5 * arm.period)
        age = 0 if self._person else time.monotonic() - safety.reading.received
        safety.update(safety.reading.stamp + age, max(dt, 1e-6), silence)
        if safety.reference.active:
            self._write()
        if isinstance(arm, SimulatedArm) and self._person is not None:
            self._person.update(safety.reading.stamp + arm.period, safety.reading.positions)
            arm.advance(lambda: self._finish_simulated(then))
        else:
            self._on_tick()

    def _finish_simulated(self, then: Callable[[], None]) -> None:
        self._observe()
        self._on_tick()
        then()

    def _own_time(self) -> float:
        """Simulated time may run at any speed. A real arm's stamps may jitter or stall."""
        return self.safety.reading.stamp if self._person else time.monotonic()

    def _write(self) -> None:
        self._arm.write(self.safety.limiter.position, self.safety.limiter.velocity)

    def _observe(self) -> None:
        arm, previous = self._arm, self.safety.reading
        if (reading := arm.read()) is None:
            return
        for each in arm.listener.take() if arm.listener else [reading]:
            self.safety.observe(each)
        if self._joint_states is not None and reading.stamp != previous.stamp:
            state = JointState(header=header_at(reading.stamp), name=list(arm.limits.names))
            state.position = reading.positions.tolist()
            self._joint_states.publish(state)
