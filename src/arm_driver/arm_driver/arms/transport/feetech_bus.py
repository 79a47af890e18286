"""STS servos on a serial port, over Feetech's SDK."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arm_driver.arms.transport.servo_bus import Register, ServoBus
from ff_model.errors import InputError

try:
    from scservo_sdk import GroupSyncRead, GroupSyncWrite, PortHandler, sms_sts
except ImportError as error:
    # LeRobot installs an older SDK under the same name, which lacks sms_sts.
    raise InputError(
        "The feetech arm needs Feetech's SDK, in an environment without LeRobot's: "
        "pip install ftservo-python-sdk"
    ) from error

LOWEST_GOAL = Register(9, 2)
HIGHEST_GOAL = Register(11, 2)
PHASE = Register(18, 1)
HOMING_OFFSET = Register(31, 2)
OPERATING_MODE = Register(33, 1)
OVERLOAD_TIME = Register(35, 1)
"""In hundredths of a second."""
OVERLOAD_PERCENT = Register(36, 1)
TORQUE = Register(40, 1)
GOAL = Register(42, 2)
SPEED_LIMIT = Register(46, 2)
"""In ticks a second. 0 is none."""
TORQUE_LIMIT = Register(48, 2)
"""In thousandths, as is the load."""
LOCK = Register(55, 1)
"""While it is 1, a change below address 40 lasts only until the power goes."""
POSITION = Register(56, 2, drift=64)
LOAD = Register(60, 2)
STATUS = Register(65, 1)

# An answer does not name its address. These two blocks differ in length, and nothing else is read,
# so a late answer is never taken for another register's.
_STORED, _LIVE = range(9, 37), range(40, 66)
_SIGN_BITS = {HOMING_OFFSET: 11, GOAL: 15, POSITION: 15, LOAD: 10}
_PATIENCE_MS = 20


class _Port(PortHandler):
    """The SDK spins for 50 ms on a lost answer. Two such in a row would brake the arm."""

    def setupPort(self, baud_rate: int) -> bool:  # noqa: N802
        super().setupPort(baud_rate)
        self.ser.timeout, self.ser.write_timeout = 0.002, 0.1
        return True

    def setPacketTimeout(self, length: int) -> None:  # noqa: N802
        self.setPacketTimeoutMillis(self.tx_time_per_byte * length + _PATIENCE_MS)


class Bus(ServoBus):
    """Values that are read are signed. None that is written may be negative."""

    def __init__(self, port: str, baud_rate: int, ids: Sequence[int]) -> None:
        super().__init__(_Port(port), baud_rate, ids)
        self._packets = sms_sts(self._port)

    def read_together(self, *registers: Register) -> NDArray[Any] | None:
        """Like `read`, but (registers, servos) values from one packet. All are in one block."""
        with self._connection() as connected:
            if connected and (values := self._read_block(registers, self.ids)):
                return np.array(values)
        return None

    def _sync_write(self, register: Register) -> GroupSyncWrite:
        return GroupSyncWrite(self._packets, register.address, register.size)

    def _read(self, register: Register, ids: Sequence[int]) -> list[int] | None:
        values = self._read_block([register], ids)
        return values[0] if values else None

    def _read_block(self, registers: Sequence[Register], ids: Sequence[int]) -> list[list[int]]:
        block = _STORED if registers[0].address in _STORED else _LIVE
        group = GroupSyncRead(self._packets, block.start, len(block))
        for servo in ids:
            group.addParam(servo)
        # Its result speaks only for the last servo.
        group.txRxPacket()
        if not all(group.isAvailable(servo, block.start, len(block))[0] for servo in ids):
            return []
        signed = self._packets.scs_tohost
        return [
            [
                signed(group.getData(i, each.address, each.size), _SIGN_BITS.get(each, 16))
                for i in ids
            ]
            for each in registers
        ]
