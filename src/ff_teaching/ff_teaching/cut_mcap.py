"""Reading an MCAP file that a crash cut short, which has no index and so stops other readers."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
from backports import zstd

_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 0x03, 0x04, 0x05, 0x06, 0x0F
_RECORD = struct.Struct("<BQ")
_MESSAGE_FIELDS = struct.Struct("<HIQQ")
_CHUNK_FIELDS_BYTES = 28
_DECOMPRESSORS = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}


class _Connection(NamedTuple):
    id: int
    topic: str
    msgtype: str
    msgcount: int


def is_cut(path: Path) -> bool:
    """Whether a file begins as MCAP does, and lacks its end."""
    with path.open("rb") as file:
        start = file.read(len(_MAGIC))
        file.seek(max(1, path.stat().st_size - len(_MAGIC)))
        return start == _MAGIC and file.read() != _MAGIC


class CutMcap:
    """Has `connections` and `messages` as the readers of `rosbags` do, for each whole message."""

    def __init__(self, path: Path) -> None:
        self._path = path
        kinds, channels, counts = {}, {}, Counter[int]()
        for opcode, body in self._records():
            key = int.from_bytes(body[:2], "little")
            if opcode == _MESSAGE:
                counts[key] += 1
            elif opcode == _SCHEMA:
                kinds[key] = _text(body, 2)
            elif opcode == _CHANNEL:
                channels[key] = _text(body, 4), kinds.get(int.from_bytes(body[2:4], "little"), "")
        self.connections = [_Connection(key, *each, counts[key]) for key, each in channels.items()]

    def messages(
        self, connections: Collection[_Connection]
    ) -> Iterator[tuple[_Connection, int, bytes]]:
        """Each message's connection, the bag's time and its data, in the order of writing."""
        wanted = {connection.id: connection for connection in connections}
        for opcode, body in self._records():
            if opcode == _MESSAGE:
                key, _, logged, _ = _MESSAGE_FIELDS.unpack_from(body)
                if key in wanted:
                    yield wanted[key], logged, body[_MESSAGE_FIELDS.size :]

    def _records(self) -> Iterator[tuple[int, bytes]]:
        with self._path.open("rb") as file:
            file.seek(len(_MAGIC))
            yield from _records(file, self._path.stat().st_size)


def _records(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """The whole records, with those of each chunk in its place, and of a chunk that was cut."""
    while len(head := file.read(_RECORD.size)) == _RECORD.size:
        opcode, length = _RECORD.unpack(head)
        # After a power cut, a file may end in zeros.
        if opcode in (0, _DATA_END):
            return
        body = file.read(max(0, min(length, end - file.tell())))
        if opcode == _CHUNK:
            content = _unpacked(body)
            yield from _records(io.BytesIO(content), len(content))
        elif len(body) == length:
            yield opcode, body


def _unpacked(chunk: bytes) -> bytes:
    compression = _text(chunk, _CHUNK_FIELDS_BYTES)
    content = chunk[_CHUNK_FIELDS_BYTES + 4 + len(compression) + 8 :]
    return _DECOMPRESSORS[compression]().decompress(content) if compression and content else content


def _text(body: bytes, at: int) -> str:
    return body[at + 4 : at + 4 + int.from_bytes(body[at : at + 4], "little")].decode()
