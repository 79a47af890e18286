"""MATLAB's files up to version 7, with their structures and cells."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.stores.arrays import recordings_in


def read_matlab(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a .mat file. Each item of a cell or of an array of structures is one."""
    limits.require(path.stat().st_size, limits.ARRAY_BYTES, "bytes", path)
    stored = scipy.io.loadmat(path, simplify_cells=True)
    if any(isinstance(each, scipy.io.matlab.MatlabOpaque) for each in stored.values()):
        raise InputError(
            f"{path} holds a table or another object that only MATLAB reads. "
            "Save it with writetable, or save its arrays."
        )
    tree = _tree({key: value for key, value in stored.items() if not key.startswith("__")})
    return recordings_in(path, tree, options)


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
