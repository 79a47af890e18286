"""What the arms on a serial bus of servos share."""

import time
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node

from arm_driver.arms.base import Arm
from arm_driver.arms.transport.servo_bus import Register, ServoBus
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.node.parameters import declare


class ServoArm(Arm):
    """Switches the torque on where the arm is found, and off only for teaching.

    A subclass opens `_bus`, and then calls `_hold`. `_torque` is its servos' switch.
    """

    _bus: ServoBus
    _torque: Register
    _usual_port: str

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period)
        self._port = declare(node, "port", self._usual_port, "The serial port.")
        self._baud_rate = declare(node, "baud_rate", 1_000_000, "The servos' baud rate.")
        self._reading: Reading | None = None
        self._limp = False

    def write(self, positions: Floats, velocities: Floats) -> None:
        # A goal can switch a servo's torque on by itself.
        if self._powered:
            self._send(positions)

    async def set_limp(self, limp: bool) -> None:
        if not limp:
            self._hold()
            return
        try:
            self._bus.write_confirmed(self._torque, [0] * len(self._bus.ids))
            self._limp = True
        except InputError:
            self.fault = "the torque may be off: the servos stopped answering"
            raise

    @abstractmethod
    def _send(self, positions: Floats) -> None:
        """Write the goals for a reference."""

    @abstractmethod
    def _prepare_torque(self) -> None:
        """Set each limp servo's goal to where it is, so that its torque returns with no jolt."""

    @property
    def _powered(self) -> bool:
        return not (self._limp or self.fault)

    def _hold(self) -> None:
        self._prepare_torque()
        self._bus.write_confirmed(self._torque, [1] * len(self._bus.ids))
        self._limp, self.fault = False, ""
        self.read()

    def _measure(self, angles: Floats) -> None:
        stamp = self.node.get_clock().now().nanoseconds / 1e9
        self._reading = Reading(stamp, angles, time.monotonic())

    def _read(self, register: Register) -> NDArray[Any]:
        return np.array(self._bus.read_confirmed(register))
