"""One time base for a bag's streams, whatever their stamps and the bag's own clock say.

Stamps give true durations, even in a simulation that ran slower than the recorder's clock. The
bag's own time is used only where they are absent, jump, or come from another clock. All are in ns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Flags, Integers

_SECOND = 10**9
_JUMP_BACK, _JUMP_AHEAD = _SECOND, 60 * _SECOND
_OTHER_CLOCK = _SECOND
_FREEZE, _FEWEST_FROZEN = _SECOND // 2, 3


@dataclass(frozen=True)
class Clocks:
    """The stamp of each message of a stream, and when the bag logged it."""

    stamps: Integers
    logged: Integers

    def stamped_rows(self) -> Integers:
        """The rows with usable stamps, in the order of logging. Empty if the stamps stand still."""
        rows = np.argsort(self.logged, kind="stable")
        stamps = self.stamps[rows]
        keep = stamps != 0
        if keep.sum() > 1 and np.ptp(stamps[keep]) == 0:
            return rows[:0]
        # Stamps are 0 until the first /clock. The last 0 is a real time if the clock began at 0.
        if (first := int(keep.argmax())) and keep.sum() > 1:
            keep[first - 1] = stamps[first] <= 1.5 * np.median(np.diff(stamps[keep]))
        return rows[keep]


class TimeBase:
    """A clock that follows the first stream that has stamps, with their jumps removed."""

    def __init__(self, streams: Sequence[Clocks]) -> None:
        self.faults: list[str] = []
        self._reference = next((each for each in streams if len(each.stamped_rows())), None)
        self._jumped = False
        if self._reference is None:
            self.faults.append("Its messages have no stamps, so the bag's own times are used.")
            return
        rows = self._reference.stamped_rows()
        stamps, self._logged = self._reference.stamps[rows], self._reference.logged[rows]
        steps, waits = np.diff(stamps), np.diff(self._logged)
        if (frozen := _frozen(steps, waits)).any():
            self._jumped = True
            self.faults.append("Its stamps stand still in places. The bag's own times bridge that.")
        jumps = (steps < -_JUMP_BACK) | (steps - waits > _JUMP_AHEAD)
        if jumps.any():
            self._jumped = True
            self.faults.append(
                f"Its stamps jump by {steps[jumps][0] / _SECOND:+.6g} s. "
                "The bag's own times bridge that."
            )
        self._times = stamps[0] + np.cumsum(np.append(0, np.where(jumps | frozen, waits, steps)))
        self._offset = int(self._times[0] - self._logged[0])
        self._knots = (self._logged - self._logged[0]).astype(float)
        self._drift = (self._times - self._logged - self._offset).astype(float)

    def at(self, logged: Integers) -> Integers:
        """Convert the bag's own times to this time base."""
        if self._reference is None:
            return logged
        drift = np.interp(logged - self._logged[0], self._knots, self._drift)
        return logged + self._offset + np.rint(drift).astype(np.int64)

    def place(self, stream: Clocks, name: str) -> tuple[Integers, Integers]:
        """A stream's usable rows in order of time, and their times. `name` is for warnings."""
        rows = stream.stamped_rows()
        if stream is self._reference:
            times = self._times
        elif len(rows) and not self._jumped and not self._is_on_another_clock(stream, rows):
            times = stream.stamps[rows]
        else:
            if self._reference is not None and not self._jumped:
                self.faults.append(
                    f"{name} is not stamped on the others' clock, so it is timed by its arrival."
                )
            rows = np.arange(len(stream.logged))
            times = self.at(stream.logged)
        rising = np.argsort(times, kind="stable")
        return rows[rising], times[rising]

    def _is_on_another_clock(self, stream: Clocks, rows: Integers) -> bool:
        """Whether the stamps freeze, or keep a large and steady distance from this time base."""
        if _frozen(np.diff(stream.stamps[rows]), np.diff(stream.logged[rows])).any():
            return True
        distances = stream.stamps[rows] - self.at(stream.logged[rows])
        low, middle, high = np.quantile(distances, [0.25, 0.5, 0.75])
        return bool(abs(middle) > max(_OTHER_CLOCK, 4 * (high - low)))


def _frozen(steps: Integers, waits: Integers) -> Flags:
    """The steps in which the stamps stand still for long, and the step that ends each such run."""
    frozen, passed = np.zeros(len(steps), bool), np.append(0, np.cumsum(waits))
    runs = np.flatnonzero(np.diff(steps == 0, prepend=False, append=False)).reshape(-1, 2)
    long = (np.diff(passed[runs]) > _FREEZE) & (np.diff(runs) >= _FEWEST_FROZEN)
    for start, end in runs[long[:, 0]]:
        frozen[start : end + 1] = True
    return frozen
