"""What segmentation looks at: which way each channel moves, which ones move, and where they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy  # Its subpackages load on first use, which spares the nodes most of a second.

from ff_model.arrays import Floats
from ff_model.data.noise import calm_noise_variance, smooth
from ff_model.data.recording import bridge_gaps
from ff_model.data.scaling import share_by_point
from ff_model.segmentation.settings import SEGMENTATION


class MotionFeatures(NamedTuple):
    """What segmentation looks at, with a row for each step from one sample to the next.

    Attributes:
        velocity: (steps, channels), in units of the still speed.
        heading: (steps, channels), which way each moves. Its total variance over the lessons is 1.
        place: (steps, channels), where each is. Its total variance is 1 too.
        weight: (steps,), which falls from 1 to 0 around the still speed.
    """

    velocity: Floats
    heading: Floats
    place: Floats
    weight: Floats


@dataclass(frozen=True)
class FeatureExtractor:
    """Computes the features of a take. The arrays have a value for each channel.

    `burst_gain` is what a noisy channel lacks in `velocity_gain`, and gets while its squared speed
    is over `burst_floor`. `time_scale` is for how many steps the motion keeps its direction.
    """

    centre: Floats
    place_gain: Floats
    velocity_gain: Floats
    burst_gain: Floats
    burst_floor: Floats
    heading_gain: float
    rate: float
    time_scale: float

    def extract(self, take: Floats) -> MotionFeatures:
        """The features of a (steps, channels) array, which may have gaps."""
        take = bridge_gaps(take)
        path = smooth(take, SEGMENTATION.smoothing_seconds * self.rate)
        burst = np.diff(smooth(take, SEGMENTATION.burst_seconds * self.rate), axis=0)
        lasting = 2 * round(SEGMENTATION.burst_lasting_seconds * self.rate) + 1
        burst = np.column_stack([scipy.ndimage.median_filter(each, lasting) for each in burst.T])
        burst *= self.burst_gain * _trust(self.burst_floor, burst**2)
        velocity = np.diff(path, axis=0) * self.velocity_gain + burst
        squared = np.sum(velocity**2, axis=1, keepdims=True)
        # Saturation makes every moving channel count, however slow it is.
        heading = np.tanh(
            SEGMENTATION.saturation * velocity * np.sqrt(take.shape[1] / (1 + squared))
        )
        place = ((path[1:] + path[:-1]) / 2 - self.centre) * self.place_gain
        # A long recording is centred on itself, as the work may drift, or be elsewhere each day.
        span = round(SEGMENTATION.drift_seconds * self.rate)
        place -= scipy.ndimage.uniform_filter1d(place, max(span, 1), axis=0, mode="constant")
        weight = squared[:, 0] / (1 + squared[:, 0]) + 1e-6
        return MotionFeatures(velocity, heading * self.heading_gain, place, weight)

    @classmethod
    def fit(
        cls, channels: Sequence[str], takes: Sequence[Floats], rate: float
    ) -> "FeatureExtractor":
        """Find the scales of size, speed and time, and how far each channel can be trusted."""
        takes = [bridge_gaps(take) for take in takes]
        smoothing = SEGMENTATION.smoothing_seconds * rate
        everything, noise = np.vstack(takes), calm_noise_variance(takes)
        extent = share_by_point(channels, _extent(everything))
        gain = _trust(2 * noise, everything.var(axis=0)) / np.where(extent > 0, extent, np.inf)

        trust = _trust_in_velocity(takes, noise, smoothing)
        if not (gain * trust).any():  # All is noise, or too short to tell.
            gain, trust = 1 / np.where(extent > 0, extent, np.inf), np.ones_like(trust)
        velocities = [np.diff(smooth(take, smoothing), axis=0) * gain * trust for take in takes]
        speeds = np.linalg.norm(np.vstack(velocities), axis=1) + 1e-12
        jitter = np.sqrt(np.sum(_velocity_noise(noise, smoothing) * (gain * trust) ** 2))
        moving = speeds[
            speeds >= min(SEGMENTATION.noise_margin * jitter, np.quantile(speeds, 0.99) / 2)
        ]
        moving = moving[moving >= SEGMENTATION.least_speed_share * np.quantile(moving, 0.99)]
        # Neither long pauses nor a few jerks sway this mean.
        typical = np.exp(np.log(moving).mean())
        time_scale = _time_scale(
            [_capped(each, SEGMENTATION.speed_cap * typical) for each in velocities]
        )

        speed_gain = gain / (SEGMENTATION.still_speed_share * typical)
        rough = cls(
            centre=everything.mean(axis=0),
            place_gain=gain / _spread(everything * gain),
            velocity_gain=speed_gain * trust,
            burst_gain=speed_gain * (1 - trust),
            burst_floor=SEGMENTATION.burst_power
            * _velocity_noise(noise, SEGMENTATION.burst_seconds * rate),
            heading_gain=1.0,
            rate=rate,
            time_scale=time_scale,
        )
        headings = np.vstack([rough.extract(take).heading for take in takes])
        return replace(rough, heading_gain=1 / _spread(headings))


def _extent(values: Floats) -> Floats:
    """Each channel's range without its outliers, unless they are all the motion that it has."""
    usual = np.ptp(np.quantile(values, [0.005, 0.995], axis=0), axis=0)
    return np.maximum(usual, np.ptp(values, axis=0) / 4)


def _spread(values: Floats) -> float:
    return max(0.1, float(np.sqrt(values.var(axis=0).sum())))


def _trust(noise: Floats, power: Floats) -> Floats:
    return np.clip(1 - noise / np.maximum(power, 1e-30), 0, 1)


def _trust_in_velocity(takes: Sequence[Floats], noise: Floats, smoothing: float) -> Floats:
    changes = np.vstack([np.diff(smooth(take, smoothing), axis=0) for take in takes])
    return _trust(
        SEGMENTATION.trusted_power * _velocity_noise(noise, smoothing), np.mean(changes**2, axis=0)
    )


def _velocity_noise(noise: Floats, smoothing: float) -> Floats:
    impulse = np.diff(smooth(np.pad([1.0], 1 + round(4 * smoothing)), smoothing))
    return noise * (impulse @ impulse)


def _capped(velocity: Floats, most: float) -> Floats:
    return velocity * most / np.maximum(most, np.linalg.norm(velocity, axis=1, keepdims=True))


def _time_scale(velocities: Sequence[Floats]) -> float:
    """The lag at which the velocity's autocorrelation has faded."""
    power, lag, before = sum(np.vdot(v, v) for v in velocities), 1, 1.0
    if power == 0:
        return 1.0

    @cache
    def correlation(lag: int) -> float:
        return float(sum(np.vdot(v[lag:], v[:-lag]) for v in velocities) / power)

    while True:
        # A sensor that repeats its values has a low correlation at some lags, and a high one at the
        # next.
        now = max(correlation(each) for each in range(lag, lag + SEGMENTATION.repeated_steps))
        if now <= SEGMENTATION.faded_correlation:
            return max(1.0, float(lag - (SEGMENTATION.faded_correlation - now) / (before - now)))
        lag, before = lag + 1, now
