"""An SO-100 or SO-101 on a serial port, and its leader arm on another."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node

from arm_driver.arms.base import Leader
from arm_driver.arms.servo_arm import ServoArm
from arm_driver.arms.transport import feetech_bus as sts
from arm_driver.arms.transport.calibrated_bus import FOLLOWER, LEADER, WHOLE_TURN, CalibratedBus
from arm_driver.arms.transport.servo_bus import RefusalError, Register
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_description.robot.calibration import TURN
from ff_model.arrays import Flags, Floats
from ff_model.errors import InputError, listing
from ff_ros.node.parameters import declare

_POSITION_MODE, _COUNTS_TURNS_BIT, _OVERLOADED_BIT = 0, 16, 32
_ALARMS = {
    1: "has the wrong voltage",
    2: "has a faulty encoder",
    4: "is too hot",
    8: "draws too much current",
}
# A calibrated range may end this many radians from the robot's limit, as printed arms differ.
_RANGE_TOLERANCE = 0.6
# The servos' own speed limit, over the safety layer's. It bounds what a damaged goal can do.
_SPEED_HEADROOM = 2.0


class FeetechArm(ServoArm):
    """Its joints' limits are those of its calibration. It stores nothing in the servos for good."""

    _bus: CalibratedBus
    _torque, _usual_port = sts.TORQUE, "/dev/ttyACM0"

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period)
        file = declare(node, "calibration", "", "LeRobot's file. By default it is found.")
        leader_port = declare(node, "leader", "", "The serial port of a leader arm.")
        leader_file = declare(node, "leader_calibration", "", "LeRobot's file of the leader.")
        grip = declare(node, "gripper_torque", 0.5, "The gripper's share of its full torque.")
        if not 0 < grip <= 1:
            raise InputError(f"gripper_torque must be above 0 and at most 1, not {grip}.")
        self._grip = math.ceil(1000 * grip)

        self._bus = bus = CalibratedBus(self._port, self._baud_rate, FOLLOWER, file)
        self.limits = _calibrated(limits, bus)
        node.get_logger().info(f"The follower on {bus.name} has the calibration {bus.file}.")
        if leader_port:
            leader = CalibratedBus(leader_port, self._baud_rate, LEADER, leader_file)
            _calibrated(limits, leader)
            self.leader = FeetechLeader(leader, bus.ends[:, -1])
            node.get_logger().info(f"The leader on {leader.name} has {leader.file}.")
        self._is_joint = np.arange(len(bus.ids)) < len(limits.chain.names)
        self._most_load = 10 * self._read(sts.OVERLOAD_PERCENT)
        # An overloaded servo drops to a fifth of its torque, so it is relieved in half that time.
        self._patience = self._read(sts.OVERLOAD_TIME) / 100 / 2
        self._at_ease, self._relieved = np.zeros(len(bus.ids)), -math.inf
        speeds = np.ceil(_SPEED_HEADROOM * limits.speed * TURN / math.tau).clip(max=2**15 - 1)
        self._speeds, self._own_speeds = speeds.astype(int), self._read(sts.SPEED_LIMIT)
        self._window = bus.ranges
        self._hold()

    def read(self) -> Reading | None:
        registers = sts.POSITION, sts.TORQUE, sts.SPEED_LIMIT, sts.LOAD, sts.STATUS
        if (state := self._bus.read_together(*registers)) is not None:
            self._measure(self._bus.radians(state[0]))
            if not self._limp:
                self._check_health(state)
        return self._reading

    def close(self) -> None:
        """Leave the servos as they were found, since LeRobot sets neither speed nor range."""
        with suppress(InputError):
            self._bus.write_confirmed(sts.SPEED_LIMIT, self._own_speeds.tolist())
            if self._powered:
                self._fit_window(self._read(sts.GOAL))

    def _send(self, positions: Floats) -> None:
        self._bus.write(sts.GOAL, self._bus.ticks(positions).clip(*self._window).tolist())

    def _prepare_torque(self) -> None:
        bus = self._bus
        bus.require_same_arm()
        if wrong := self._joints(self._read(sts.OPERATING_MODE) != _POSITION_MODE):
            raise InputError(
                f"The servo of {wrong} is not in position mode. Run lerobot-calibrate."
            )
        # These are lost with the power.
        bus.write_confirmed(sts.LOCK, [1] * len(bus.ids))
        bus.write_confirmed(sts.TORQUE_LIMIT, [self._grip], bus.ids[-1:])
        bus.write_confirmed(sts.SPEED_LIMIT, self._speeds.tolist())
        limp, phases = self._read(sts.TORQUE) != 1, self._read(sts.PHASE)
        # A servo that counts turns may go a whole turn to a goal beside it.
        self._write(sts.PHASE, phases & ~_COUNTS_TURNS_BIT, limp & (phases & _COUNTS_TURNS_BIT > 0))
        goals = np.where(limp, self._read(sts.POSITION) % TURN, self._read(sts.GOAL))
        self._fit_window(goals)
        self._write(sts.GOAL, goals.clip(*self._window), limp)
        self._at_ease[:] = time.monotonic()

    def _fit_window(self, goals: NDArray[Any]) -> None:
        """A servo takes no goal beyond its range, so one that was left there gets a whole turn."""
        ranges = self._bus.ranges
        wanted = np.where(goals.clip(*ranges) == goals, ranges, np.array(WHOLE_TURN)[:, None])
        registers = sts.LOWEST_GOAL, sts.HIGHEST_GOAL
        # If that is refused, it is still better to move into the range than to stay limp.
        with suppress(RefusalError):
            for register, ends in zip(registers, wanted, strict=True):
                self._write(register, ends, ends != self._read(register))
        self._window = np.array([self._read(register) for register in registers])

    def _check_health(self, state: NDArray[Any]) -> None:
        """A gripper is meant to stall. If its servo then eases off, it still holds its thing."""
        now, (ticks, torque, speeds, load, status) = time.monotonic(), state
        self._at_ease[np.abs(load) <= self._most_load] = now
        strained = (now - self._at_ease > self._patience) | (status & _OVERLOADED_BIT > 0)
        overloaded = strained & self._is_joint & (torque == 1)
        # A goal where it is takes the load off. In every cycle, that would let the arm sink.
        if overloaded.any() and now - self._relieved > self._patience.max():
            with suppress(InputError):
                self._write(sts.GOAL, (ticks % TURN).clip(*self._window), overloaded)
                self._relieved = now
        troubles = {words: status & bit > 0 for bit, words in _ALARMS.items()}
        troubles |= {"is overloaded": overloaded, "lost its torque": torque != 1}
        troubles["lost its power"] = speeds != self._speeds
        for words, flags in troubles.items():
            if flags.any() and not self.fault:
                self.fault = f"the servo of {self._joints(flags)} {words}"

    def _write(self, register: Register, values: NDArray[Any], chosen: Flags) -> None:
        if chosen.any():
            only = list(compress(self._bus.ids, chosen))
            self._bus.write_confirmed(register, values[chosen].tolist(), only)

    def _joints(self, flags: Flags) -> str:
        return ", ".join(compress(self.limits.names, flags))


class FeetechLeader(Leader):
    """Its joints' angles are the follower's, and its trigger's range spans the `jaws`' radians."""

    def __init__(self, bus: CalibratedBus, jaws: Floats) -> None:
        self._bus, self._jaws = bus, jaws
        self._last: Floats | None = None

    def begin(self) -> None:
        self._bus.require_same_arm()
        self._bus.write_confirmed(sts.TORQUE, [0] * len(self._bus.ids))
        self._last = None

    def read(self) -> Floats | None:
        if (ticks := self._bus.read(sts.POSITION)) is None:
            return None
        angles = self._bus.radians(np.array(ticks))
        # A wrist that is turned past its wrap must not send the follower's round the other way.
        self._last = angles if self._last is None else np.unwrap([self._last, angles], axis=0)[1]
        grip = np.interp(self._last[-1], self._bus.ends[:, -1], self._jaws)
        return np.append(self._last[:-1], grip)


def _calibrated(limits: Limits, bus: CalibratedBus) -> Limits:
    """The limits with the ranges that were measured. Raises InputError if they are not alike."""
    chain, joints = limits.chain, limits.arm
    if (len(chain.names), len(limits.names)) != (len(bus.ids) - 1, len(bus.ids)):
        raise InputError(
            f"The feetech arm has five joints and a gripper, not {listing(limits.names)}. "
            "Its robot is so101."
        )
    own, ends = np.array([chain.lower, chain.upper]), bus.ends[:, joints]
    # A joint's zero is the middle of its range, so a wrong range puts every pose wrong.
    if (apart := np.abs(ends - own).max(axis=0)).max() > _RANGE_TOLERANCE:
        i = int(apart.argmax())
        raise InputError(
            f"In {bus.file}, {chain.names[i]} goes from {ends[0, i]:.2f} to {ends[1, i]:.2f} rad, "
            f"but the robot's goes from {own[0, i]:.2f} to {own[1, i]:.2f}. Run lerobot-calibrate "
            "from the middle pose, and move each joint from end to end. The robot must have its "
            "zeros in the middle, as so101 has."
        )
    # LeRobot does not measure the wrist's roll.
    lower, upper = np.where(np.ptp(bus.ranges, axis=0)[joints] == TURN - 1, own, ends)
    return replace(
        limits,
        chain=replace(chain, lower=lower, upper=upper),
        lower=np.append(lower, limits.lower[-1]),
        upper=np.append(upper, limits.upper[-1]),
    )
