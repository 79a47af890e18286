"""From sensor messages to named channels, for live messages and those that `rosbags` decodes."""

import math
from collections.abc import Iterable
from typing import Any

TABLE, PIXELS = "world", "image"
"""The frames of Tracks: in metres, or in pixels while the rig has no map of the table."""

SIMULATED_CAMERA = "simulated_camera"
"""The frame of a simulator's images, which need no rig file."""


def mark_channels(marks: Iterable[str]) -> tuple[str, ...]:
    """The channels of these marks: `hand_x`, `hand_y` and so on."""
    return tuple(f"{mark}_{axis}" for mark in marks for axis in "xy")


def joint_channels(message: Any) -> dict[str, float]:
    """The positions in a JointState by name. Empty if the two lists do not match."""
    if len(message.name) != len(message.position):
        return {}
    return dict(zip(message.name, message.position, strict=True))


def track_channels(message: Any) -> dict[str, float]:
    """`hand_x`, `hand_y` and so on from Tracks, NaN where a mark is not seen."""
    if not len(message.names) == len(message.x) == len(message.y) == len(message.seen):
        return {}
    places = zip(message.x, message.y, message.seen, strict=True)
    values = [value if seen else math.nan for x, y, seen in places for value in (x, y)]
    return dict(zip(mark_channels(message.names), values, strict=True))
