"""Motion capture in C3D and BVH files. Exports as delimited text are in `table.mocap`."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.notes import left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.table.mocap import marker_channels
from ff_recordings.table.reader import recordings_of
from ff_recordings.table.table import Table
from ff_recordings.units import unit_of


def read_c3d(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The markers in a C3D file, which are missing while they are hidden."""
    import c3d

    limits.require(path.stat().st_size, limits.ARRAY_BYTES, "bytes", path)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        reader = c3d.Reader(file)
        frames = [(number, points) for number, points, _ in reader.read_frames()]
    if not frames or not reader.point_used:
        raise InputError(f"{path} has no markers.")
    numbers, points = (np.array(each) for each in zip(*frames, strict=True))
    places = np.where(points[..., 3:4] < 0, np.nan, points[..., :3]).reshape(len(points), -1)
    labels = [label.strip() for label in reader.point_labels]
    labels += [""] * reader.point_used
    labels = [n if n and n not in labels[:i] else f"marker{i + 1}" for i, n in enumerate(labels)]
    names = marker_channels(labels[: reader.point_used])
    table = Table(path, {"frame": numbers, **dict(zip(names, places.T, strict=True))})
    table.rate, table.spare = float(reader.point_rate), {"frame"}
    if (units := reader.get("POINT:UNITS")) is not None:
        table.units = dict.fromkeys(names, unit_of(units.string_value))
    if len(frames) < reader.frame_count:
        table.faults.append(
            f"It was cut short: {len(frames)} of {reader.frame_count} frames are read."
        )
    if reader.analog_used:
        table.faults.append(left_out(map(str.strip, reader.analog_labels), "they are analog"))
    return recordings_of(table, options)


def read_bvh(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """A skeleton's places as NAME_x, and its angles as NAME_rx in degrees."""
    limits.require(path.stat().st_size, limits.CSV_BYTES, "bytes", path)
    skeleton, _, motion = path.read_text("utf-8-sig").partition("Frame Time:")
    names = [
        f"{joint}_{'r' * ('rotation' in channel)}{channel[0].lower()}"
        for joint, channels in re.findall(
            r"(?:ROOT|JOINT)\s+(\S+)[^}]*?CHANNELS\s+\d+(.*)", skeleton
        )
        for channel in channels.split()
    ]
    if not names or not motion:
        raise InputError(f"{path} is not a BVH file: it lacks a skeleton or its motion.")
    period, *rows = motion.splitlines()
    columns = dict(zip(names, np.loadtxt(rows, ndmin=2).T, strict=True))
    units = {name: "deg" for name in names if name[-2] == "r"}
    return recordings_of(Table(path, columns, units=units, rate=1 / float(period)), options)
