"""The one causal sampler: raw streams in, evenly spaced steps out, live and off-line.

A step's value is the mean of the samples in the period that ends at the step. With no sample
there, the last one is held for a short while, and after that the value is missing (NaN).
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ff_model.arrays import Flags, Floats, Integers

_HOLD_SECONDS = 0.3
_HOLD_PERIODS = 1.5
# Times in files are rounded, so a sample this many periods late still counts as on time.
_SLACK = 0.02
_WRAP_JUMP = 1.5 * math.pi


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
        self._unwrap(values)
        self.times = np.append(self.times, times[in_order])
        self.values = np.vstack([self.values, values])

    def forget_before(self, time: float) -> None:
        first = min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
        self.times, self.values = self.times[first:], self.values[first:]

    def sample(self, ends: Floats, period: float, hold: float) -> Floats:
        """The value of each channel in the periods that end at `ends`."""
        known = np.isfinite(self.values)
        before, upto = np.searchsorted(self.times, [ends - period, ends], side="right")
        count, total = _running(known), _running(np.where(known, self.values, 0))
        count, total = count[upto] - count[before], total[upto] - total[before]

        last = _last_known(known)[upto - 1]
        recent = (upto[:, None] > 0) & (last >= 0) & (self.times[last] > ends[:, None] - hold)
        held = np.where(recent, np.take_along_axis(self.values, last, axis=0), np.nan)
        return np.where(count > 1, total / np.maximum(count, 1), held)

    def _unwrap(self, values: Floats) -> None:
        raw = np.vstack([self._last_raw, values[:, self._angles]])
        raw = np.take_along_axis(raw, np.maximum(_last_known(np.isfinite(raw)), 0), axis=0)
        jumps = np.diff(raw, axis=0)
        wraps = np.where(np.abs(jumps) > _WRAP_JUMP, np.rint(jumps / math.tau), 0)
        turns = self._turns - _running(wraps)
        values[:, self._angles] += math.tau * turns[1:]
        self._last_raw, self._turns = raw[-1], turns[-1]


def _last_known(known: Flags) -> Integers:
    """For each cell, the last row up to its own in which its column is known, or -1."""
    return np.maximum.accumulate(np.where(known, np.arange(len(known))[:, None], -1))


def _running(values: Floats | Flags) -> Floats:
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
        self.push(stream, np.array([time]), values, [angles] * len(stream))

    def last_step_at(self, time: float) -> int:
        """The last step that samples up to `time` can complete."""
        return math.floor(time / self.period + _SLACK)

    def last_complete_step(self) -> int:
        """The last step that every stream has reached, leaving out silent streams."""
        return self.last_step_at(min(stream.times[-1] for stream in self._live_streams().values()))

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
            stream.forget_before(step * self.period - self._hold)

    def _live_streams(self) -> dict[tuple[str, ...], _Stream]:
        newest = max((stream.times[-1] for stream in self._streams.values()), default=0.0)
        return {k: s for k, s in self._streams.items() if s.times[-1] >= newest - self._hold}
