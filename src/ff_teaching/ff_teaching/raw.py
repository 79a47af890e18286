"""A recording as it was stored, and its sampling into steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.recording import Recording, require_channels
from ff_model.sampler import Sampler

MAX_VALUES = 50_000_000


@dataclass(frozen=True)
class Stream:
    """Channels that were stored together. `values` is (len(times), len(names))."""

    names: tuple[str, ...]
    times: Floats
    values: Floats
    angles: tuple[bool, ...] = ()


@dataclass(frozen=True)
class RawRecording:
    """Times are seconds from the start. `joints` names the channels that are known to be joints."""

    path: Path
    name: str
    streams: list[Stream]
    joints: tuple[str, ...] = ()

    @property
    def channels(self) -> list[str]:
        return list(dict.fromkeys(name for stream in self.streams for name in stream.names))

    @property
    def rate(self) -> float:
        """The usual rate of the fastest stream."""
        gaps = [np.diff(np.unique(stream.times)) for stream in self.streams]
        return max((1 / float(np.median(each)) for each in gaps if len(each)), default=np.inf)

    def sample(self, rate: float, channels: Sequence[str] | None = None) -> Recording:
        """The table that learning sees."""
        channels = tuple(channels or self.channels)
        require_channels(str(self.path), self.channels, channels)
        sampler = Sampler(rate)
        duration = max(float(stream.times.max()) for stream in self.streams)
        steps = sampler.last_step_at(duration) + 1
        if steps * len(channels) > MAX_VALUES:
            raise InputError(
                f"{self.path} lasts {duration:.6g} s, which at {rate:g} Hz is over the limit of "
                f"{MAX_VALUES:,} values. Are its times in seconds?"
            )
        for stream in self.streams:
            sampler.push(stream.names, stream.times, stream.values, stream.angles)
        values = sampler.sample(np.arange(steps), channels)
        joints = tuple(name for name in channels if name in self.joints)
        return Recording(self.name, rate, channels, values, joints, source=str(self.path))
