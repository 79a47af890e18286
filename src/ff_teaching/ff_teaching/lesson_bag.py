"""Writing one lesson as a rosbag2 in MCAP, with our message definitions inside."""

import struct
from collections.abc import Mapping
from pathlib import Path

from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ff_description.resources import shared_file
from ff_model.errors import InputError
from ff_teaching.bags import JOINT_STATE, LESSON_KEY, TRACKS

LESSON_TOPICS = {"joint_states": JOINT_STATE, "tracks": TRACKS}
RUN_TOPICS = LESSON_TOPICS | {
    "sensory_motor": "ff_interfaces/msg/SensoryMotor",
    "prediction": "ff_interfaces/msg/SensoryMotor",
    "pb": "ff_interfaces/msg/ParametricBias",
    "arm/command": "ff_interfaces/msg/ArmCommand",
    "arm/state": "ff_interfaces/msg/ArmState",
}


def stamp_of(message: bytes) -> int:
    """The stamp, in nanoseconds, of a serialised message that begins with a header."""
    little_endian = message[1] & 1
    sec, nanosec = struct.unpack_from("<iI" if little_endian else ">iI", message, 4)
    return max(0, int(sec * 10**9 + nanosec))


class LessonBag:
    """A new bag. It never replaces one that exists."""

    def __init__(
        self, path: Path, name: str, namespace: str = "/", topics: Mapping[str, str] = LESSON_TOPICS
    ) -> None:
        self.path = path
        types = get_typestore(Stores.LATEST)
        for kind in set(topics.values()) - {JOINT_STATE}:
            definition = shared_file(*f"{kind}.msg".split("/")).read_text("utf-8")
            types.register(get_types_from_msg(definition, kind))
        try:
            self._writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
            self._writer.open()
        except (OSError, WriterError) as error:
            raise InputError(f"Cannot record to {path}: {error}") from error
        self._writer.set_custom_data(LESSON_KEY, name)
        self._connections = {
            topic: self._writer.add_connection(
                f"{namespace.rstrip('/')}/{topic}", kind, typestore=types
            )
            for topic, kind in topics.items()
        }

    def write(self, topic: str, time: int, message: bytes) -> None:
        """Store a serialised message at a time in nanoseconds."""
        self._writer.write(self._connections[topic], time, message)

    def close(self) -> None:
        """Write the index and the metadata."""
        self._writer.close()
