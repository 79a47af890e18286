"""X-series servos on a serial port, over Protocol 2.0 and ROBOTIS's SDK."""

import math
from collections.abc import Sequence

from arm_driver.arms.transport.servo_bus import Register, ServoBus
from ff_model.errors import InputError

try:
    import dynamixel_sdk as sdk
except ImportError as error:
    raise InputError("The dynamixel arm needs ROBOTIS's SDK: pip install dynamixel-sdk") from error

# The bits of an answer's error byte that mean a refusal. The top one is only an alert.
_REFUSAL_BITS = 0x7F

DRIVE_MODE = Register(10, 1)
OPERATING_MODE = Register(11, 1)
HOMING_OFFSET = Register(20, 4)
HIGHEST_GOAL = Register(48, 4)
LOWEST_GOAL = Register(52, 4)
TORQUE = Register(64, 1)
HARDWARE_ERROR = Register(70, 1)
WATCHDOG = Register(98, 1)
GOAL_PWM = Register(100, 2)
GOAL_CURRENT = Register(102, 2)
GOAL = Register(116, 4)
POSITION = Register(132, 4, drift=math.inf)


class Bus(ServoBus):
    """Values of four bytes are signed."""

    def __init__(self, port: str, baud_rate: int, ids: Sequence[int]) -> None:
        super().__init__(sdk.PortHandler(port), baud_rate, ids)
        self._packets = sdk.PacketHandler(2.0)

    def _sync_write(self, register: Register) -> "sdk.GroupSyncWrite":
        return sdk.GroupSyncWrite(self._port, self._packets, register.address, register.size)

    def _read(self, register: Register, ids: Sequence[int]) -> list[int] | None:
        port, size = self._port, register.size
        group = sdk.GroupSyncRead(port, self._packets, register.address, size)
        for servo in ids:
            group.addParam(servo)
        # Older releases of the SDK leave late answers in the buffer.
        port.ser.reset_input_buffer()
        if group.txPacket() != sdk.COMM_SUCCESS:
            return None
        # The group's own answers are unsigned, and take a refusal's checksum for a value.
        values, refused = [], False
        for servo in ids:
            data, result, error = self._packets.readRx(port, servo, size)
            if result != sdk.COMM_SUCCESS:
                return None
            refused |= bool(error & _REFUSAL_BITS) or len(data) != size
            values.append(int.from_bytes(bytes(data), "little", signed=size == 4))
        return None if refused else values
