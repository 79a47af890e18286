"""A recording as it was stored, and its sampling into steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats, Integers
from ff_model.data.channels import quaternions
from ff_model.data.recording import Recording, require_channels
from ff_model.data.sampler import Sampler
from ff_recordings import limits

IN_PIXELS = "Its marks are in pixels, because the rig has no table."

# The sampler gets about this many values at a time, so that they stay in the processor's cache.
_BLOCK_VALUES = 100_000
# Streams never begin at the very same time. A start within these seconds does not count as a gap.
_SAME_START = 0.1
# This many waits between samples are enough to find the usual one.
_MANY = 2000


@dataclass(frozen=True)
class Stream:
    """Channels that were stored together.

    Attributes:
        names: The channels.
        times: Rising seconds from the recording's start, (samples,).
        values: (samples, channels), with NaN where a value is missing.
    """

    names: tuple[str, ...]
    times: Floats
    values: Floats


@dataclass(frozen=True)
class RawRecording:
    """A recording at its own times, as the reader of every format returns it.

    Attributes:
        path: Where it was read from.
        name: The behaviour that it shows.
        streams: Its channels, grouped by the times that they share.
        joints: The channels that are known to be joints.
        rig: The text of its rig file, if it has one.
        faults: A sentence for each thing that was lost or assumed in reading.
        robot: The arm that it was recorded on, if that is known.
        episode: Which of its file's episodes it is. Empty if the format has none.
        frames: The file's own number of each sample of the first stream. By default, 0, 1, 2...
        units: Those that the file states, by channel: "rad", "deg", "m", "mm" and so on.
        angles: The channels that are known to be angles. Cleaning finds them.
        borrows_rate: Whether it has no times, and its rows got the rate that was asked for steps.
    """

    path: Path
    name: str
    streams: list[Stream]
    joints: tuple[str, ...] = ()
    rig: str = ""
    faults: tuple[str, ...] = ()
    robot: Chain | None = None
    episode: str = ""
    frames: Integers | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    angles: tuple[str, ...] = ()
    borrows_rate: bool = False

    def __post_init__(self) -> None:
        limits.require_channel_count(self.path, len(self.channels))
        hours, advice = self.duration / 3600, "Are its times in seconds?"
        limits.require(hours, limits.HOURS, "hours", self.path, advice)

    def __str__(self) -> str:
        return f"{self.path}, episode {self.episode}" if self.episode else str(self.path)

    def frames_at(self, seconds: Floats) -> Integers:
        """The number of the frame that is nearest to each of these times."""
        times = self.streams[0].times
        rows = np.rint(np.interp(seconds, times, np.arange(len(times)))).astype(int)
        return rows if self.frames is None else self.frames[rows]

    @property
    def duration(self) -> float:
        """In seconds."""
        return max(float(stream.times[-1]) for stream in self.streams)

    @property
    def size(self) -> int:
        """The number of stored values."""
        return sum(stream.values.size for stream in self.streams)

    @property
    def channels(self) -> list[str]:
        return list(dict.fromkeys(name for stream in self.streams for name in stream.names))

    @property
    def rate(self) -> float:
        """The usual samples a second of the fastest stream."""
        rates = [usual_rate(stream.times) for stream in self.streams]
        return max(rates) or np.inf

    def sample(self, rate: float, channels: Sequence[str] | None = None) -> Recording:
        """The steps that learning sees, at `rate` in Hz, of these channels or else of all."""
        channels = tuple(channels or self.channels)
        require_channels(str(self.path), self.channels, channels)
        sampler = Sampler(rate)
        steps = np.arange(self._count_steps(sampler, len(channels)))
        streams = [each for each in self.streams if not set(each.names).isdisjoint(channels)]
        pushed, blocks = [0] * len(streams), []
        for block in np.array_split(steps, min(len(steps), 1 + self.size // _BLOCK_VALUES)):
            for i, stream in enumerate(streams):
                rows = slice(pushed[i], np.searchsorted(stream.times, (block[-1] + 1) / rate))
                if rows.stop > rows.start:
                    sampler.push(stream.names, stream.times[rows], stream.values[rows])
                    pushed[i] = rows.stop
            blocks.append(sampler.sample(block, channels))
            sampler.forget_before(block[-1])
        joints = tuple(name for name in channels if name in self.joints)
        values = np.vstack(blocks)
        for stream in (each for each in streams if each.times[0] < min(1 / rate, _SAME_START)):
            first = dict(zip(stream.names, stream.values[0], strict=True))
            late = np.array([first.get(name, np.nan) for name in channels])
            values[0] = np.where(np.isnan(values[0]) & np.isfinite(late), late, values[0])
        for columns in quaternions(channels).values():
            lengths = np.linalg.norm(values[:, columns], axis=1, keepdims=True)
            # Filtering shortens a quaternion that turns. Four numbers of another length are none.
            values[:, columns] /= np.where(np.abs(lengths - 1) < 0.2, lengths, 1)
        robot = self.robot if self.robot and set(self.robot.names) <= set(channels) else None
        return Recording(
            self.name,
            rate,
            channels,
            values,
            joints=joints,
            source=str(self),
            rig=self.rig,
            robot=robot,
        )

    def _count_steps(self, sampler: Sampler, channels: int) -> int:
        steps = sampler.last_step_at(self.duration) + 1
        what, advice = f"values at {1 / sampler.period:g} Hz", "Lower --rate, or name --channels."
        limits.require(steps * channels, limits.SAMPLED_VALUES, what, self.path, advice)
        return steps


def usual_rate(times: Floats) -> float:
    """The samples a second of rising times, ignoring gaps. It is 0 for a single time."""
    waits = (
        np.diff(times)
        if len(times) < _MANY
        else (times[1:] - times[:-1])[:: len(times) // _MANY | 1]
    )
    waits = waits[waits > 0]
    return 1 / float(np.median(waits)) if len(waits) else 0.0
