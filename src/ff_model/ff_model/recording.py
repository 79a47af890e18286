"""Evenly sampled motion, as learning sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

DEFAULT_RATE = 10.0


@dataclass(frozen=True)
class Recording:
    """One take of the behaviour `name`. `values` is (steps, channels), NaN where missing.

    `joints` names the channels that an arm can be told to follow; it is empty if the source
    does not say. `source` is what messages call the recording.
    """

    name: str
    rate: float
    channels: tuple[str, ...]
    values: Floats
    joints: tuple[str, ...] = ()
    source: str = ""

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
        )


def require_channels(source: str, present: Sequence[str], wanted: Sequence[str]) -> None:
    """Raise InputError, with both lists of names, unless all that is wanted is present."""
    if absent := [name for name in wanted if name not in present]:
        raise InputError(f"{source} has no channel {listing(absent)}. It has: {listing(present)}.")


def bridge_gaps(values: Floats) -> Floats:
    """Values with each gap filled by a straight line. A channel that is never known is 0."""
    bridged = np.nan_to_num(values)
    steps = np.arange(len(values))
    for column, known in enumerate(np.isfinite(values).T):
        if known.any() and not known.all():
            bridged[:, column] = np.interp(steps, steps[known], values[known, column])
    return bridged
