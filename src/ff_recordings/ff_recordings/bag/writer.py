"""Writing one lesson as a rosbag2 in MCAP, with our message definitions inside."""

import errno
import os
import shutil
import struct
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError

from ff_model.errors import InputError
from ff_recordings.bag.files import open_bag
from ff_recordings.bag.message_types import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    DESCRIPTION,
    IMAGE,
    JOINT_STATE,
    STRING,
    TRACKS,
    typestore,
)
from ff_ros.topics.names import (
    COMPRESSED_TOPIC,
    DESCRIPTION_TOPIC,
    IMAGE_TOPIC,
    INFO_TOPIC,
    LESSON_NAME_TOPIC,
    RIG_TOPIC,
    SENT_TOPIC,
)

LESSON_TOPICS = {"joint_states": JOINT_STATE, "tracks": TRACKS, SENT_TOPIC: JOINT_STATE}
RUN_TOPICS = LESSON_TOPICS | {
    "sensory_motor": "ff_interfaces/msg/SensoryMotor",
    "prediction": "ff_interfaces/msg/SensoryMotor",
    "pb": "ff_interfaces/msg/ParametricBias",
    "arm/command": "ff_interfaces/msg/ArmCommand",
    "arm/state": "ff_interfaces/msg/ArmState",
}
CAMERA_TOPICS = {IMAGE_TOPIC: IMAGE, COMPRESSED_TOPIC: COMPRESSED_IMAGE, INFO_TOPIC: CAMERA_INFO}

_KINDS = (
    RUN_TOPICS
    | CAMERA_TOPICS
    | {LESSON_NAME_TOPIC: STRING, RIG_TOPIC: STRING, DESCRIPTION_TOPIC: DESCRIPTION}
)
_LATCHED = (LESSON_NAME_TOPIC, RIG_TOPIC, DESCRIPTION_TOPIC, "arm/state")
# What closing needs: the metadata, and an index entry for each chunk.
_CLOSING_BYTES, _INDEX_BYTES = 32 * 1024, 200


def stamp_of(message: bytes) -> int:
    """The stamp, in nanoseconds, of a serialised message that begins with a header."""
    little_endian = message[1] & 1
    sec, nanosec = struct.unpack_from("<iI" if little_endian else ">iI", message, 4)
    return max(0, int(sec * 10**9 + nanosec))


def _offer(latched: bool) -> interfaces.Qos:
    """The QoS that `ros2 bag play` will offer: `LATCHED` or `STREAM` of `ff_ros.network.qos`."""
    durability = interfaces.QosDurability
    unset = interfaces.QosTime(0, 0)
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=1 if latched else 50,
        reliability=interfaces.QosReliability.RELIABLE,
        durability=durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
        deadline=unset,
        lifespan=unset,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )


class LessonBag:
    """A new bag. It never replaces one that exists. Its methods raise OSError if the disk fails.

    Args:
        path: The folder to create.
        name: The behaviour's name. It is the first message, since a crash loses the metadata.
        namespace: What goes before each topic.

    Attributes:
        seconds: The length of what has reached the file.
    """

    def __init__(self, path: Path, name: str, namespace: str = "/") -> None:
        self.path, self.seconds = path, 0.0
        self._name, self._namespace = name, namespace.rstrip("/")
        self._types = typestore(*sorted({k for k in _KINDS.values() if k.startswith("ff_")}))
        self._connections: dict[str, Any] = {}
        self._unflushed = 0
        try:
            self._writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
            self._writer.open()
        except (OSError, WriterError) as error:
            raise InputError(f"Cannot record to {path}: {error}") from error

    def write(self, topic: str, time: int, message: bytes) -> None:
        """Store a serialised message at a time in nanoseconds."""
        if topic not in self._connections:
            first = not self._connections
            self._connections[topic] = self._writer.add_connection(
                f"{self._namespace}/{topic}",
                _KINDS[topic],
                typestore=self._types,
                offered_qos_profiles=[_offer(latched=topic in _LATCHED)],
            )
            if first and topic != LESSON_NAME_TOPIC:
                name = self._types.serialize_cdr(self._types.types[STRING](self._name), STRING)
                self.write(LESSON_NAME_TOPIC, time, bytes(name))
        self._writer.write(self._connections[topic], time, message)
        self._unflushed += len(message)

    def flush(self) -> None:
        """Put all that was written into the file, so that a crash cannot lose it.

        The disk counts as full while there is still room to close the bag.
        """
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()
        self._note_length()
        needed = _CLOSING_BYTES + _INDEX_BYTES * len(storage.chunks) + 2 * self._unflushed
        self._unflushed = 0
        if shutil.disk_usage(self.path).free < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def close(self) -> None:
        """Write the index and the metadata. If that fails, the file is left as it was cut."""
        if self._writer.storage is None:
            raise OSError(errno.EIO, "An earlier write failed")
        try:
            self._writer.close()
        except OSError:
            with suppress(OSError):
                self._writer.abort()
            raise
        self._note_length()

    def _note_length(self) -> None:
        self.seconds = max(0, self._writer.max_timestamp - self._writer.min_timestamp) / 1e9


def mend(path: Path) -> bool:
    """Add the index that other tools need to a lesson that was cut short. False if that fails."""
    if (path / "metadata.yaml").exists():
        return True
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            copy = Path(folder, path.name)
            _copy(path, copy)
            for file in sorted(copy.iterdir(), key=lambda file: file.suffix == ".yaml"):
                file.replace(path / file.name)
    except (OSError, InputError):
        return False
    return True


def _copy(source: Path, target: Path) -> None:
    with open_bag(source) as cut:
        if not (names := cut.named(STRING)):
            raise InputError(f"{source} is empty.")
        namespace = next(n for n in names if n.endswith(LESSON_NAME_TOPIC)).removesuffix(
            LESSON_NAME_TOPIC
        )
        copy = LessonBag(target, "", namespace)
        for connection, time, message in cut.messages({topic.name for topic in cut.topics}):
            copy.write(connection.topic.removeprefix(namespace), time, message)
        copy.close()
