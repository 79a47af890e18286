"""X-series servos on a serial port, over Protocol 2.0 and ROBOTIS's SDK."""

import fcntl
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ff_model.errors import InputError

try:
    import dynamixel_sdk as sdk
except ImportError as error:
    raise InputError("The dynamixel arm needs ROBOTIS's SDK: pip install dynamixel-sdk") from error

_ATTEMPTS = 8
# The bits of an answer's error byte that mean a refusal. The top one is only an alert.
_REFUSAL_BITS = 0x7F


class Register(NamedTuple):
    """A place in the control table, and its size in bytes."""

    address: int
    size: int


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
POSITION = Register(132, 4)


class RefusalError(InputError):
    """The servos answer, but do not take a value."""


class Bus:
    """Reads and writes one register at a time, of every servo or `only` of some.

    An unplugged port is reopened.
    """

    def __init__(self, port: str, baud_rate: int, ids: Sequence[int]) -> None:
        self.name, self.ids = port, list(ids)
        self._baud_rate, self._packets = baud_rate, sdk.PacketHandler(2.0)
        self._port = None
        try:
            self._port = self._open()
        except BlockingIOError as error:
            raise InputError(f"Another program is using {port}.") from error
        except OSError as error:
            raise InputError(f"Cannot open the serial port {port}: {error}") from error

    def read(self, register: Register, only: Sequence[int] = ()) -> list[int] | None:
        """Every servo's value, or None if any answer was lost or damaged."""
        with self._connection() as port:
            if port is not None:
                group = sdk.GroupSyncRead(port, self._packets, *register)
                for servo in only or self.ids:
                    group.addParam(servo)
                # Older releases of the SDK leave late answers in the buffer.
                port.ser.reset_input_buffer()
                if group.txPacket() == sdk.COMM_SUCCESS:
                    return self._answers(port, register.size, only or self.ids)
        return None

    def write(self, register: Register, values: Sequence[int], only: Sequence[int] = ()) -> None:
        """Send every servo its value. They do not answer, so a loss goes unseen."""
        with self._connection() as port:
            if port is not None:
                group = sdk.GroupSyncWrite(port, self._packets, *register)
                for servo, value in zip(only or self.ids, values, strict=True):
                    group.addParam(
                        servo, list(value.to_bytes(register.size, "little", signed=value < 0))
                    )
                group.txPacket()

    def read_confirmed(self, register: Register, only: Sequence[int] = ()) -> list[int]:
        """`read`, until two answers agree. A position may be changing, so its second one counts.

        An answer does not name its register, so a late one can pass for that of the next read.
        """
        last = None
        for _ in range(4 * _ATTEMPTS):
            if (values := self.read(register, only)) is not None:
                if last is not None and (register == POSITION or values == last):
                    return values
                last = values
        ids = ", ".join(map(str, self.ids))
        raise InputError(
            f"The servos {ids} do not all answer on {self.name} at {self._baud_rate} baud."
        )

    def write_confirmed(
        self, register: Register, values: Sequence[int], only: Sequence[int] = ()
    ) -> None:
        """`write`, until the values read back."""
        for _ in range(_ATTEMPTS):
            self.write(register, values, only)
            if self.read_confirmed(register, only) == list(values):
                return
        ids = ", ".join(map(str, only or self.ids))
        raise RefusalError(
            f"The servos {ids} on {self.name} refuse {list(values)} at address {register.address}."
        )

    def _answers(self, port: "sdk.PortHandler", size: int, ids: Sequence[int]) -> list[int] | None:
        """The SDK's group read is unsigned, and takes a refusal's checksum for a value."""
        values, refused = [], False
        for servo in ids:
            data, result, error = self._packets.readRx(port, servo, size)
            if result != sdk.COMM_SUCCESS:
                return None
            refused |= bool(error & _REFUSAL_BITS) or len(data) != size
            values.append(int.from_bytes(bytes(data), "little", signed=size == 4))
        return None if refused else values

    def _open(self) -> "sdk.PortHandler":
        port = sdk.PortHandler(self.name)
        if not port.setBaudRate(self._baud_rate):
            raise InputError(f"The servos cannot run at {self._baud_rate} baud.")
        fcntl.flock(port.ser, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # USB adapters wait 16 ms before they deliver an answer. Other ports have no such setting.
        with suppress(ValueError):
            port.ser.set_low_latency_mode(True)
        return port

    @contextmanager
    def _connection(self) -> Iterator["sdk.PortHandler | None"]:
        with suppress(OSError, termios.error):
            self._port = self._port or self._open()
        try:
            yield self._port
        except (OSError, termios.error):
            lost, self._port = self._port, None
            if lost is not None:
                with suppress(OSError):
                    lost.closePort()
