"""Parquet files, with columns of numbers, of vectors or of structures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ff_recordings import limits
from ff_recordings.notes import left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.table.reader import recordings_of
from ff_recordings.table.table import Column, Table


def read_parquet(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a Parquet file. Its images are never read."""
    with pq.ParquetFile(path) as file:
        limits.require_rows(path, file.metadata.num_rows)
        limits.require(file.metadata.num_columns, limits.COLUMNS, "columns", path)
        unread = [field.name for field in file.schema_arrow if "binary" in str(field.type)]
        stored = file.read([name for name in file.schema_arrow.names if name not in unread])
    while any(pa.types.is_struct(field.type) for field in stored.schema):
        stored = stored.flatten()
    found = {name: _array(stored[name]) for name in stored.column_names}
    table = Table(path, {name: each for name, each in found.items() if each is not None})
    if unread := unread + [name for name in found if name not in table.columns]:
        table.faults.append(left_out(unread, "they are images, or differ in size from row to row"))
    return recordings_of(table, options)


def _array(column: Any) -> Column | None:
    """(rows,) or (rows, width). None for lists that are ragged, or hold no numbers."""
    if not pa.types.is_nested(column.type):
        return np.asarray(column)
    present, items = np.asarray(column.is_valid()), column
    while "list" in type(items.type).__name__.lower():
        if len(pc.unique(pc.list_value_length(items).drop_null())) != 1:
            return None
        items = pc.list_flatten(items)
    flat = np.asarray(items)
    if flat.dtype.kind not in "biuf" or not 0 < len(flat) <= limits.CHANNELS * present.sum():
        return None
    if present.all():
        return flat.reshape(len(column), -1)
    values = np.full((len(column), len(flat) // present.sum()), np.nan)
    values[present] = flat.reshape(-1, values.shape[1])
    return values
