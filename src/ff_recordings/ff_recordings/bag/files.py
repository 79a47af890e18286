"""Opening a bag of any kind: ROS 1 or 2, split, compressed, without metadata, or cut short."""

import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import MessageDefinitionFormat
from rosbags.typesys.store import Typestore

from ff_model.errors import InputError, listing
from ff_recordings.bag.mcap_stream import CutMcap, is_cut, stream_messages
from ff_recordings.bag.message_types import (
    DESCRIPTION,
    IMAGE,
    TRACKS,
    decode_cdr,
    foreign_typestore,
    typestore,
)

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PART = re.compile(r"(?P<name>.*?)(_(?P<number>\d+))?\.(bag|mcap|db3)(\.zstd)?")
_OWN = (TRACKS, DESCRIPTION)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Topic(NamedTuple):
    """A topic's name and its type of message."""

    name: str
    kind: str


class Bag:
    """An open bag. Get one from `open_bag`.

    Attributes:
        topics: The number of messages on each topic that has any.
        faults: A sentence for each part that is lost.
    """

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self.faults = path, list[str]()
        files = self._files() if path.is_dir() else [path]
        self.ros1 = files[0].suffix == ".bag"
        self._parts: list[Any] = []
        for file in files:
            try:
                self._parts.append(self._open(file, stack))
            except Exception as error:
                if not self._parts:
                    raise
                self.faults.append(f"Its part {file.name} is damaged, and is left out: {error}")
        self.topics = Counter[Topic]()
        self._texts: dict[str, str] = {}
        for connection in (c for part in self._parts for c in part.connections if c.msgcount):
            self.topics[Topic(connection.topic, connection.msgtype)] += connection.msgcount
            if connection.msgdef.format == MessageDefinitionFormat.MSG:
                self._texts[connection.msgtype] = connection.msgdef.data
        stored = tuple((kind, text) for kind, text in self._texts.items() if kind in _OWN)
        self._types = typestore(*_OWN, ros1=self.ros1, stored=stored)

    def decode(self, data: bytes, kind: str) -> Any:
        """An object with a message's fields."""
        if (types := self._types_of(kind)) is None:
            raise InputError(f"{self.path} does not store the definition of {kind}.")
        return types.deserialize_ros1(data, kind) if self.ros1 else decode_cdr(types, data, kind)

    def mentions(self, kind: str, word: str) -> bool:
        """Whether the stored definition of a type that is not a standard one has a word."""
        return kind not in self._types.fielddefs and word in self._texts.get(kind, "").split()

    def _types_of(self, kind: str) -> Typestore | None:
        if kind in self._types.fielddefs:
            return self._types
        return foreign_typestore(kind, self._texts.get(kind, ""), self.ros1)

    def named(self, *kinds: str) -> list[str]:
        """The topics of these types."""
        return sorted(topic.name for topic in self.topics if topic.kind in kinds)

    def messages(self, names: Collection[str]) -> Iterator[tuple[Any, int, bytes]]:
        """For these topics: each message's connection, the bag's time in ns, and its data."""
        for part in self._parts:
            if connections := [each for each in part.connections if each.topic in names]:
                for connection, logged, data in _messages_in(part, connections):
                    packed = data[:4] == _ZSTD_MAGIC and not self.ros1
                    yield connection, logged, zstd.decompress(data) if packed else data

    def as_ros2(self, data: bytes, kind: str) -> bytes:
        """A message's data, serialised as ROS 2 sends it."""
        return bytes(typestore().ros1_to_cdr(data, kind) if self.ros1 else data)

    def _files(self) -> list[Path]:
        """A folder's parts in order. The files are trusted over metadata.yaml."""
        found = [match for file in self.path.iterdir() if (match := _PART.fullmatch(file.name))]
        names = {match.string for match in found}
        # While a part is being compressed, it is there twice.
        copies = {f"{name}.zstd" for name in names}
        found = [match for match in found if match.string not in copies]
        found.sort(key=lambda match: int(match["number"] or -1))
        listed = self._listed_in_metadata()
        if lost := [name for name in listed if name not in names]:
            if not found:
                raise InputError(f"The bag {self.path} is damaged: {listing(lost)} is missing.")
            self.faults.append(f"Its part {listing(lost)} is missing.")
        if kept := [name for name in listed if name in names]:
            return [self.path / name for name in kept]
        split = len({match["name"] for match in found}) == 1 and found[0]["number"] == "0"
        if len(found) != 1 and not split:
            lack = "it holds several" if found else "it has no .mcap or .db3 file"
            raise InputError(
                f"The folder {self.path} is not a bag: {lack}. "
                f"For all the recordings in it, write {self.path}/*."
            )
        return [self.path / match.string for match in found]

    def _listed_in_metadata(self) -> list[str]:
        try:
            metadata = yaml.load((self.path / "metadata.yaml").read_bytes(), yaml.CSafeLoader)
            files = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
            return [Path(file).name for file in files]
        except FileNotFoundError:
            return []
        except (yaml.YAMLError, KeyError, TypeError):
            self.faults.append("Its metadata.yaml is damaged, and is ignored.")
            return []

    def _open(self, file: Path, stack: ExitStack) -> Any:
        if file.suffix == ".zstd":
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ffmodel-"))
            packed, file = file, Path(folder, file.stem)
            with zstd.open(packed) as source, file.open("wb") as target:
                shutil.copyfileobj(source, target)
        if is_cut(file):
            self.faults.append(f"{file.name} was cut short. All that is whole in it is read.")
            return CutMcap(file)
        return stack.enter_context((rosbag1.Reader if self.ros1 else rosbag2.Reader)(file))


def _messages_in(part: Any, connections: list[Any]) -> Iterator[tuple[Any, int, Any]]:
    # Images fill every chunk, so an index saves nothing, and `rosbags` would copy each three times.
    images = part.path.suffix == ".mcap" and any(each.msgtype == IMAGE for each in connections)
    if images or isinstance(part, CutMcap):
        return stream_messages(part.path, connections)
    return part.messages(connections)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a bag's folder or file. Within the block, any damage raises InputError."""
    try:
        with ExitStack() as stack:
            yield Bag(path, stack)
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the storage and the decoders.
        raise InputError(f"The bag {path} is damaged or unreadable: {error}") from error
