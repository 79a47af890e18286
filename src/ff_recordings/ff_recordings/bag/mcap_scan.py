"""Reading an MCAP file from front to back, without its index and without copying its messages.

A file that a crash cut short has no index, which stops other readers.
"""

import struct
import sys
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 0x03, 0x04, 0x05, 0x06, 0x0F
_RECORD = struct.Struct("<BQ")
_MESSAGE_FIELDS = struct.Struct("<HIQQ")
_CHUNK_FIELDS = struct.Struct("<QQQI")
_DECOMPRESSORS = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}

_Records = Iterator[tuple[int, memoryview]]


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
    """Has `path` and `connections` as the readers of `rosbags` do, counting each whole message."""

    def __init__(self, path: Path) -> None:
        self.path = path
        kinds, channels, counts = {}, {}, Counter[int]()
        for opcode, body in _records(path):
            key = int.from_bytes(body[:2], "little")
            if opcode == _MESSAGE:
                counts[key] += 1
            elif opcode == _SCHEMA:
                kinds[key] = _text(body, 2)
            elif opcode == _CHANNEL:
                channels[key] = _text(body, 4), kinds.get(int.from_bytes(body[2:4], "little"), "")
        self.connections = [_Connection(key, *each, counts[key]) for key, each in channels.items()]


def scan(path: Path, connections: Collection[Any]) -> Iterator[tuple[Any, int, memoryview]]:
    """Each message's connection, the bag's time and its data, in the order of writing.

    Raises ValueError at the end if it found fewer than the connections count.
    """
    wanted = {connection.id: connection for connection in connections}
    missing = sum(connection.msgcount for connection in connections)
    for opcode, body in _records(path):
        if opcode == _MESSAGE:
            key, _, logged, _ = _MESSAGE_FIELDS.unpack_from(body)
            if key in wanted:
                missing -= 1
                yield wanted[key], logged, body[_MESSAGE_FIELDS.size :]
    if missing > 0:
        raise ValueError(f"{missing} of its messages cannot be read")


def _records(path: Path) -> _Records:
    """The whole records up to the first damage, with those of each chunk in its place."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(len(_MAGIC))
        while len(head := file.read(_RECORD.size)) == _RECORD.size:
            opcode, length = _RECORD.unpack(head)
            # After a power cut, a file may end in zeros.
            if opcode in (0, _DATA_END):
                return
            body = memoryview(file.read(max(0, min(length, size - file.tell()))))
            if opcode == _CHUNK and len(body) > _CHUNK_FIELDS.size:
                content, (*_, checksum) = _unpacked(body), _CHUNK_FIELDS.unpack_from(body)
                if checksum and len(body) == length and zlib.crc32(content) != checksum:
                    return
                yield from _records_in(content)
            elif len(body) == length:
                yield opcode, body


def _records_in(chunk: memoryview) -> _Records:
    end = 0
    while (start := end + _RECORD.size) <= len(chunk):
        opcode, length = _RECORD.unpack_from(chunk, end)
        if opcode == 0 or (end := start + length) > len(chunk):
            return
        yield opcode, chunk[start:end]


def _unpacked(chunk: memoryview) -> memoryview:
    compression = _text(chunk, _CHUNK_FIELDS.size)
    content = chunk[_CHUNK_FIELDS.size + 4 + len(compression) + 8 :]
    if compression and content:
        return memoryview(_DECOMPRESSORS[compression]().decompress(bytes(content)))
    return content


def _text(body: memoryview, at: int) -> str:
    return str(body[at + 4 : at + 4 + int.from_bytes(body[at : at + 4], "little")], "utf-8")
