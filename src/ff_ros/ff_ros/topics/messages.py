"""Building and reading stamps, tracks and images."""

import array
import math
from collections.abc import Iterable
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ff_interfaces.msg import Tracks
from ff_ros.topics.channels import AXES, TABLE


def seconds(stamp: Any) -> float:
    """A stamp in seconds."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def stamp_at(time: float) -> Time:
    """Seconds as a stamp."""
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def header_at(time: float, frame: str = "") -> Header:
    """A header with that time, in seconds, and frame."""
    return Header(stamp=stamp_at(time), frame_id=frame)


def tracks_message(
    stamp: Time, names: Iterable[str], rows: Iterable[Any], frame: str = TABLE
) -> Tracks:
    """Tracks of 2, 3 or 7 numbers for each name, which are NaN for a thing that is not seen."""
    tracks, rows = Tracks(), list(rows)
    tracks.header.stamp, tracks.header.frame_id, tracks.names = stamp, frame, list(names)
    if posed := any(len(row) > 2 for row in rows):
        tracks.dimensions = array.array("B", map(len, rows))
    for i, axis in enumerate(AXES if posed else AXES[:2]):
        setattr(tracks, axis, array.array("d", [r[i] if i < len(r) else math.nan for r in rows]))
    tracks.seen = [math.isfinite(x) for x in tracks.x]
    return tracks


def image_message(pixels: Any, encoding: str, time: float, frame: str = "camera") -> Image:
    """An Image of a (height, width, depth) array of bytes, stamped at `time` in seconds."""
    height, width, depth = pixels.shape
    image = Image(header=header_at(time, frame), height=height, width=width, step=width * depth)
    image.encoding, image.data = encoding, array.array("B", pixels.tobytes())
    return image


def stamp_or_now(node: Node, stamp: Any) -> float:
    """A stamp in seconds. Some publishers leave theirs at 0, and get the node's time."""
    return seconds(stamp) or node.get_clock().now().nanoseconds / 1e9
