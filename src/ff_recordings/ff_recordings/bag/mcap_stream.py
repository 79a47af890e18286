"""Reading an MCAP file from front to back, which needs no index.

A file that a crash cut short has none, so `rosbags` refuses it.
"""

import struct
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import lz4.frame
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import CRCValidationError, StreamReader, breakup_chunk
from rosbags.interfaces import MessageDefinition
from rosbags.interfaces import MessageDefinitionFormat as _Format

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAGIC = b"\x89MCAP0\r\n"
_DECOMPRESSORS = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}
_CUT_SHORT = (McapError, struct.error)


class _Connection(NamedTuple):
    id: int
    topic: str
    msgtype: str
    msgcount: int
    msgdef: MessageDefinition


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
        types, texts, channels, counts = {}, {}, {}, Counter[int]()
        for record in _records(path):
            if isinstance(record, Message):
                counts[record.channel_id] += 1
            elif isinstance(record, Schema):
                types[record.id] = record.name
                if record.encoding == "ros2msg":
                    texts[record.id] = MessageDefinition(_Format.MSG, record.data.decode())
            elif isinstance(record, Channel):
                channels[record.id] = record
        self.connections = [
            _Connection(
                each.id,
                each.topic,
                types.get(each.schema_id, ""),
                counts[each.id],
                texts.get(each.schema_id, MessageDefinition(_Format.NONE, "")),
            )
            for each in channels.values()
        ]


def stream_messages(path: Path, connections: Collection[Any]) -> Iterator[tuple[Any, int, bytes]]:
    """Each message's connection, the bag's time in ns and its data, in the order of writing.

    Raises ValueError at the end if it found fewer messages than the connections count.
    """
    wanted = {connection.id: connection for connection in connections}
    missing = sum(connection.msgcount for connection in connections)
    for record in _records(path):
        if isinstance(record, Message) and record.channel_id in wanted:
            missing -= 1
            yield wanted[record.channel_id], record.log_time, record.data
    if missing > 0:
        raise ValueError(f"{missing} of its messages cannot be read")


def _records(path: Path) -> Iterator[McapRecord]:
    """The whole records up to the first damage, with those of each chunk in its place."""
    with path.open("rb") as file, suppress(*_CUT_SHORT, CRCValidationError):
        end = 0
        try:
            # Left to check the chunks itself, the reader would compute the whole file's CRC too.
            for record in StreamReader(file, emit_chunks=True).records:
                yield from _unpack(record) if isinstance(record, Chunk) else [record]
                end = file.tell()
        except _CUT_SHORT:
            file.seek(end)
            yield from _records_of_cut_chunk(file)


def _unpack(chunk: Chunk) -> list[McapRecord]:
    # Slicing a view does not copy each image, which `python -m benchmarks loading` shows to matter.
    chunk.data = cast(bytes, memoryview(chunk.data))
    return breakup_chunk(chunk, validate_crc=True)


def _records_of_cut_chunk(file: BinaryIO) -> Iterator[McapRecord]:
    """`mcap` drops a chunk that was cut, which may hold half a minute of joint states."""
    stream = ReadDataStream(file)
    opcode, _length = stream.read1(), stream.read8()
    if opcode == Opcode.CHUNK:
        chunk = Chunk.read(stream)
        if chunk.compression:
            chunk.data = _DECOMPRESSORS[chunk.compression]().decompress(chunk.data)
        yield from StreamReader(BytesIO(chunk.data), skip_magic=True).records
