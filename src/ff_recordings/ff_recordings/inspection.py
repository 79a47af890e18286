"""Telling what a recording holds, and what is wrong with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.arrays import Flags, Floats
from ff_model.data.recording import Recording
from ff_model.errors import listing
from ff_recordings.formats import find_bag
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording, usual_rate
from ff_recordings.reading import default_rate, read_episodes

_FEWEST_STEPS = 10
_SLOWEST_LIKELY_RATE = 1.0


def inspect_recording(
    path: Path,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
    row_rate: float | None = None,
    **more: Any,
) -> Iterator[str]:
    """The lines of a report, with the arguments of `read_recordings`.

    A bag's topics are yielded first, so that they are shown even if the bag is then refused.
    """
    if (bag_path := find_bag(path)) is not None:
        from ff_recordings.bag.files import open_bag

        with open_bag(bag_path) as bag:
            topics = [
                (each.name, each.kind, f"{count:,}") for each, count in sorted(bag.topics.items())
            ]
        yield from [*_aligned([("topic", "type", "messages"), *topics]), ""]
    options = ReadOptions(row_rate, channels, topic, rig, step_rate=rate, **more)
    raw, *others = raws = read_episodes(path, options, quiet=True)
    sampled = raw.sample(rate or default_rate(raws)[0], channels)
    if others:
        lengths = [(each.episode, each.name, f"{each.duration:.2f}") for each in raws]
        yield from [*_aligned([("episode", "behaviour", "seconds"), *lengths]), ""]
    steps = f"{len(sampled.values):,} steps at {sampled.rate:g} Hz"
    facts = [("episode", f"{raw.episode}; --episodes shows another")] * bool(others)
    facts += [("behaviour", raw.name), ("length", f"{raw.duration:.2f} s, or {steps}")]
    yield from [*_aligned(facts + ([("rig", _rig_summary(raw.rig))] if raw.rig else [])), ""]
    rows = [_channel_row(raw, sampled, name) for name in sampled.channels]
    yield from [*_aligned([("channel", "Hz", "least", "greatest", "missing"), *rows]), ""]
    faults = [*raw.faults, *_faults(raw, sampled)]
    faults += [f"Episode {o.episode}: {f}" for o in others for f in o.faults if f not in raw.faults]
    yield from ["Problems:", *(f"- {fault}" for fault in faults)] if faults else ["No problems."]


def _rig_summary(text: str) -> str:
    from vision_tracker.rig.rig_file import parse_rig

    rig = parse_rig(text)
    table = f"a table of {len(rig.table.pixels)} points" if rig.table else "no table"
    return f"the marks {listing(rig.dimensions)}, and {table}"


def _channel_row(raw: RawRecording, sampled: Recording, name: str) -> tuple[str, ...]:
    rate = max(
        usual_rate(stream.times[np.isfinite(stream.values[:, stream.names.index(name)])])
        for stream in raw.streams
        if name in stream.names
    )
    values = sampled.values[:, sampled.channels.index(name)]
    known = values[np.isfinite(values)]
    extremes = (f"{known.min():.4g}", f"{known.max():.4g}") if len(known) else ("", "")
    return name, f"{rate:.4g}", *extremes, f"{1 - len(known) / len(values):.0%}"


def _faults(raw: RawRecording, sampled: Recording) -> Iterator[str]:
    if len(sampled.values) < _FEWEST_STEPS:
        yield f"It has only {len(sampled.values)} steps, which is little to learn from."
    if raw.rate < _SLOWEST_LIKELY_RATE:
        yield f"Its samples are {1 / raw.rate:.3g} s apart. If that is ms, name the column time_ms."
    found: dict[str, list[str]] = {}
    for name, values in zip(sampled.channels, sampled.values.T, strict=True):
        for fault in _channel_faults(
            values, sampled.rate, name in set(sampled.joints) & set(raw.angles)
        ):
            found.setdefault(fault, []).append(name)
    for fault, names in found.items():
        yield f"{listing(names)}: {fault}."


def _channel_faults(values: Floats, rate: float, joint: bool) -> Iterator[str]:
    missing = np.isnan(values)
    known = values[~missing]
    if len(known) == 0:
        yield "no value at all"
        return
    if missing.any():
        start, length = _longest_run(missing)
        yield (
            f"missing for {missing.sum() / rate:.3g} s, which learning leaves out; "
            f"the longest gap is {length / rate:.3g} s from {start / rate:.6g} s on"
        )
    if np.ptp(known) < 1e-9 * max(1.0, abs(known[0])):
        yield "no motion"
    elif joint and np.ptp(known) > 2 * np.pi:
        yield "over a full turn in radians, as of a wheel; --channels can leave it out"


def _longest_run(flags: Flags) -> tuple[int, int]:
    """The first index and the length of the longest run of True."""
    starts, ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).T
    longest = np.argmax(ends - starts)
    return int(starts[longest]), int(ends[longest] - starts[longest])


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
