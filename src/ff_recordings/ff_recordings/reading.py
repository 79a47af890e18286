"""Reading any recording: a ROS 2 bag, a ROS 1 bag or a CSV file."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ff_model.data.recording import DEFAULT_RATE, Recording
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.formats import find_bag, format_of
from ff_recordings.options import ReadOptions
from ff_recordings.raw import IN_PIXELS, RawRecording


def read_recordings(
    paths: Sequence[Path],
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
    row_rate: float | None = None,
    **more: Any,
) -> list[Recording]:
    """Read recordings, and sample them all at one rate.

    Args:
        paths: Bags and CSV files.
        rate: The steps a second, and also the rows a second of a file without times.
            By default it is 10 Hz, or the slowest recording's own rate if that is less.
        channels: The channels to keep, or None for all.
        topic: The topics to use where there are several of a type, separated by commas.
        rig: The text of a rig file, for tracking images that have no tracks.

    Raises:
        InputError: If a recording cannot be used. The message names the cause.
    """
    limits.require(len(paths), limits.RECORDINGS, "recordings", "The command")
    raws, stored = [], 0
    for path in paths:
        episodes = read_episodes(path, ReadOptions(row_rate or rate, channels, topic, rig, **more))
        raws += episodes
        stored += sum(raw.size for raw in episodes)
        limits.require(stored, limits.STORED_VALUES, "values", "The set of recordings")
    rate = rate or default_rate(min(raw.rate for raw in raws))
    recordings = [raw.sample(rate, channels) for raw in raws]
    units = {
        IN_PIXELS in raw.faults: raw.path
        for raw, sampled in zip(raws, recordings, strict=True)
        if raw.rig and sampled.joints != sampled.channels
    }
    if len(units) > 1:
        raise InputError(
            f"The marks are in pixels in {units[True]}, but in metres in {units[False]}."
        )
    return recordings


def default_rate(own_rate: float) -> float:
    """The steps a second for a recording that has `own_rate` samples a second."""
    return DEFAULT_RATE if own_rate > 0.9 * DEFAULT_RATE else float(f"{own_rate:.2g}")


def read_raw(
    path: Path,
    row_rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
    quiet: bool = False,
    **more: Any,
) -> RawRecording:
    """A recording at its own times. Its faults are logged as warnings, unless `quiet` is set.

    `ReadOptions` explains the other arguments.
    """
    raws = read_episodes(path, ReadOptions(row_rate, channels, topic, rig, **more), quiet)
    require_one(raws)
    return raws[0]


def require_one(episodes: Sequence[RawRecording]) -> None:
    """Raise InputError, for a command that takes one episode, if there are several."""
    if len(episodes) > 1:
        raise InputError(
            f"{episodes[0].path} has {len(episodes)} episodes. "
            f"Choose one, as in --episodes {episodes[0].episode}."
        )


def read_episodes(path: Path, options: ReadOptions, quiet: bool = False) -> list[RawRecording]:
    """Each wanted episode at a path. Their faults are logged as warnings, unless `quiet` is set."""
    stored = format_of(path).read(find_bag(path) or path, options)
    raws = [raw for raw in stored if not raw.episode or options.wants(raw.episode)]
    if not raws:
        raise InputError(f"{path} has no episode {options.episodes or 'at all'}.")
    for fault in () if quiet else dict.fromkeys(f for raw in raws for f in raw.faults):
        logging.getLogger(__name__).warning("%s: %s", path, fault)
    return raws
