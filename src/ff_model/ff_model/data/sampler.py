"""The one causal sampler: raw streams in, evenly spaced steps out, live and off-line.

A step's value is the mean of the samples in the period that ends at the step. Where samples are
denser than steps, a low-pass filter with the same lag takes the mean's place. With no sample in
the period, the last one is held for a short while, and after that the value is missing (NaN).
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.data.channels import is_gripper
from ff_model.data.rotations import wraps

_HOLD_SECONDS = 0.3
_HOLD_PERIODS = 1.5
# Times in files are rounded, so a sample this many periods late still counts as on time.
_SLACK = 0.02

# A mean over one period still passes 37% of a tremor at 0.7 times the rate. These weigh the means
# that end now, a quarter period ago, and so on. They are the minimax filter for 0.65 times the rate
# and up (it passes 11%) among those with a sum of 1, a gain near 1 below, and no lag of their own.
_TAPS = np.array([0.708, 0.034, 0.246, 0.098, 0.247, -0.171, -0.130, -0.083, 0.051])
_TAP_AGES = np.arange(len(_TAPS)) / 4
_FILTER_PERIODS = 3


class _Stream:
    """Samples of channels that arrive together, in order of time."""

    def __init__(self, width: int, angles: Sequence[bool]) -> None:
        self.times: Floats = np.empty(0)
        self.values: Floats = np.empty((0, width))
        self._angles = np.flatnonzero(angles)
        self._last_raw = np.full(len(self._angles), np.nan)
        self._turns = np.zeros(len(self._angles))

    def extend(self, times: Floats, values: Floats) -> None:
        newest = self.times[-1] if len(self.times) else -math.inf
        in_order = times > np.maximum.accumulate(np.append(newest, times[:-1]))
        values = np.where(np.isfinite(values), values, np.nan)[in_order]
        if len(self._angles):
            self._unwrap(values)
        self.times = np.append(self.times, times[in_order])
        self.values = np.vstack([self.values, values])

    def forget_before(self, time: float) -> None:
        first = min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
        self.times, self.values = self.times[first:], self.values[first:]

    def sample(self, ends: Floats, period: float, hold: float) -> Floats:
        """The value of each channel in the periods that end at `ends`."""
        known = ~np.isnan(self.values)
        whole = known.all(axis=0)
        sampled = np.full((len(ends), known.shape[1]), np.nan)
        if whole.any():
            sampled[:, whole] = _sample(self.times, self.values[:, whole], ends, period, hold)
        for column in np.flatnonzero(~whole & known.any(axis=0)):
            rows = known[:, column]
            values = self.values[rows, column, None]
            sampled[:, column] = _sample(self.times[rows], values, ends, period, hold)[:, 0]
        return sampled

    def _unwrap(self, values: Floats) -> None:
        raw = np.vstack([self._last_raw, values[:, self._angles]])
        if (unknown := np.isnan(raw)).any():
            raw = np.take_along_axis(raw, np.maximum(_last_known(~unknown), 0), axis=0)
        wrapped, self._last_raw = wraps(raw), raw[-1]
        if wrapped.any() or self._turns.any():
            turns = self._turns - _running(wrapped)
            values[:, self._angles] += math.tau * turns[1:]
            self._turns = turns[-1]


def _sample(times: Floats, values: Floats, ends: Floats, period: float, hold: float) -> Floats:
    """`_Stream.sample` for channels that have a value at every one of `times`."""
    starts = ends[:, None] - period * np.arange(_FILTER_PERIODS, -1, -1)
    edges = np.searchsorted(times, starts, side="right")
    counts, last = np.diff(edges), edges[:, -1] - 1
    recent = (last >= 0) & (times[last] > ends - hold)
    sampled = np.where(recent[:, None], values[last], np.nan)
    # Jitter alone can bring one sample more than there are periods.
    dense = counts.all(axis=1) & (counts.sum(axis=1) > _FILTER_PERIODS + 1)
    if dense.any():
        steps = ends[dense] - _SLACK * period
        sampled[dense] = _low_pass(times, values, steps, period, edges[dense, 0], last[dense])
    if len(several := np.flatnonzero(~dense & (counts[:, -1] > 1))):
        totals = _reduce(np.add, values, edges[several, -2], last[several])
        sampled[several] = totals / counts[several, -1:]
    return sampled


def _low_pass(
    times: Floats, values: Floats, steps: Floats, period: float, first: Integers, last: Integers
) -> Floats:
    """The filter at the times `steps`, each from the samples `first` to `last`.

    A sample stands for the time since the one before, so uneven samples are weighed rightly.
    """
    ends = steps[:, None] - period * _TAP_AGES
    spans = np.diff(times, prepend=times[0])
    areas = np.cumsum(spans[:, None] * values, axis=0)

    def area_until(cuts: Floats) -> Floats:
        rows = np.clip(np.searchsorted(times, cuts), first[:, None], last[:, None])
        return areas[rows] + (cuts - times[rows])[..., None] * values[rows]

    # Near a date since 1970, rounding makes a period a little longer or shorter.
    weights = _TAPS / (ends - (ends - period))
    filtered = np.einsum("st,stc->sc", weights, area_until(ends) - area_until(ends - period))
    # The negative taps must not carry a jump, such as a gripper's, beyond what was measured.
    return np.clip(filtered, *(_reduce(f, values, first, last) for f in (np.minimum, np.maximum)))


def _reduce(operation: np.ufunc, values: Floats, first: Integers, last: Integers) -> Floats:
    """An operation over the rows from each of `first` to each of `last`."""
    bounds = np.column_stack([first, last + 1]).ravel()
    return operation.reduceat(np.vstack([values, values[-1]]), bounds, axis=0)[::2]


def _last_known(known: Flags) -> Integers:
    """For each cell, the last row up to its own in which its column is known, or -1."""
    return np.maximum.accumulate(np.where(known, np.arange(len(known))[:, None], -1))


def _running(values: Floats) -> Floats:
    return np.vstack([np.zeros(values.shape[1]), np.cumsum(values, axis=0)])


class Sampler:
    """Aligns named channels from any number of streams. Step k is at `k / rate` seconds."""

    def __init__(self, rate: float) -> None:
        self.period = 1 / rate
        self._hold = max(_HOLD_SECONDS, _HOLD_PERIODS * self.period)
        self._streams: dict[tuple[str, ...], _Stream] = {}

    @property
    def channels(self) -> list[str]:
        """Every channel pushed so far, in order of first appearance."""
        return list(dict.fromkeys(name for names in self._streams for name in names))

    @property
    def heard(self) -> set[str]:
        """The channels whose stream has not fallen silent, whether or not it has a value."""
        return {name for names in self._live_streams() for name in names}

    def push(
        self, names: Sequence[str], times: Floats, values: Floats, angles: Sequence[bool] = ()
    ) -> None:
        """Add samples, (len(times), len(names)). Late and repeated ones are dropped.

        Channels flagged in `angles` are unwrapped where they jump by about a full turn.
        """
        key = tuple(names)
        if key not in self._streams:
            self._streams[key] = _Stream(len(key), angles)
        self._streams[key].extend(times, values)

    def push_one(self, time: float, channels: Mapping[str, float], angles: bool) -> None:
        """Add one message's channels, in whatever order it names them."""
        stream = next(
            (key for key in self._streams if channels.keys() == set(key)), tuple(channels)
        )
        values = np.array([[channels[name] for name in stream]])
        new = angles and stream not in self._streams
        self.push(stream, np.array([time]), values, [new and not is_gripper(n) for n in stream])

    def last_step_at(self, time: float) -> int:
        """The last step that samples up to `time` can complete."""
        return math.floor(time / self.period + _SLACK)

    def last_complete_step(self) -> int:
        """The last step that every stream has reached, leaving out silent streams.

        A stream that is slower than the steps is not waited for either: its values are held.
        """
        live = [stream.times for stream in self._live_streams().values()]
        quick = [
            t for t in live if len(t) < 3 or np.diff(t[-3:]).min() < _HOLD_PERIODS * self.period
        ]
        return self.last_step_at(min(times[-1] for times in quick or live))

    def sample(self, steps: Integers, channels: Sequence[str]) -> Floats:
        """The channels' values, (len(steps), len(channels)), with NaN where one is missing."""
        ends = (steps + _SLACK) * self.period
        columns = {name: column for column, name in enumerate(channels)}
        total, count = np.zeros((2, len(steps), len(channels)))
        for names, stream in self._streams.items():
            wanted = [i for i, name in enumerate(names) if name in columns]
            if wanted:
                values = stream.sample(ends, self.period, self._hold)[:, wanted]
                into = [columns[names[i]] for i in wanted]
                total[:, into] += np.where(np.isnan(values), 0, values)
                count[:, into] += np.isfinite(values)
        return total / np.where(count > 0, count, np.nan)

    def forget_before(self, step: int) -> None:
        """Drop the samples that no step from `step` on needs."""
        for stream in self._streams.values():
            stream.forget_before(
                step * self.period - max(self._hold, _FILTER_PERIODS * self.period)
            )

    def forget_silent(self, seconds: float) -> None:
        """Drop the streams that have been silent for this long, and so their channels."""
        self._streams = self._streams_within(seconds)

    def _live_streams(self) -> dict[tuple[str, ...], _Stream]:
        return self._streams_within(self._hold)

    def _streams_within(self, seconds: float) -> dict[tuple[str, ...], _Stream]:
        newest = max((stream.times[-1] for stream in self._streams.values()), default=0.0)
        return {k: s for k, s in self._streams.items() if s.times[-1] >= newest - seconds}
