"""Bags of made-up motion, for the benchmarks that load them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from benchmarks.tracker import moving_marks, rig_of_marks
from ff_recordings.bag.message_types import TRACKS, decode_cdr, typestore
from ff_recordings.bag.writer import LessonBag
from ff_ros.topics.messages import header_at, stamp_at, tracks_message
from ff_ros.topics.names import IMAGE_TOPIC, RIG_TOPIC
from vision_tracker.rig.rig_file import rig_text

_JOINT_RATE, _TICKS_PER_FRAME = 100, 4


def write_bag(path: Path, seconds: float, joints: int, images: bool) -> Path:
    """Joints at 100 Hz and, at 25 Hz, either tracks or images of 640 x 480."""
    bag, types = LessonBag(path, "benchmark"), typestore(TRACKS)
    for topic, time, message in _messages(seconds, joints, images):
        # Serialised anew, without rclpy's spare bytes, which the baseline would refuse.
        kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
        plain = types.serialize_cdr(decode_cdr(types, serialize_message(message), kind), kind)
        bag.write(topic, round(time * 1e9), bytes(plain))
    bag.close()
    return path


def _messages(seconds: float, joints: int, images: bool) -> Iterator[tuple[str, float, Any]]:
    names, frames = [f"joint{i + 1}" for i in range(joints)], moving_marks()[0] if images else []
    yield RIG_TOPIC, 1.0, String(data=rig_text(rig_of_marks()))
    for tick in range(round(seconds * _JOINT_RATE)):
        time = 1 + tick / _JOINT_RATE
        positions = np.sin(time + np.arange(joints))
        state = JointState(header=header_at(time), name=names, position=positions.tolist())
        yield "joint_states", time, state
        if tick % _TICKS_PER_FRAME:
            continue
        if images:
            frame = frames[tick // _TICKS_PER_FRAME % len(frames)]
            frame.header = header_at(time)
            yield IMAGE_TOPIC, time, frame
        else:
            places = positions[:4].reshape(2, 2)
            yield "tracks", time, tracks_message(stamp_at(time), ["hand", "object"], places)
