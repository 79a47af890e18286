"""NumPy's .npy and .npz files. An array of Python objects is a pickle, and is never loaded."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.errors import InputError
from ff_model.io.npz import MODEL
from ff_recordings import limits
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.stores.arrays import Tree, recordings_in


def read_numpy(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in one array, or in an archive of named ones."""
    if MODEL.matches(path):
        raise InputError(f"{path} is a model, not a recording.")
    try:
        tree = _load(path)
    except ValueError as error:
        if "pickle" not in str(error) and "Python objects" not in str(error):
            raise
        raise InputError(
            f"{path} holds Python objects, and loading them could run any code. "
            "Save plain arrays instead, as with numpy.savez(file, time=t, q=q)."
        ) from error
    return recordings_in(path, tree, options)


def _load(path: Path) -> Tree:
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(stored, np.ndarray):
        return with_fields(stored) if stored.dtype.names else {"": stored}
    with stored:
        size = sum(member.file_size for member in stored.zip.infolist())
        limits.require(size, limits.ARRAY_BYTES, "bytes of arrays", path)
        return {name: with_fields(stored[name]) for name in stored}


def with_fields(array: Any) -> Any:
    """A tree of the fields of a structured array. Any other array stays as it is."""
    return {name: array[name] for name in array.dtype.names} if array.dtype.names else array
