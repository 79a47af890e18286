"""Reading joint states and tracks from ROS 1 and ROS 2 bags."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from ff_model.errors import InputError, listing
from ff_ros.channels import joint_channels, track_channels
from ff_teaching.raw import RawRecording, Stream

JOINT_STATE = "sensor_msgs/msg/JointState"
TRACKS = "ff_interfaces/msg/Tracks"
LESSON_KEY = "ffmodel_lesson"

# For each message's type and names: its stamp and the bag's time, in nanoseconds, and its values.
_Rows = dict[tuple[str, tuple[str, ...]], list[tuple[int, int, list[float]]]]


def read_bag(path: Path, topic: str | None = None) -> RawRecording:
    """The joints and marks in a bag, timed by their stamps."""
    try:
        with AnyReader(_parts(path), default_typestore=get_typestore(Stores.LATEST)) as reader:
            rows = _read_rows(reader, _choose(path, reader.connections, topic))
        name = _lesson_name(path)
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the storage and the decoders.
        raise InputError(f"The bag {path} is damaged or unreadable: {error}") from error
    joints = tuple(dict.fromkeys(n for kind, names in rows if kind == JOINT_STATE for n in names))
    if not joints:
        raise InputError(f"The joint states in {path} have no positions.")
    return RawRecording(path, name, _streams(rows), joints)


def _parts(path: Path) -> list[Path]:
    if path.suffix == ".zstd":
        raise InputError(f"{path} is one compressed part of a bag. Give the bag's folder.")
    if not path.is_dir() or (path / "metadata.yaml").exists():
        return [path]
    if files := sorted([*path.glob("*.mcap"), *path.glob("*.db3")]):
        return files
    raise InputError(
        f"The folder {path} is not a bag: it has no metadata.yaml, .mcap or .db3 file."
    )


def _lesson_name(path: Path) -> str:
    metadata = (path if path.is_dir() else path.parent) / "metadata.yaml"
    own_name = path.resolve().name if path.is_dir() else path.stem
    if path.suffix == ".bag" or not metadata.exists():
        return own_name
    information = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]
    describes_it = path.is_dir() or path.name in information["relative_file_paths"]
    return str(
        (describes_it and (information.get("custom_data") or {}).get(LESSON_KEY)) or own_name
    )


def _choose(path: Path, connections: Sequence[Connection], topic: str | None) -> list[Connection]:
    """One topic of joint states, and the tracks that belong with it."""
    filled = [connection for connection in connections if connection.msgcount]
    topics = sorted({c.topic for c in filled if c.msgtype == JOINT_STATE})
    if not topics:
        others = listing(sorted({connection.topic for connection in filled}))
        raise InputError(f"The bag {path} has no joint states. Its topics are: {others}.")
    wanted = [name for name in topics if topic is None or name.strip("/") == topic.strip("/")]
    if len(wanted) != 1:
        raise InputError(
            f"Choose the joint states of {path} with --topic. It has: {listing(topics)}."
        )
    tracks = [c for c in filled if c.msgtype == TRACKS]
    if len({c.topic for c in tracks}) > 1:
        tracks = [c for c in tracks if Path(c.topic).parent == Path(wanted[0]).parent]
    return [c for c in filled if c.msgtype == JOINT_STATE and c.topic == wanted[0]] + tracks


def _read_rows(reader: AnyReader, connections: Sequence[Connection]) -> _Rows:
    rows: _Rows = defaultdict(list)
    for connection, logged, data in reader.messages(connections):
        message: Any = reader.deserialize(data, connection.msgtype)
        read = joint_channels if connection.msgtype == JOINT_STATE else track_channels
        if channels := read(message):
            stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            rows[connection.msgtype, tuple(channels)].append((stamp, logged, [*channels.values()]))
    return rows


def _streams(rows: _Rows) -> list[Stream]:
    """One stream for each set of names, joints first, all on one clock."""
    merged: dict[tuple[str, frozenset[str]], tuple[tuple[str, ...], list[Any], list[Any]]] = {}
    for (kind, names), entries in sorted(rows.items(), key=lambda item: item[0][0] != JOINT_STATE):
        order, times, values = merged.setdefault((kind, frozenset(names)), (names, [], []))
        times.append(np.array([entry[:2] for entry in entries], np.int64))
        values.append(np.array([entry[2] for entry in entries])[:, [*map(names.index, order)]])

    clocks = [np.vstack(times) for _, times, _ in merged.values()]
    # Stamps tell true durations. Only if a publisher left them all at 0 is the bag's time used.
    stamped = all(clock[:, 0].any() for clock in clocks)
    kept = [np.flatnonzero(clock[:, 0]) if stamped else np.arange(len(clock)) for clock in clocks]
    nanoseconds = [
        clock[keep, 0 if stamped else 1] for clock, keep in zip(clocks, kept, strict=True)
    ]
    start = min(each.min() for each in nanoseconds)

    streams = []
    for ((kind, _), (names, _, values)), keep, each in zip(
        merged.items(), kept, nanoseconds, strict=True
    ):
        rising = np.argsort(each, kind="stable")
        angles = (kind == JOINT_STATE,) * len(names)
        streams.append(
            Stream(names, (each[rising] - start) / 1e9, np.vstack(values)[keep][rising], angles)
        )
    return streams
