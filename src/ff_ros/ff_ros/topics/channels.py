"""From sensor messages to named channels, for live messages and those that `rosbags` decodes."""

import math
from collections.abc import Iterable
from typing import Any

TABLE, PIXELS = "world", "image"
"""The frames of Tracks: in metres, or in pixels while the rig has no map of the table."""

SIMULATED_CAMERA = "simulated_camera"
"""The frame of a simulator's images, which need no rig file."""

AXES = ("x", "y", "z", "qx", "qy", "qz", "qw")
"""The endings of a thing's channels. It has the first 2, 3 or 7."""


def mark_channels(marks: Iterable[str]) -> tuple[str, ...]:
    """The channels of these marks: `hand_x`, `hand_y` and so on."""
    return tuple(f"{mark}_{axis}" for mark in marks for axis in "xy")


def joint_channels(message: Any) -> dict[str, float]:
    """The positions in a JointState by name. Empty if the two lists do not match."""
    if len(message.name) != len(message.position):
        return {}
    return dict(zip(message.name, message.position, strict=True))


def track_rows(message: Any) -> dict[str, list[float]]:
    """Each thing's 2, 3 or 7 numbers in Tracks, NaN if it is not seen. Empty if they are ragged."""
    # The first release's bags have only x and y.
    counts = list(getattr(message, "dimensions", ())) or [2] * len(message.names)
    columns = [getattr(message, axis) for axis in AXES[: max(counts, default=2)]]
    lengths = {len(each) for each in (message.names, message.seen, counts, *columns)}
    if len(lengths) > 1 or not set(counts) <= {2, 3, 7}:
        return {}
    return {
        name: row[:count] if seen else [math.nan] * count
        for name, seen, count, *row in zip(
            message.names, message.seen, counts, *columns, strict=True
        )
    }


def track_poses(message: Any) -> dict[str, tuple[float, ...]]:
    """The rows of only the things that are seen."""
    return {name: tuple(row) for name, row in track_rows(message).items() if math.isfinite(row[0])}


def track_channels(message: Any) -> dict[str, float]:
    """`cube_x`, `cube_y` and so on from Tracks, NaN where a thing is not seen."""
    return {
        f"{name}_{axis}": value
        for name, row in track_rows(message).items()
        for axis, value in zip(AXES, row, strict=False)
    }


def pose_row(pose: Any) -> list[float]:
    """The seven numbers of a Pose."""
    place, turn = pose.position, pose.orientation
    return [place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]
