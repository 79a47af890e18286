"""Reading joint states and marks from ROS 1 and ROS 2 bags."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ff_description.chain import Chain
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.bag.files import Bag, open_bag
from ff_recordings.bag.message_types import JOINT_STATE, POSE, TRACKS
from ff_recordings.bag.time_base import Clocks, TimeBase
from ff_recordings.bag.topics import BagTopics
from ff_recordings.options import ReadOptions
from ff_recordings.raw import IN_PIXELS, RawRecording, Stream
from ff_ros.topics.channels import AXES, PIXELS, joint_channels, pose_row, track_channels

if TYPE_CHECKING:
    from ff_recordings.bag.images import ImageTracker


class _Rows:
    """The messages that name one set of channels, packed as they are read."""

    def __init__(self, names: tuple[str, ...], joints: bool) -> None:
        self.names, self.joints = names, joints
        self.times, self.values = array("q"), array("d")

    def add(self, stamp: Any, logged: int, values: bytes) -> None:
        self.times.extend((stamp.sec * 10**9 + stamp.nanosec, logged))
        self.values.frombytes(values)

    def clocks(self) -> Clocks:
        stamps, logged = np.reshape(self.times, (-1, 2)).T
        return Clocks(stamps, logged)


class DecodedBag:
    """The joints and marks on a bag's chosen topics, read in one pass, and their `time_base`."""

    def __init__(self, bag: Bag, sources: BagTopics, images: "ImageTracker | None" = None) -> None:
        self.faults = Counter[str]()
        self._path = bag.path
        self._rows: dict[tuple[bool, frozenset[str]], _Rows] = {}
        self._joints_in_order: dict[tuple[str, ...], _Rows] = {}
        topics = (
            sources.joints + sources.tracks + sources.poses + (sources.images if images else [])
        )
        self._expected = sum(count for each, count in bag.topics.items() if each.name in topics)
        limits.require_rows(bag.path, self._expected)
        for connection, logged, data in bag.messages(topics):
            message = bag.decode(data, connection.msgtype)
            if connection.msgtype == JOINT_STATE:
                self._add_joints(message, logged)
            elif connection.msgtype == TRACKS:
                self._add(False, track_channels(message), message, logged)
                self.faults[IN_PIXELS] += message.header.frame_id == PIXELS
            elif connection.msgtype == POSE:
                self._add(False, _pose_channels(connection.topic, message), message, logged)
            elif images is not None and (places := images.channels(message)):
                self._add(False, places, message, logged)
        self._ordered = sorted(self._rows.values(), key=lambda rows: not rows.joints)
        if not any(rows.joints for rows in self._ordered):
            raise InputError(f"The joint states in {bag.path} have no positions.")
        self._clocks = [rows.clocks() for rows in self._ordered]
        count = sum(rows.joints for rows in self._ordered)
        fullest_first = sorted(self._clocks[:count], key=lambda clocks: -len(clocks.stamps))
        self.time_base = TimeBase(fullest_first + self._clocks[count:])

    def streams(self) -> list[Stream]:
        """A stream for each set of channels, joints first, timed from the first message."""
        placed = [
            self.time_base.place(clocks, rows.names[0])
            for rows, clocks in zip(self._ordered, self._clocks, strict=True)
        ]
        start = min(times[0] for _, times in placed)
        streams = []
        for rows, (kept, times) in zip(self._ordered, placed, strict=True):
            values = np.frombuffer(rows.values).reshape(-1, len(rows.names))
            values = values if np.array_equal(kept, np.arange(len(values))) else values[kept]
            angles = (rows.joints,) * len(rows.names)
            streams.append(Stream(rows.names, (times - start) / 1e9, values, angles))
        return streams

    def _add_joints(self, message: Any, logged: int) -> None:
        # Nearly every message names its joints as the first one did, and needs no lookup by name.
        rows, positions = self._joints_in_order.get(tuple(message.name)), message.position
        if rows is not None and len(positions) == len(rows.names) and positions.dtype.isnative:
            rows.add(message.header.stamp, logged, positions.tobytes())
        else:
            self._add(True, joint_channels(message), message, logged)

    def _add(self, joints: bool, channels: Mapping[str, float], message: Any, logged: int) -> None:
        if not channels:
            self.faults["Some messages lack a position for each name, and are left out."] += 1
            return
        if (rows := self._rows.get(key := (joints, frozenset(channels)))) is None:
            limits.require_channel_count(self._path, len(channels), self._expected)
            rows = self._rows[key] = _Rows(tuple(channels), joints)
            if joints:
                self._joints_in_order[rows.names] = rows
        values = array("d", [channels[name] for name in rows.names])
        rows.add(message.header.stamp, logged, values.tobytes())


def read_bag(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The joints and marks in a bag. If it has no tracks, its images are tracked."""
    with open_bag(path) as bag:
        sources = BagTopics.of(bag, options.topic)
        own_rig, images = _last_text(bag, sources.rig), None
        # Someone else's topic of that name may hold anything.
        own_rig = own_rig if own_rig.startswith("format:") else ""
        if sources.images and not sources.tracks:
            from ff_recordings.bag.images import ImageTracker

            images = ImageTracker(bag, sources.images, options.rig or own_rig)
        needed = images is not None and images.is_needed_for(options.channels)
        decoded = DecodedBag(bag, sources, images if needed else None)
        name = _last_text(bag, sources.name)
        robot = _robot(bag, sources.description)
    streams = decoded.streams()
    faults = [*bag.faults, *decoded.time_base.faults, *(+decoded.faults)]
    joints = (joint for stream in streams if any(stream.angles) for joint in stream.names)
    yield RawRecording(
        path=path,
        name=name or _own_name(path),
        streams=streams,
        joints=tuple(dict.fromkeys(joints)),
        rig=images.rig_text if images else own_rig or options.rig,
        faults=tuple(faults + (images.faults() if images else [])),
        # The arm's kinematics are in metres, so they are no use with marks in pixels.
        robot=None if IN_PIXELS in faults else robot,
    )


def _pose_channels(topic: str, message: Any) -> dict[str, float]:
    """`/cube/pose` and `/cube_pose` both give `cube_x` and so on, in the message's own frame."""
    name = re.sub("_pose(_?stamped)?$", "", topic.strip("/").replace("/", "_"))
    return {
        f"{name}_{axis}": value for axis, value in zip(AXES, pose_row(message.pose), strict=True)
    }


def _robot(bag: Bag, topics: list[str]) -> Chain | None:
    for connection, _, data in bag.messages(topics[:1]):
        try:
            return Chain.from_fields(vars(bag.decode(data, connection.msgtype)))
        except (ValueError, LookupError) as error:
            raise InputError(f"The arm's description in {bag.path} is damaged: {error}.") from error
    return None


def _own_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".zstd")).stem


def _last_text(bag: Bag, topics: list[str]) -> str:
    texts = [bag.decode(data, each.msgtype).data for each, _, data in bag.messages(topics[:1])]
    return str(texts[-1]) if texts else ""
