"""A recording as it was stored, and its sampling into steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data.recording import Recording, require_channels
from ff_model.data.sampler import Sampler
from ff_model.errors import InputError, listing
from ff_recordings import limits

IN_PIXELS = "Its marks are in pixels, because the rig has no table."

# The sampler gets about this many values at a time, so that they stay in the processor's cache.
_BLOCK_VALUES = 100_000
_SAME_START = 0.1


@dataclass(frozen=True)
class Stream:
    """Channels that were stored together. `values` is (len(times), len(names))."""

    names: tuple[str, ...]
    times: Floats
    values: Floats
    angles: tuple[bool, ...] = ()


@dataclass(frozen=True)
class RawRecording:
    """Times are seconds from the start. `joints` names the channels that are known to be joints.

    `rig` is the text of the rig file, and `faults` says what was lost or assumed in reading.
    """

    path: Path
    name: str
    streams: list[Stream]
    joints: tuple[str, ...] = ()
    rig: str = ""
    faults: tuple[str, ...] = ()
    robot: Chain | None = None

    def __post_init__(self) -> None:
        limits.require_channel_count(self.path, len(self.channels))
        hours, advice = self.duration / 3600, "Are its times in seconds?"
        limits.require(hours, limits.HOURS, "hours", self.path, advice)

    @property
    def duration(self) -> float:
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
        """The usual rate of the fastest stream."""
        rates = [usual_rate(stream.times) for stream in self.streams]
        return max(rates) or np.inf

    def sample(self, rate: float, channels: Sequence[str] | None = None) -> Recording:
        """The table that learning sees."""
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
                    sampler.push(
                        stream.names, stream.times[rows], stream.values[rows], stream.angles
                    )
                    pushed[i] = rows.stop
            blocks.append(sampler.sample(block, channels))
            sampler.forget_before(block[-1])
        joints = tuple(name for name in channels if name in self.joints)
        values = np.vstack(blocks)
        # Streams never begin at the very same time, and that is no gap.
        for stream in (each for each in streams if each.times[0] < min(1 / rate, _SAME_START)):
            first = dict(zip(stream.names, stream.values[0], strict=True))
            late = np.array([first.get(name, np.nan) for name in channels])
            values[0] = np.where(np.isnan(values[0]) & np.isfinite(late), late, values[0])
        robot = self.robot if self.robot and set(self.robot.names) <= set(channels) else None
        return Recording(self.name, rate, channels, values, joints, str(self.path), self.rig, robot)

    def _count_steps(self, sampler: Sampler, channels: int) -> int:
        steps = sampler.last_step_at(self.duration) + 1
        what, advice = f"values at {1 / sampler.period:g} Hz", "Lower --rate, or name --channels."
        limits.require(steps * channels, limits.SAMPLED_VALUES, what, self.path, advice)
        return steps


def usual_rate(times: Floats) -> float:
    """The samples a second where there is no gap, or 0 for a single one. `times` rise."""
    waits = np.diff(times)
    waits = waits[waits > 0]
    return 1 / float(np.median(waits)) if len(waits) else 0.0


def topic_names(asked: str | None) -> set[str]:
    """The topics in the option --topic, without slashes at their ends."""
    return {name.strip("/ ") for name in (asked or "").split(",")} - {""}


def choose_topics(path: Path, offered: Collection[str], asked: set[str]) -> list[str]:
    """The topics of joint states that were asked for, or else the only one."""
    chosen = [topic for topic in offered if topic.strip("/") in asked]
    if not chosen and len(offered) > 1:
        raise InputError(
            f"Choose the joint states of {path} with --topic. It has: {listing(offered)}."
        )
    return chosen or list(offered)
