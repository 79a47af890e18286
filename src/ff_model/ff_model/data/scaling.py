"""The map from the recordings' units to the networks' range of -1 to 1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.noise import noise_of

# A channel that hardly moves is not stretched until its noise fills the range.
_LEAST_HALF_RANGE_IN_NOISE = 20
_LEAST_HALF_RANGE_IN_TYPICAL = 1e-3


def share_by_point(channels: Sequence[str], sizes: Floats) -> Floats:
    """A size for each channel. The parts of a point or a quaternion share their largest."""
    points = np.array([re.sub(r"(^|[_.])[xyz]$|(_q)[xyzw]$", r"\2/", name) for name in channels])
    return np.array([sizes[points == point].max() for point in points])


@dataclass(frozen=True)
class Scaling:
    """scaled = (value - centre) / half_range, for each channel."""

    centre: Floats
    half_range: Floats

    @classmethod
    def fit(cls, channels: Sequence[str], takes: Sequence[Floats]) -> "Scaling":
        """Fit to (steps, channels) arrays. The x, y and z of one point share a scale."""
        everything = np.vstack(takes)
        low, high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
        half_range = (high - low) / 2
        typical = np.median(half_range[half_range > 0])

        noise = noise_of(takes)
        half_range = np.maximum(half_range, _LEAST_HALF_RANGE_IN_NOISE * noise)
        half_range = np.maximum(half_range, _LEAST_HALF_RANGE_IN_TYPICAL * typical)

        return cls((low + high) / 2, share_by_point(channels, half_range))

    def scale(self, values: Floats) -> Floats:
        """From the recordings' units to the networks'."""
        return (values - self.centre) / self.half_range

    def unscale(self, scaled: Floats) -> Floats:
        """From the networks' units to the recordings'."""
        return scaled * self.half_range + self.centre
