"""A command: joint targets over a short time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

_FURTHEST_SECONDS = 10.0


@dataclass(frozen=True)
class TimedTargets:
    """`positions` is (len(times), len(names)), and the times are on the arm's clock."""

    names: tuple[str, ...]
    times: Floats
    positions: Floats

    @classmethod
    def checked(
        cls, names: Sequence[str], stamp: float, offsets: Sequence[float], flat: Sequence[float]
    ) -> "TimedTargets":
        """Targets from a message's fields. Raises InputError if they make no sense.

        `offsets` are seconds after `stamp`, and `flat` has a row of positions for each in turn.
        """
        times, positions = np.array(offsets, dtype=float), np.array(flat, dtype=float)
        if not len(positions) == len(times) * len(names) > 0:
            raise InputError(
                f"it has {len(positions)} positions for {len(times)} times of {listing(names)}"
            )
        if not np.isfinite(positions).all():
            raise InputError("a position is NaN or infinite")
        if not ((np.abs(times) <= _FURTHEST_SECONDS).all() and (np.diff(times) > 0).all()):
            raise InputError(f"its times do not rise, within {_FURTHEST_SECONDS:g} s of its stamp")
        return cls(tuple(names), stamp + times, positions.reshape(len(times), -1))

    def at(self, time: float, names: Sequence[str], otherwise: Floats) -> Floats:
        """The targets of `names` at a time. Joints that it leaves out get `otherwise`."""
        targets = otherwise.copy()
        for name, series in zip(self.names, self.positions.T, strict=True):
            targets[names.index(name)] = np.interp(time, self.times, series)
        return targets

    def unwrapped(self, name: str, near: float, speed: float) -> "TimedTargets":
        """The same poses, with a continuous joint going on from `near` by the shorter way.

        A step that the joint can make at `speed` is meant as it is.
        """
        column, positions = self.names.index(name), self.positions.copy()
        steps = np.diff(positions[:, column], prepend=near)
        too_quick = np.abs(steps) > speed * np.diff(self.times, prepend=self.times[0])
        positions[:, column] -= math.tau * np.cumsum(too_quick * np.rint(steps / math.tau))
        return replace(self, positions=positions)
