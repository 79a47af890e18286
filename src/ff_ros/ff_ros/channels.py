"""From sensor messages to named channels, for live messages and those that `rosbags` decodes."""

import math
from typing import Any


def joint_channels(message: Any) -> dict[str, float]:
    """The positions in a JointState by name. Empty if the two lists do not match."""
    if len(message.name) != len(message.position):
        return {}
    return dict(zip(message.name, message.position, strict=True))


def track_channels(message: Any) -> dict[str, float]:
    """`hand_x`, `hand_y` and so on from Tracks, NaN where a mark is not seen."""
    if not len(message.names) == len(message.x) == len(message.y) == len(message.seen):
        return {}
    return {
        f"{name}_{axis}": value if seen else math.nan
        for name, x, y, seen in zip(message.names, message.x, message.y, message.seen, strict=True)
        for axis, value in (("x", x), ("y", y))
    }
