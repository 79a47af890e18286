"""Writing episodes as a dataset of version 3.0."""

import io
import json
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ff_model.arrays import Floats, Integers
from ff_model.errors import InputError
from ff_recordings.lerobot.dataset import EPISODE, EPISODES, FRAME, INFO, TASK, TASKS, TIME

CAMERA = "observation.images.camera"
PRIMITIVE, PRIMITIVE_INDEX = "primitive", "primitive_index"

_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _VIDEO = f"data/{_FILE}.parquet", f"videos/{{video_key}}/{_FILE}.mp4"
_FILES_IN_A_CHUNK = 1000
_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
# Training reads frames at random, so key frames are frequent. Edges stay sharp enough to track.
_ENCODING = {"g": "10", "crf": "23", "preset": "veryfast", "threads": "1"}
# Every pixel at this distance from the last counts in the statistics.
_PIXEL_STRIDE = 16


class Video(NamedTuple):
    """An MP4 file's content, an image's shape, and the (3, 256) counts of each colour's levels."""

    content: bytes
    shape: tuple[int, ...]
    levels: Integers


class Episode(NamedTuple):
    """Each feature's (frames, n) values, the (frames,) primitives, and what the camera saw."""

    features: Mapping[str, Floats]
    primitives: Integers
    video: Video


class Encoder:
    """Makes a `Video` of RGB images, one at a time."""

    def __init__(self, rate: float) -> None:
        self._buffer, self._levels = io.BytesIO(), np.zeros((3, 256), int)
        self._file = av.open(self._buffer, "w", format="mp4")
        self._stream = self._file.add_stream("libx264", Fraction(f"{rate:g}"), _ENCODING)
        self._shape: tuple[int, ...] = ()

    def add(self, image: NDArray[np.uint8]) -> None:
        """Add a (height, width, 3) image."""
        # The codec needs an even size.
        image = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
        if not self._shape:
            codec = self._stream.codec_context
            codec.height, codec.width, _ = self._shape = image.shape
        sample = image[::_PIXEL_STRIDE, ::_PIXEL_STRIDE].reshape(-1, 3)
        self._levels += [np.bincount(colour, minlength=256) for colour in sample.T]
        self._file.mux(self._stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))

    def finish(self) -> Video:
        if self._shape:
            self._file.mux(self._stream.encode())
        self._file.close()
        return Video(self._buffer.getvalue(), self._shape, self._levels)


class DatasetWriter:
    """Writes episodes of one task into a new or empty folder. `close` makes it a dataset.

    Args:
        root: The folder.
        task: The text of the task.
        rate: Frames a second.
        robot_type: The kind of arm.
        names: The names of each feature's columns.
        primitives: The name of each primitive.
    """

    def __init__(
        self,
        root: Path,
        task: str,
        rate: float,
        robot_type: str,
        names: Mapping[str, Sequence[str]],
        primitives: Sequence[str],
    ) -> None:
        try:
            root.mkdir(parents=True, exist_ok=True)
            if any(root.iterdir()):
                raise InputError(f"The folder {root} is not empty. Record into a new one.")
            (root / "meta").mkdir()
            (root / "meta").rmdir()
        except OSError as error:
            raise InputError(f"Cannot record into {root}: {error.strerror}.") from error
        self._root, self._task, self._robot_type = root, task, robot_type
        self._fps = int(rate) if rate == int(rate) else rate
        self._names, self._primitives = names, np.array(primitives)
        self._episodes: list[tuple[dict[str, Any], dict[str, NDArray[Any]], Integers]] = []
        self._shape: tuple[int, ...] = ()
        self.frames = 0

    def __len__(self) -> int:
        return len(self._episodes)

    def add(self, episode: Episode) -> None:
        """Write an episode's video now, and keep its numbers for `close`."""
        number, frames = len(self), np.arange(len(episode.primitives))
        chunk, file = divmod(number, _FILES_IN_A_CHUNK)
        video = _VIDEO.format(video_key=CAMERA, chunk_index=chunk, file_index=file)
        self._path(video).write_bytes(episode.video.content)
        columns = {key: episode.features[key].astype(np.float32) for key in self._names} | {
            PRIMITIVE_INDEX: episode.primitives,
            TIME: (frames / self._fps).astype(np.float32),
            FRAME: frames,
            EPISODE: np.full_like(frames, number),
            "index": self.frames + frames,
            TASK: np.zeros_like(frames),
        }
        listed = {
            EPISODE: number,
            "tasks": [self._task],
            "length": len(frames),
            "dataset_from_index": self.frames,
            "dataset_to_index": self.frames + len(frames),
            **{
                f"{part}/{key}_index": 0 for part in ("data", EPISODES) for key in ("chunk", "file")
            },
            f"videos/{CAMERA}/chunk_index": chunk,
            f"videos/{CAMERA}/file_index": file,
            f"videos/{CAMERA}/from_timestamp": 0.0,
            f"videos/{CAMERA}/to_timestamp": len(frames) / self._fps,
        }
        for key, own in _statistics(columns, episode.video.levels).items():
            listed |= {f"stats/{key}/{name}": value for name, value in own.items()}
        self._episodes.append((listed, columns, episode.video.levels))
        self._shape, self.frames = episode.video.shape, self.frames + len(frames)

    def close(self) -> None:
        """Write the tables. With no episode, the folder stays empty."""
        if not self._episodes:
            return
        listed, parts, levels = zip(*self._episodes, strict=True)
        first = {"chunk_index": 0, "file_index": 0}
        with pq.ParquetWriter(self._path(_DATA.format(**first)), self._table(parts[0]).schema) as f:
            for part in parts:
                f.write_table(self._table(part))
        episodes = self._path(f"{EPISODES}/{_FILE}.parquet".format(**first))
        pq.write_table(pa.Table.from_pylist(list(listed)), episodes)
        tasks = pd.DataFrame({TASK: [0]}, pd.Index([self._task], name="task"))
        tasks.to_parquet(self._path(f"{TASKS}.parquet"))
        columns = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        # info.json comes last, since it marks the folder as a dataset.
        for name, content in (
            ("meta/stats.json", _statistics(columns, np.array(levels, int).sum(axis=0))),
            (INFO, self._info(columns)),
        ):
            self._path(name).write_text(json.dumps(content, indent=4), "utf-8")

    def _path(self, name: str) -> Path:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        return self._root / name

    def _table(self, columns: Mapping[str, NDArray[Any]]) -> pa.Table:
        arrays = {
            key: pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
            if values[0].size > 1
            else values.ravel()
            for key, values in columns.items()
        }
        return pa.table(arrays | {PRIMITIVE: self._primitives[columns[PRIMITIVE_INDEX]].tolist()})

    def _info(self, columns: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        features: dict[str, Any] = {
            key: {"dtype": str(own.dtype), "shape": [own[0].size], "names": self._names.get(key)}
            for key, own in columns.items()
        }
        features[PRIMITIVE] = {"dtype": "string", "shape": [1], "names": None}
        sizes = dict(zip(("height", "width", "channels"), self._shape, strict=True))
        video = sizes | {"codec": "h264", "pix_fmt": "yuv420p", "fps": self._fps}
        features[CAMERA] = {
            "dtype": "video",
            "shape": self._shape,
            "names": list(sizes),
            "info": {f"video.{key}": value for key, value in video.items()} | {"has_audio": False},
        }
        return {
            "codebase_version": "v3.0",
            "robot_type": self._robot_type,
            "total_episodes": len(self),
            "total_frames": self.frames,
            "total_tasks": 1,
            "chunks_size": _FILES_IN_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": self._fps,
            "splits": {"train": f"0:{len(self)}"},
            "data_path": _DATA,
            "video_path": _VIDEO,
            "features": features,
        }


def _statistics(columns: Mapping[str, NDArray[Any]], levels: Integers) -> dict[str, dict[str, Any]]:
    """What policies normalise by. An image's are (3, 1, 1), for colours from 0 to 1."""
    count, found = len(columns[FRAME]), {}
    for key, own in columns.items():
        values = own.reshape(count, -1).astype(float)
        found[key] = [f(values, axis=0) for f in (np.min, np.max, np.mean, np.std)]
        found[key] += list(np.quantile(values, list(_QUANTILES.values()), axis=0))
    shares, scale = levels / levels.sum(axis=1, keepdims=True), np.linspace(0, 1, 256)
    mean = shares @ scale
    deviation = np.sqrt((shares * (scale - mean[:, None]) ** 2).sum(axis=1))
    low, high, *quantiles = (
        scale[(shares.cumsum(axis=1) >= share).argmax(axis=1)]
        for share in (1e-12, 1 - 1e-12, *_QUANTILES.values())
    )
    found[CAMERA] = [each[:, None, None] for each in (low, high, mean, deviation, *quantiles)]
    names = ("min", "max", "mean", "std", *_QUANTILES)
    return {
        key: {name: each.tolist() for name, each in zip(names, own, strict=True)}
        | {"count": [count]}
        for key, own in found.items()
    }
