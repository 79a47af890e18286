"""Estimating a sensor's noise, and smoothing it away.

Noise is read from third differences, which are small for smooth motion. Those of white noise have
20 times its variance.
"""

from collections.abc import Sequence

import numpy as np
import scipy  # Its subpackages load on first use, which spares the nodes most of a second.

from ff_model.arrays import Floats

_VARIANCE_GAIN = 20
_MEDIAN_OF_ABSOLUTE_NORMAL = 0.6745
# For white noise of variance 1, the lower quartile of the mean square over a window of this length.
_WINDOW_STEPS, _LOWER_QUARTILE = 15, 12.5


def noise_of(takes: Sequence[Floats]) -> Floats:
    """The standard deviation of each channel's noise, in (steps, channels) arrays with gaps."""
    jerks = np.abs(np.vstack([np.diff(take, 3, axis=0) for take in takes]))
    known = [channel[np.isfinite(channel)] for channel in jerks.T]
    medians = np.array([np.median(channel) if len(channel) else 0 for channel in known])
    return medians / (_MEDIAN_OF_ABSOLUTE_NORMAL * np.sqrt(_VARIANCE_GAIN))


def calm_noise_variance(takes: Sequence[Floats]) -> Floats:
    """The variance of each channel's noise, in (steps, channels) arrays without gaps.

    It is read from the calmest stretches, so that a quick rhythm is not taken for noise.
    """
    roughness = [
        scipy.ndimage.uniform_filter1d(np.diff(take, 3, axis=0) ** 2, _WINDOW_STEPS, axis=0)
        for take in takes
    ]
    return np.maximum(0, np.quantile(np.vstack(roughness), 0.25, axis=0) / _LOWER_QUARTILE)


def smooth(values: Floats, steps: float) -> Floats:
    """A Gaussian filter along the first axis, with a standard deviation of `steps`."""
    return scipy.ndimage.gaussian_filter1d(values, steps, axis=0, mode="nearest")
