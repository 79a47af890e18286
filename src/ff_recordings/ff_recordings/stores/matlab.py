"""MATLAB's files up to version 7, with their structures and cells."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.notes import left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.stores.arrays import recordings_in

# A saved workspace has figures and functions beside its arrays.
_OBJECTS = (scipy.io.matlab.MatlabOpaque, scipy.io.matlab.MatlabFunction)


def read_matlab(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a .mat file. Each item of a cell or of an array of structures is one."""
    limits.require(path.stat().st_size, limits.ARRAY_BYTES, "bytes", path)
    stored = scipy.io.loadmat(path, simplify_cells=True)
    objects = [key for key, each in stored.items() if isinstance(each, _OBJECTS)]
    told = [left_out(objects, "only MATLAB reads them (save a table with writetable)")]
    told *= bool(objects)
    tree = _tree({k: v for k, v in stored.items() if not k.startswith("__") and k not in objects})
    try:
        for raw in recordings_in(path, tree, options):
            yield replace(raw, faults=(*told, *raw.faults))
    except InputError as error:
        raise InputError(" ".join([str(error), *told])) from error


def _tree(value: Any) -> Any:
    if isinstance(value, scipy.io.matlab.mat_struct):
        value = {name: getattr(value, name) for name in value._fieldnames}
    if isinstance(value, Mapping):
        return {key: _tree(each) for key, each in value.items()}
    if isinstance(value, str):
        return value
    if isinstance(value, list) or np.asarray(value).dtype.kind == "O":
        items = value if isinstance(value, list) else list(np.ravel(value))
        words = all(isinstance(item, str) for item in items)
        return np.array(items, str) if words else [_tree(item) for item in items]
    return np.asarray(value)
