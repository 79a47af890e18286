"""An OpenMANIPULATOR-X, or another chain of X-series servos, on a serial port."""

import math
import time
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node

from arm_driver.arms.servo_arm import ServoArm
from arm_driver.arms.transport import dynamixel_bus as dxl
from arm_driver.arms.transport.servo_bus import RefusalError
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_ros.node.parameters import declare

_TURN = 4096
_ZERO_TICKS = _TURN // 2
_ONE_TURN_MODE, _MANY_TURNS_MODE, _CURRENT_LIMITED_MODE = _POSITION_MODES = (3, 4, 5)
_REVERSE_BIT = 1
# A servo that a person moves across its wrap just as the torque returns would swing a full turn.
_WRAP_MARGIN_TICKS = 128
_HEALTH_SECONDS = 0.25


class DynamixelArm(ServoArm):
    """A servo forgets its whole turns when its mode or power changes.

    `_turns` has them, in ticks.
    """

    _torque, _usual_port = dxl.TORQUE, "/dev/ttyUSB0"

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period)
        count = len(limits.names)
        ids = declare(
            node, "ids", [*range(11, 11 + count)], "The servo of each joint, then each gripper."
        )
        self._require_one_each("ids", ids)
        if len(set(ids)) < count:
            raise InputError(f"ids has a servo twice: {ids}.")
        zeros = declare(
            node, "zero_ticks", [_ZERO_TICKS] * count, "Each servo's position at 0 rad."
        )
        self._require_one_each("zero_ticks", zeros)
        self._grip = declare(
            node, "gripper_current", 200, "A gripper's most current, in its servo's units."
        )
        if not 0 < self._grip < 2**15:
            raise InputError(f"gripper_current must be from 1 to 32767, not {self._grip}.")

        self._bus = dxl.Bus(self._port, self._baud_rate, ids)
        self._own_modes = self._read(dxl.OPERATING_MODE)
        if wrong := self._servos(~np.isin(self._own_modes, _POSITION_MODES)):
            raise InputError(f"Set the operating mode of servo {wrong} to position control.")
        self._is_gripper = np.arange(count) >= len(limits.chain.names)
        # ROBOTIS's gripper opens clockwise. Its own software stores that in the servo, if it ran.
        usual = self._is_gripper & (self._read(dxl.DRIVE_MODE) & _REVERSE_BIT == 0)
        turned = declare(
            node, "reversed", usual.tolist(), "Whether each servo counts against its joint."
        )
        self._require_one_each("reversed", turned)
        self._zeros, self._scale = np.array(zeros), np.where(turned, -1, 1) * _TURN / math.tau
        self._turns = np.zeros(count, int)
        self._ends = np.sort(self._zeros + self._scale * [limits.lower, limits.upper], axis=0)
        homing = self._read(dxl.HOMING_OFFSET)
        self._wraps = homing, homing + _TURN - 1
        self._window = self._read(dxl.LOWEST_GOAL), self._read(dxl.HIGHEST_GOAL)
        self._modes = self._own_modes.copy()

        self._next_check = 0.0
        self._require_no_error()
        self._choose_gripper_modes()
        self._hold()

    def read(self) -> Reading | None:
        if (ticks := self._bus.read(dxl.POSITION)) is not None:
            self._measure((ticks + self._turns - self._zeros) / self._scale)
            if time.monotonic() > self._next_check and self._powered:
                self._check_health()
        return self._reading

    def _send(self, positions: Floats) -> None:
        goals = np.rint(self._zeros + self._scale * positions).astype(int) - self._turns
        goals = np.where(self._modes == _ONE_TURN_MODE, np.clip(goals, *self._window), goals)
        self._bus.write(dxl.GOAL, goals.tolist())

    def _choose_gripper_modes(self) -> None:
        """In any other mode a gripper squeezes with all its strength, until it overloads."""
        unlimited = self._is_gripper & (self._modes != _CURRENT_LIMITED_MODE)
        for index in np.flatnonzero(unlimited).tolist():
            self._bus.write_confirmed(dxl.TORQUE, [0], [self._bus.ids[index]])
            # The XL430 and its like cannot sense current, and have no such mode.
            with suppress(RefusalError):
                self._set_mode(index, _CURRENT_LIMITED_MODE)
                self._own_modes[index] = _CURRENT_LIMITED_MODE

    def _prepare_torque(self) -> None:
        self._require_no_error()
        bus, count = self._bus, len(self._bus.ids)
        # A tripped watchdog locks the goals. We need none: a goal is never more than a period away.
        bus.write_confirmed(dxl.WATCHDOG, [0] * count)
        limp = self._read(dxl.TORQUE) == 0
        if limp.any():
            true_ticks = self._true_ticks(limp)
            for index in np.flatnonzero(limp).tolist():
                self._set_mode(index, self._mode_at(index, true_ticks[index]))
            self._set_goals(limp, true_ticks)
        # Both limits are lost with the power, and with a change of mode.
        for index in np.flatnonzero(self._is_gripper).tolist():
            senses = self._modes[index] == _CURRENT_LIMITED_MODE
            limit = dxl.GOAL_CURRENT if senses else dxl.GOAL_PWM
            bus.write_confirmed(limit, [self._grip], [bus.ids[index]])

    def _true_ticks(self, limp: NDArray[np.bool_]) -> NDArray[Any]:
        """Positions with their whole turns. After a power cut, the joints' ranges tell those."""
        ticks = self._read(dxl.POSITION)
        if self._limp and not self.fault:
            return ticks + self._turns
        counted = (ticks < self._wraps[0]) | (ticks > self._wraps[1])
        middle = np.where(np.isfinite(self._ends), self._ends, ticks + self._turns).mean(axis=0)
        guessed = np.where(counted, self._turns, _whole_turns(middle - ticks))
        return ticks + np.where(limp, guessed, self._turns)

    def _mode_at(self, index: int, ticks: int) -> int:
        """The servo's own mode, unless that cannot hold it here, or reach its whole range."""
        first, last = (wrap[index] for wrap in self._wraps)
        fits = (
            first + _WRAP_MARGIN_TICKS <= ticks <= last - _WRAP_MARGIN_TICKS
            and self._window[0][index] <= ticks <= self._window[1][index]
            and first - 2 < self._ends[0, index]
            and self._ends[1, index] < last + 2
        )
        own = int(self._own_modes[index])
        return own if fits or own != _ONE_TURN_MODE else _MANY_TURNS_MODE

    def _set_mode(self, index: int, mode: int) -> None:
        if self._modes[index] != mode:
            servo = self._bus.ids[index]
            self._bus.write_confirmed(dxl.OPERATING_MODE, [mode], [servo])
            self._modes[index] = mode
            self.node.get_logger().info(f"Set servo {servo} to the operating mode {mode}.")

    def _set_goals(self, limp: NDArray[np.bool_], true_ticks: NDArray[Any]) -> None:
        """In the mode of one turn, a servo drops its count of turns only as its torque returns."""
        ticks = self._read(dxl.POSITION)
        turns = _whole_turns(true_ticks - ticks)
        self._turns[limp] = np.where(self._modes == _ONE_TURN_MODE, 0, turns)[limp]
        only = np.array(self._bus.ids)[limp].tolist()
        self._bus.write_confirmed(dxl.GOAL, (ticks + turns - self._turns)[limp].tolist(), only)

    def _require_no_error(self) -> None:
        if failed := self._servos(self._read(dxl.HARDWARE_ERROR)):
            raise InputError(
                f"Servo {failed} reports a hardware error. Park the arm, and cycle its power."
            )

    def _require_one_each(self, parameter: str, values: list[Any]) -> None:
        if len(values) != len(self.limits.names):
            raise InputError(f"{parameter} needs a value for each of {listing(self.limits.names)}.")

    def _check_health(self) -> None:
        """A servo drops its torque on a hardware error, and when its power fails."""
        powered = self._bus.read(dxl.TORQUE)
        if powered is None:
            return
        self._next_check = time.monotonic() + _HEALTH_SECONDS
        if not all(powered) and powered == self._bus.read(dxl.TORQUE):
            self.fault = f"servo {self._servos(np.logical_not(powered))} lost its torque"

    def _servos(self, flags: NDArray[Any]) -> str:
        return ", ".join(str(self._bus.ids[index]) for index in np.flatnonzero(flags))


def _whole_turns(ticks: NDArray[Any]) -> NDArray[Any]:
    return _TURN * np.rint(ticks / _TURN).astype(int)
