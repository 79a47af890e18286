"""Evenly sampled motion, as learning sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ff_description.chain import Chain
from ff_description.errors import DescriptionError
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_model.reprs import brief_fields

DEFAULT_RATE = 10.0


@dataclass(frozen=True)
class Recording:
    """One take of a behaviour.

    Attributes:
        name: The behaviour's name.
        rate: Steps a second.
        channels: The name of each column.
        values: (steps, channels), NaN where missing.
        joints: The channels that an arm can be told to follow. Empty if the source does not say.
        source: What messages call the recording, such as its file.
        rig: The text of the rig file with which its marks were tracked.
        robot: The arm that made it, if known.
    """

    name: str
    rate: float
    channels: tuple[str, ...]
    values: Floats
    joints: tuple[str, ...] = ()
    source: str = ""
    rig: str = ""
    robot: Chain | None = None

    __repr__ = brief_fields

    @classmethod
    def of(
        cls,
        name: str,
        values: ArrayLike,
        rate: float = DEFAULT_RATE,
        channels: Sequence[str] = (),
        robot: str = "",
    ) -> "Recording":
        """A recording of an array. The channels are `channel1` and so on unless they are named.

        `robot` is the name of a shipped arm, or a URDF file, whose joints are among the channels.
        """
        array = np.array(values, dtype=float)
        if array.ndim not in (1, 2) or array.size == 0 or not 0 < rate < np.inf:
            raise InputError(f"{name} must be (steps, channels), not {array.shape}, at over 0 Hz.")
        array = np.where(np.isfinite(array), array, np.nan).reshape(len(array), -1)
        names = tuple(channels) or unnamed_channels(array.shape[1])
        if not len(names) == len(set(names)) == array.shape[1]:
            raise InputError(
                f"{name} needs {array.shape[1]} different names, not {listing(names)}."
            )
        return cls(name, float(rate), names, array).made_by(robot)

    def made_by(self, robot: str) -> "Recording":
        """A copy that names its robot: a shipped arm or a URDF file. "" changes nothing."""
        if not robot:
            return self
        from ff_description.robot import load_robot

        try:
            chain = load_robot(robot).chain
        except DescriptionError as error:
            raise InputError(str(error)) from error
        require_channels(f"For the robot {robot}, {self}", self.channels, chain.names)
        return replace(self, robot=chain)

    def __str__(self) -> str:
        return self.source or self.name

    @property
    def times(self) -> Floats:
        """Seconds from the first step."""
        return np.arange(len(self.values)) / self.rate

    def select(self, channels: Sequence[str]) -> "Recording":
        """The same recording with only these channels, in this order."""
        require_channels(str(self), self.channels, channels)
        return replace(
            self,
            channels=tuple(channels),
            values=self.values[:, [self.channels.index(name) for name in channels]],
            joints=tuple(name for name in channels if name in self.joints),
            robot=self.robot if self.robot and set(self.robot.names) <= set(channels) else None,
        )


def unnamed_channels(count: int) -> tuple[str, ...]:
    """The names of channels that came without any."""
    return tuple(f"channel{i + 1}" for i in range(count))


def require_channels(source: str, present: Sequence[str], wanted: Sequence[str]) -> None:
    """Raise InputError, with both lists of names, unless all that is wanted is present."""
    if absent := [name for name in wanted if name not in present]:
        raise InputError(f"{source} has no channel {listing(absent)}. It has: {listing(present)}.")


def require_usable(recording: Recording, rate: float) -> None:
    """Raise InputError unless a recording has this rate, and enough steps to hold a motion."""
    if not np.isclose(recording.rate, rate):
        raise InputError(f"{recording} is sampled at {recording.rate:g} Hz, not {rate:g} Hz.")
    if len(recording.values) < 4:
        raise InputError(f"{recording} is too short: it has fewer than 4 steps at {rate:g} Hz.")


def bridge_gaps(values: Floats) -> Floats:
    """Values with each gap filled by a straight line. A channel that is never known is 0."""
    bridged = np.nan_to_num(values)
    steps = np.arange(len(values))
    for column, known in enumerate(np.isfinite(values).T):
        if known.any() and not known.all():
            bridged[:, column] = np.interp(steps, steps[known], values[known, column])
    return bridged


def rows_at(values: Floats, steps: Floats) -> Floats:
    """Rows interpolated at fractional `steps`. A value is NaN if either neighbour is."""
    before, after = (values[f(steps).astype(int)] for f in (np.floor, np.ceil))
    return before + (steps % 1).reshape(-1, *[1] * (values.ndim - 1)) * (after - before)
