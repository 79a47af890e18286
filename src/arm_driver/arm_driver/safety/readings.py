"""Measurements of the joints, and the clock that stamps them."""

from dataclasses import dataclass

from arm_driver.safety.settings import TIMEOUTS
from ff_model.arrays import Floats

# The arm's clock may fall behind ours by this many seconds a second.
_DRIFT = 0.05


@dataclass(frozen=True)
class Reading:
    """One measurement of an arm."""

    stamp: float
    """Seconds on the arm's own clock."""
    positions: Floats
    """(joints,) in the order of `Limits.names`."""
    received: float
    """Seconds on the steady clock, `time.monotonic`."""
    late: bool = False
    """Whether it came after one with a newer stamp."""


class ClockWatch:
    """Tells a jump of the arm's clock from a message that was only delayed."""

    def __init__(self, first: Reading) -> None:
        self._last, self._offset = first, first.stamp - first.received

    def jump(self, reading: Reading) -> float | None:
        """Take the next reading, and return the seconds by which its stamp jumped, if it did."""
        last, self._last = self._last, reading
        step, offset = reading.stamp - last.stamp, reading.stamp - reading.received
        # A delayed message is followed by a prompt one, so compare with the promptest recent one.
        promptest = self._offset - _DRIFT * (reading.received - last.received)
        jumped = step < -TIMEOUTS.clock_jump or offset > promptest + TIMEOUTS.clock_jump
        self._offset = offset if jumped else max(offset, promptest)
        return step if jumped else None
