"""An OpenMANIPULATOR-X, or another chain of X-series servos, on a serial port."""

import math
import time

import numpy as np
from rclpy.node import Node

from arm_driver.arms import dynamixel_bus as table
from arm_driver.arms.base import Arm
from arm_driver.limiter import Limits
from arm_driver.safety import Reading
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_ros.startup import declare

_TICKS_PER_RADIAN = 4096 / math.tau
_ZERO_TICKS = 2048
_POSITION_MODES = (3, 4, 5)
_HEALTH_SECONDS = 0.25


class DynamixelArm(Arm):
    """Switches the torque on where the arm is found, and never off but for teaching."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period)
        port = declare(node, "port", "/dev/ttyUSB0", "The serial port.")
        baud_rate = declare(node, "baud_rate", 1_000_000, "The servos' baud rate.")
        count = len(limits.names)
        ids = declare(
            node, "ids", [*range(11, 11 + count)], "The servo of each joint, then each gripper."
        )
        zeros = declare(
            node, "zero_ticks", [_ZERO_TICKS] * count, "Each servo's position at 0 rad."
        )
        turned = declare(
            node, "reversed", [False] * count, "Whether each servo turns against its joint."
        )
        if not len(set(ids)) == len(ids) == len(zeros) == len(turned) == count:
            raise InputError(
                f"ids, zero_ticks and reversed need a value for each of {listing(limits.names)}."
            )
        self._zeros, self._scale = np.array(zeros), np.where(turned, -1, 1) * _TICKS_PER_RADIAN

        self._bus = table.Bus(port, baud_rate, ids)
        modes = self._bus.read_surely(table.OPERATING_MODE)
        if wrong := self._servos([mode not in _POSITION_MODES for mode in modes]):
            raise InputError(f"Set the operating mode of servo {wrong} to position control.")
        self._reading: Reading | None = None
        self._limp, self._next_check = False, 0.0
        self._stiffen()

    def read(self) -> Reading | None:
        if (ticks := self._bus.read(table.POSITION)) is not None:
            stamp = self.node.get_clock().now().nanoseconds / 1e9
            self._reading = Reading(stamp, (ticks - self._zeros) / self._scale, time.monotonic())
            if time.monotonic() > self._next_check and not (self._limp or self.fault):
                self._check_health()
        return self._reading

    def write(self, positions: Floats, velocities: Floats) -> None:
        # Newer firmware switches the torque on by itself when it gets a goal.
        if not (self._limp or self.fault):
            goals = np.rint(self._zeros + self._scale * positions).astype(int)
            self._bus.write(table.GOAL, goals.tolist())

    async def set_limp(self, limp: bool) -> None:
        if not limp:
            self._stiffen()
            return
        try:
            self._bus.write_surely(table.TORQUE, [0] * len(self._bus.ids))
            self._limp = True
        except InputError:
            self.fault = "the torque may be off: the servos stopped answering"
            raise

    def _stiffen(self) -> None:
        """Torque on, with no jolt: a limp servo's goal is first set to where it is."""
        bus, count = self._bus, len(self._bus.ids)
        if failed := self._servos(bus.read_surely(table.HARDWARE_ERROR)):
            raise InputError(
                f"Servo {failed} reports a hardware error. Park the arm, and cycle its power."
            )
        # A tripped watchdog locks the goals. We need none: a goal is never more than a period away.
        bus.write_surely(table.WATCHDOG, [0] * count)
        stiff = bus.read_surely(table.TORQUE)
        if not all(stiff):
            goals = np.where(stiff, bus.read_surely(table.GOAL), bus.read_surely(table.POSITION))
            bus.write_surely(table.GOAL, goals.tolist())
            bus.write_surely(table.TORQUE, [1] * count)
        self._limp, self.fault = False, ""
        self.read()

    def _check_health(self) -> None:
        """A servo drops its torque on a hardware error, and when its power fails."""
        stiff = self._bus.read(table.TORQUE)
        if stiff is None:
            return
        self._next_check = time.monotonic() + _HEALTH_SECONDS
        if not all(stiff) and stiff == self._bus.read(table.TORQUE):
            self.fault = f"servo {self._servos([not each for each in stiff])} lost its torque"

    def _servos(self, flags: list[int] | list[bool]) -> str:
        return ", ".join(
            str(servo) for servo, flag in zip(self._bus.ids, flags, strict=True) if flag
        )
