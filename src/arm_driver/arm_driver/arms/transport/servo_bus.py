"""What buses of servos share: a serial port that may be unplugged, and packets that get lost."""

import errno
import fcntl
import termios
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ff_model.errors import InputError

_ATTEMPTS = 8
_PORT_FAULTS = {
    errno.ENOENT: "it does not exist. Plug the arm in, and look in /dev/serial/by-id.",
    errno.EACCES: "you may not use it. Join the group dialout, and log in again.",
}


class Register(NamedTuple):
    """A place in the control table, and its size in bytes."""

    address: int
    size: int
    drift: float = 0
    """How much its value may change by itself between two reads."""


class RefusalError(InputError):
    """The servos answer, but do not take a value."""


class ServoBus(ABC):
    """Reads and writes one register at a time, of every servo or `only` of some.

    `port` is the PortHandler of the maker's SDK. If it is unplugged, it is reopened.
    """

    def __init__(self, port: Any, baud_rate: int, ids: Sequence[int]) -> None:
        self.name, self.ids = str(port.getPortName()), list(ids)
        self._port, self._baud_rate = port, baud_rate
        try:
            self._open()
        except BlockingIOError as error:
            raise InputError(f"Another program is using {self.name}.") from error
        except OSError as error:
            cause = _PORT_FAULTS.get(error.errno or 0, error)
            raise InputError(f"Cannot open the serial port {self.name}: {cause}") from error

    def read(self, register: Register, only: Sequence[int] = ()) -> list[int] | None:
        """Every servo's value, or None if any answer was lost or damaged."""
        with self._connection() as connected:
            if connected:
                return self._read(register, only or self.ids)
        return None

    def write(self, register: Register, values: Sequence[int], only: Sequence[int] = ()) -> None:
        """Send every servo its value. They do not answer, so a loss goes unseen."""
        with self._connection() as connected:
            if connected:
                group = self._sync_write(register)
                for servo, value in zip(only or self.ids, values, strict=True):
                    data = value.to_bytes(register.size, "little", signed=value < 0)
                    group.addParam(servo, list(data))
                group.txPacket()

    def read_confirmed(self, register: Register, only: Sequence[int] = ()) -> list[int]:
        """`read`, until two answers agree. The second one counts.

        An answer does not name its register, so a late one can pass for that of the next read.
        """
        last = None
        for _ in range(4 * _ATTEMPTS):
            if (values := self.read(register, only)) is not None:
                if last and all(
                    abs(a - b) <= register.drift for a, b in zip(values, last, strict=True)
                ):
                    return values
                last = values
        silent = [i for i in self.ids if not any(self.read(register, [i]) for _ in range(2))]
        advice = (
            f"Check the cable to servo {silent[0]}."
            if 0 < len(silent) < len(self.ids)
            else "Check their power and their cable."
        )
        raise InputError(
            f"The servos {', '.join(map(str, self.ids))} do not all answer on {self.name} "
            f"at {self._baud_rate} baud. {advice}"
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

    @abstractmethod
    def _read(self, register: Register, ids: Sequence[int]) -> list[int] | None:
        """`read`, on a port that is open."""

    @abstractmethod
    def _sync_write(self, register: Register) -> Any:
        """An empty GroupSyncWrite of the maker's SDK."""

    def _open(self) -> None:
        port = self._port
        if not port.setBaudRate(self._baud_rate):
            raise InputError(f"The servos cannot run at {self._baud_rate} baud.")
        fcntl.flock(port.ser, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # USB adapters wait 16 ms before they deliver an answer. Other ports have no such setting.
        with suppress(ValueError):
            port.ser.set_low_latency_mode(True)

    @contextmanager
    def _connection(self) -> Iterator[bool]:
        if not self._port.is_open:
            with self._closing_on_errors():
                self._open()
        with self._closing_on_errors():
            yield self._port.is_open

    @contextmanager
    def _closing_on_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error):
            with suppress(OSError):
                self._port.closePort()
            # The SDK leaves the port marked as busy if it fails in mid-packet.
            self._port.is_open = self._port.is_using = False
