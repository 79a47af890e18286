"""Publishing a recording's senses again, with a clock, for the nodes to run on. Nothing moves."""

import time
from collections.abc import Callable, Iterable, Iterator
from heapq import merge
from pathlib import Path
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import String

from ff_interfaces.msg import Tracks
from ff_model.errors import InputError, listing
from ff_recordings.bag import message_types as types
from ff_recordings.bag.decoding import DecodedBag
from ff_recordings.bag.files import Bag, open_bag
from ff_recordings.bag.topics import BagTopics
from ff_recordings.formats import find_bag
from ff_recordings.raw import RawRecording, Stream
from ff_recordings.reading import read_raw
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import AXES, track_rows
from ff_ros.topics.messages import header_at, stamp_at, tracks_message
from ff_ros.topics.names import COMPRESSED_TOPIC, IMAGE_TOPIC, INFO_TOPIC, RIG_TOPIC

# Only sensors' topics are published, under our names. A command in a bag could move an arm.
_OUTLETS = {
    types.JOINT_STATE: (JointState, "joint_states", qos.STREAM),
    types.TRACKS: (Tracks, "tracks", qos.STREAM),
    types.IMAGE: (Image, IMAGE_TOPIC, qos.STREAM),
    types.COMPRESSED_IMAGE: (CompressedImage, COMPRESSED_TOPIC, qos.STREAM),
    types.CAMERA_INFO: (CameraInfo, INFO_TOPIC, qos.STREAM),
    types.STRING: (String, RIG_TOPIC, qos.LATCHED),
}
_DISCOVERY_SECONDS, _MATCHING_SECONDS = 1.5, 0.7
_CLOCK_SECONDS = 0.01
# A CSV file's times start here, because a stamp of 0 means that there is none.
_CSV_START = 1.0

_Event = tuple[float, str, Any]


def republish(
    client: GraphClient,
    path: Path,
    speed: float,
    row_rate: float | None,
    topic: str | None,
    say: Callable[[str], None],
    **more: Any,
) -> None:
    """Publish a bag or a CSV file. A running tracker makes new tracks, if there are images.

    `speed` scales the pace, `row_rate` is in Hz for a CSV file with no times, `topic` chooses among
    a bag's topics, and `say` takes messages for the user. `more` are fields of `ReadOptions`.
    """
    if (bag_path := find_bag(path)) is None or not _has_joint_states(bag_path, topic):
        raw = read_raw(path, row_rate, topic=topic, **more)
        kinds = {types.JOINT_STATE} | ({types.TRACKS} if _marks(raw.channels) else set())
        _require_no_arm(client, _DISCOVERY_SECONDS)
        _play(client, kinds, csv_events(raw), speed, say)
        return
    with open_bag(bag_path) as bag:
        sources = BagTopics.of(bag, topic)
        if len(sources.images) > 1:
            raise InputError(
                f"Choose the camera of {path} with --topic: {listing(sources.images)}."
            )
        reading = DecodedBag(bag, sources)
        for fault in bag.faults:
            say(f"{path}: {fault}")
        _require_no_arm(client, _DISCOVERY_SECONDS)
        names = [*sources.joints, *sources.images, *sources.camera_info]
        if not (sources.images and _publishers(client, "tracks")):
            names += [*sources.tracks, *sources.rig[:1]]
        kinds = {each.kind for each in bag.topics if each.name in names}
        _play(client, kinds, _bag_events(bag, names, reading), speed, say)


def _has_joint_states(path: Path, topic: str | None) -> bool:
    with open_bag(path) as bag:
        return bool(BagTopics.of(bag, topic).joints)


def _require_no_arm(client: GraphClient, seconds: float, own: int = 0) -> None:
    """A driver would take the recording for its arm's state, and act on it."""

    def present() -> bool:
        return bool(_publishers(client, "arm/state") or _publishers(client, "joint_states") > own)

    if client.spin_until(present, seconds):
        raise InputError(
            "An arm is running here, and the recording would pass for its state. Start the graph "
            "with --without arm_driver, or use another namespace or ROS_DOMAIN_ID."
        )


def _publishers(client: GraphClient, topic: str) -> int:
    return int(client.node.count_publishers(client.node.resolve_topic_name(topic)))


def _play(
    client: GraphClient,
    kinds: set[str],
    events: Iterable[_Event],
    speed: float,
    say: Callable[[str], None],
) -> None:
    outlets = {kind: client.publisher(*_OUTLETS[kind]) for kind in kinds}
    clock = client.publisher(Clock, "clock")
    _require_no_arm(client, _MATCHING_SECONDS, own=1)
    say(f"Publishing {listing(sorted(each.topic_name for each in [clock, *outlets.values()]))}.")
    began, first, shown = time.monotonic(), None, -np.inf
    for due, kind, message in events:
        first = due if first is None else first
        while shown < due:
            wait = (due - first) / speed - (time.monotonic() - began)
            _require_no_arm(client, min(wait, _CLOCK_SECONDS), own=1)
            shown = max(shown, due - max(0.0, wait - _CLOCK_SECONDS) * speed)
            clock.publish(Clock(clock=stamp_at(max(0.0, shown))))
        outlets[kind].publish(message)
    client.spin_for(_MATCHING_SECONDS / 2)


def _bag_events(bag: Bag, names: list[str], reading: DecodedBag) -> Iterator[_Event]:
    for connection, logged, data in bag.messages(names):
        due = float(reading.time_base.at(np.array([logged]))[0]) / 1e9
        if connection.msgtype == types.TRACKS:
            # An older release's Tracks have fewer fields, and no subscriber could read them.
            stored = bag.decode(data, types.TRACKS)
            rows, header = track_rows(stored), stored.header
            stamp = Time(sec=header.stamp.sec, nanosec=header.stamp.nanosec)
            yield due, types.TRACKS, tracks_message(stamp, rows, rows.values(), header.frame_id)
        else:
            yield due, connection.msgtype, bag.as_ros2(data, connection.msgtype)


def csv_events(raw: RawRecording) -> Iterator[_Event]:
    """A CSV file's messages in order, each with its time and type."""
    return merge(*map(_stream_events, raw.streams), key=lambda event: event[0])


def _stream_events(stream: Stream) -> Iterator[_Event]:
    """Channels such as `cube_x` and `cube_y` go out as tracks, and the other channels as joints."""
    marks = _marks(stream.names)
    columns = [[stream.names.index(name) for name in channels] for channels in marks.values()]
    joints = [i for i in range(len(stream.names)) if not any(i in each for each in columns)]
    for due, values in zip((_CSV_START + stream.times).tolist(), stream.values, strict=True):
        if joints:
            state = JointState(header=header_at(due), name=[stream.names[i] for i in joints])
            state.position = values[joints].tolist()
            yield due, types.JOINT_STATE, state
        if marks:
            yield (
                due,
                types.TRACKS,
                tracks_message(stamp_at(due), marks, [values[each] for each in columns]),
            )


def _marks(channels: Iterable[str]) -> dict[str, list[str]]:
    """The 2, 3 or 7 channels of each thing."""
    names, marks = list(channels), {}
    for mark in (name[:-2] for name in names if name.endswith("_x")):
        for count in (2, 3, 7):
            if set(own := [f"{mark}_{axis}" for axis in AXES[:count]]) <= set(names):
                marks[mark] = own
    return marks
