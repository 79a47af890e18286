"""The files of a dataset, in versions 2 and 3."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, ValidationError

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_recordings import limits, notes

INFO, TASKS, EPISODES = "meta/info.json", "meta/tasks", "meta/episodes"
EPISODE, FRAME, TIME, TASK = "episode_index", "frame_index", "timestamp", "task_index"


class Entry(BaseModel):
    """What info.json says of a feature."""

    dtype: str
    shape: list[int] = [1]
    names: Any = None

    @property
    def is_vector(self) -> bool:
        return self.dtype.startswith(("float", "int", "uint", "bool")) and len(self.shape) < 2

    @property
    def is_camera(self) -> bool:
        return self.dtype in ("video", "image")

    @property
    def flat_names(self) -> list[str]:
        """Its names, which datasets also nest in lists, group under a key, or map to an index."""
        return list(_texts(self.names))


class Info(BaseModel):
    """The part of info.json that reading needs."""

    codebase_version: str = Field(pattern=r"^v[23]\.")
    fps: float = Field(gt=0, allow_inf_nan=False)
    features: dict[str, Entry]
    robot_type: str | None = None
    video_path: str | None = None
    chunks_size: int = Field(1000, gt=0)


class Dataset:
    """A dataset's folder. `faults` gathers what could not be read."""

    def __init__(self, root: Path) -> None:
        self.root, self.faults = root, list[str]()
        with self._reading(INFO):
            self.info = Info.model_validate(json.loads((root / INFO).read_bytes()))
        self._early = self.info.codebase_version.startswith("v2")
        self._whole: list[Path] = []

    @cached_property
    def tasks(self) -> dict[int, str]:
        """Each task's text, by its index."""
        with self._reading(TASKS):
            if self._early:
                return {row[TASK]: str(row["task"]) for row in self._lines(TASKS)}
            table = pq.ParquetFile(self.root / f"{TASKS}.parquet").read()
            # The texts are a pandas index, which has had several names.
            texts = table["task"] if "task" in table.column_names else table.drop_columns(TASK)[0]
            return dict(zip(table[TASK].to_pylist(), map(str, texts.to_pylist()), strict=True))

    @cached_property
    def episodes(self) -> dict[int, dict[str, Any]]:
        """What is listed for each episode, by its index. Empty if the list was never finished."""
        try:
            with self._reading(EPISODES):
                rows = self._lines(EPISODES) if self._early else self._episode_rows()
                return {row[EPISODE]: row for row in rows}
        except InputError:
            self.faults.append(f"Its {EPISODES} cannot be read, so episodes may be missing.")
            return {}

    def frames(self, keys: list[str]) -> pa.Table:
        """These columns of every data file that is whole."""
        files, tables, damaged, rows = sorted(self.root.glob("data/**/*.parquet")), [], {}, 0
        for path in files:
            try:
                with pq.ParquetFile(path) as file:
                    limits.require_rows(self.root, rows := rows + file.metadata.num_rows)
                    tables.append(file.read(keys, use_threads=False))
            except (OSError, pa.ArrowException):
                damaged[path] = str(path.relative_to(self.root))
        if not rows:
            cause = f"cannot be read: {listing(list(damaged.values())[:3])}" if damaged else "lack"
            raise InputError(
                f"The data files of {self.root} {cause}. Was it recorded or downloaded to the end?"
            )
        if damaged:
            self.faults.append(notes.left_out(damaged.values(), "they are damaged"))
        self._whole = [path for path in files if path not in damaged]
        with self._reading("data"):
            return pa.concat_tables(tables, promote_options="permissive")

    def numbers(self, table: pa.Table, key: str) -> Floats:
        """A column of numbers, or of lists of them, as (rows, n)."""
        with self._reading(f"column {key}"):
            column = table[key].combine_chunks()
            if column.type.num_fields:
                lengths = column.value_lengths().to_numpy(zero_copy_only=False)
                if not (lengths == lengths[0]).all():
                    raise ValueError("its rows differ in length")
                column = column.flatten()
            values = column.to_numpy(zero_copy_only=False).reshape(len(table), -1)
            return values if values.dtype.kind in "fi" else values.astype(float)

    def video(self, camera: str, episode: int) -> tuple[Path, float]:
        """The file with an episode's images, and the second at which they begin in it."""
        with self._reading(f"list of videos of {camera}"):
            fields = {EPISODE: episode, "episode_chunk": episode // self.info.chunks_size}
            start = 0.0
            if not self._early:
                listed, prefix = self.episodes[episode], f"videos/{camera}/"
                fields = {key: int(listed[prefix + key]) for key in ("chunk_index", "file_index")}
                start = float(listed[prefix + "from_timestamp"])
            return self.root / str(self.info.video_path).format(video_key=camera, **fields), start

    def images(self, camera: str, episode: int) -> Iterator[tuple[int, bytes]]:
        """The number and the encoded image of each frame, where the data files hold them."""
        with self._reading(f"images of {camera}"):
            table = pq.read_table(
                self._whole, columns=[FRAME, camera], filters=[(EPISODE, "==", episode)]
            )
            for row in table.to_pylist():
                image = row[camera]
                yield row[FRAME], image["bytes"] or (self.root / image["path"]).read_bytes()

    def _lines(self, stem: str) -> list[dict[str, Any]]:
        lines = (self.root / f"{stem}.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines if line.strip()]

    def _episode_rows(self) -> Iterator[dict[str, Any]]:
        for path in sorted(self.root.glob(f"{EPISODES}/**/*.parquet")):
            with pq.ParquetFile(path) as file:
                keys = [key for key in file.schema_arrow.names if not key.startswith("stats/")]
                yield from file.read(keys, use_threads=False).to_pylist()

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            if isinstance(error, ValidationError):
                first = error.errors()[0]
                cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
                if first["loc"] == ("codebase_version",):
                    cause = "only versions 2 and 3 of the format are known"
            raise InputError(f"Cannot read the {what} of {self.root}: {cause}.") from error


def _texts(names: Any) -> Iterator[str]:
    if isinstance(names, dict):
        indexed = all(isinstance(each, int) for each in names.values())
        names = sorted(names, key=names.__getitem__) if indexed else list(names.values())
    if isinstance(names, list):
        yield from (text for each in names for text in _texts(each))
    elif names is not None:
        yield str(names)
