"""Reading any recording: a ROS 2 bag, a ROS 1 bag or a CSV file."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from ff_model.data.recording import DEFAULT_RATE, Recording
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.options import ReadOptions
from ff_recordings.raw import IN_PIXELS, RawRecording

_BAG_SUFFIXES = (".bag", ".mcap", ".db3", ".zstd")


def reader_for(path: Path) -> Callable[[Path, ReadOptions], RawRecording]:
    """The reader of a recording's format. A file of no other format is taken for a CSV file."""
    # Each reader's libraries take long to import, and most commands need only one.
    if find_bag(path):
        from ff_recordings.bag.reader import read_bag

        return read_bag
    from ff_recordings.csv.reader import read_csv

    return read_csv


def read_recordings(
    paths: Sequence[Path],
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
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
    """The steps a second for a recording that has `own_rate` samples a second."""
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

    `ReadOptions` explains the other arguments.
    """
    options = ReadOptions(row_rate=row_rate, channels=channels, topic=topic, rig=rig)
    raw = reader_for(path)(find_bag(path) or path, options)
    for fault in () if quiet else raw.faults:
        logging.getLogger(__name__).warning("%s: %s", path, fault)
    return raw


def find_bag(path: Path) -> Path | None:
    """The bag at a path, or None for another file. Raises InputError if it is absent or empty."""
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    if path.name == "metadata.yaml":
        return path.parent
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"The recording {path} is empty.")
    return path if path.is_dir() or path.suffix in _BAG_SUFFIXES else None
