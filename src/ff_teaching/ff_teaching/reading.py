"""Reading any recording: a ROS 2 bag, a ROS 1 bag or a table."""

from collections.abc import Sequence
from pathlib import Path

from ff_model.errors import InputError
from ff_model.recording import DEFAULT_RATE, Recording
from ff_teaching.raw import RawRecording

_BAG_SUFFIXES = (".bag", ".mcap", ".db3", ".zstd")


def read_recordings(
    paths: Sequence[Path],
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
) -> list[Recording]:
    """Recordings sampled at one rate: by default 10 Hz, or the slowest one's own if that is less.

    `rate` is also the rate of the rows of a table that has no times.
    """
    raws = [read_raw(path, rate, channels, topic) for path in paths]
    if rate is None:
        slowest = min(raw.rate for raw in raws)
        rate = DEFAULT_RATE if slowest > 0.9 * DEFAULT_RATE else float(f"{slowest:.2g}")
    return [raw.sample(rate, channels) for raw in raws]


def read_raw(
    path: Path,
    row_rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
) -> RawRecording:
    """A recording at its own times. `topic` picks one of a bag's several joint state topics."""
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"The recording {path} is empty.")
    if path.name == "metadata.yaml":
        path = path.parent
    # Each reader's libraries take long to import, and most commands need only one.
    if path.is_dir() or path.suffix in _BAG_SUFFIXES:
        from ff_teaching.bags import read_bag

        return read_bag(path, topic)
    from ff_teaching.tables import read_table

    return read_table(path, row_rate, channels)
