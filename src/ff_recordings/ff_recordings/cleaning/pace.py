"""How many steps a second a motion needs."""

import math
from collections.abc import Sequence

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import channels
from ff_recordings.cleaning.samples import ranges
from ff_recordings.cleaning.settings import CLEANING
from ff_recordings.raw import RawRecording, Stream, usual_rate


def too_quick(raws: Sequence[RawRecording], rate: float) -> list[str]:
    """The arm's channels that move too quickly for `rate` in most takes of some behaviour."""
    by_name: dict[str, list[RawRecording]] = {}
    for raw in raws:
        by_name.setdefault(raw.name, []).append(raw)
    quick: list[str] = []
    for takes in by_name.values():
        found = [
            _quick_in(raw, rate) for raw in takes[:: math.ceil(len(takes) / CLEANING.takes_tried)]
        ]
        if 2 * sum(map(bool, found)) >= len(found):
            quick += [name for names in found for name in names]
    return quick


def _quick_in(raw: RawRecording, rate: float) -> list[str]:
    names = raw.channels
    roles = channels.Roles.of(names, raw.joints)
    arm = {names[i] for i in roles.controlled.values() if i not in roles.grippers}
    arm = set(filter(channels.is_position, arm))
    return [name for stream in raw.streams for name in _quick_of(stream, arm, rate)]


def _quick_of(stream: Stream, arm: set[str], rate: float) -> list[str]:
    own = usual_rate(stream.times)
    lag, columns = (
        math.ceil(0.99 * own / rate / 2),
        [i for i, n in enumerate(stream.names) if n in arm],
    )
    if own < 1.5 * rate or not columns or len(stream.times) < 8 * lag:
        return []
    span = ranges(stream.values)[columns]
    # Beside a joint that sweeps widely, the tremor of one at rest does not matter.
    most = CLEANING.lost * np.maximum(span, span.max() / 4)
    rough = stream.values[::lag, columns]
    misses = np.abs(rough[1:-1] - (rough[2:] + rough[:-2]) / 2) > most
    suspects = np.flatnonzero(misses.mean(axis=0) > CLEANING.lost_share / 2)
    return [
        stream.names[columns[i]]
        for i in suspects
        if _is_lost(stream.times, stream.values[:, columns[i]], most[i], own, rate)
    ]


def _is_lost(times: Floats, values: Floats, most: float, own: float, rate: float) -> bool:
    """Whether a line from one step to the next would miss one channel by `most`, for long."""
    times, values = times[np.isfinite(values)], values[np.isfinite(values)]
    # The floor of the spectrum is noise, whereas a quick rhythm is one line in it.
    spectrum = np.abs(np.fft.rfft(np.diff(values))[len(values) // 4 :])
    noise = np.median(spectrum) / math.sqrt(2.4 * len(values))
    # A slow sensor in a quick log repeats its values, and the stairs are no motion.
    fresh = np.diff(values, prepend=np.nan) != 0
    before, at, after = (
        np.interp(times + k / rate, times[fresh], values[fresh]) for k in (-0.5, 0, 0.5)
    )
    missed = np.abs(at - (before + after) / 2) > max(most, 4 * noise)
    window = max(3, round(CLEANING.lost_seconds * own))
    counts = np.cumsum(missed)
    lasting = counts[window:] - counts[:-window] >= window / 2
    return bool(lasting.sum() > CLEANING.lost_share * len(values))
