"""Reading any recording: a ROS 2 bag, a ROS 1 bag or a table."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ff_model.data.recording import DEFAULT_RATE, Recording
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.raw import IN_PIXELS, RawRecording

_BAG_SUFFIXES = (".bag", ".mcap", ".db3", ".zstd")


def read_recordings(
    paths: Sequence[Path],
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
) -> list[Recording]:
    """Recordings sampled at one rate: by default 10 Hz, or the slowest one's own if that is less.

    `rate` is also the rate of the rows of a table that has no times.
    """
    limits.require(len(paths), limits.RECORDINGS, "recordings", "The command")
    raws, stored = [], 0
    for path in paths:
        raws.append(read_raw(path, rate, channels, topic, rig))
        stored += raws[-1].size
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
    """The steps a second for a recording of that rate."""
    return DEFAULT_RATE if own_rate > 0.9 * DEFAULT_RATE else float(f"{own_rate:.2g}")


def read_raw(
    path: Path,
    row_rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
    quiet: bool = False,
) -> RawRecording:
    """A recording at its own times. Its faults are logged as warnings, unless `quiet` is set.

    `topic` picks among several topics. `rig` is the text of a rig file, for images without tracks.
    """
    # Each reader's libraries take long to import, and most commands need only one.
    if (bag := find_bag(path)) is not None:
        from ff_recordings.bag.reader import read_bag

        raw = read_bag(bag, topic, channels, rig)
    else:
        from ff_recordings.csv.reader import read_table

        raw = read_table(path, row_rate, channels, topic)
    for fault in () if quiet else raw.faults:
        logging.getLogger(__name__).warning("%s: %s", path, fault)
    return raw


def find_bag(path: Path) -> Path | None:
    """The bag that a path means, or None for a table. Raises InputError if there is nothing."""
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    if path.name == "metadata.yaml":
        return path.parent
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"The recording {path} is empty.")
    return path if path.is_dir() or path.suffix in _BAG_SUFFIXES else None
