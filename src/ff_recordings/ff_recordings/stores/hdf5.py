"""HDF5 files, among them those of MATLAB 7.3. Images, and links to other files, are never read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.stores.arrays import recordings_in
from ff_recordings.stores.numpy_files import with_fields

# Groups that repeat the observations, or that list episodes for training and validation.
_UNREAD = ("next_obs", "mask")


def read_hdf5(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in an HDF5 file."""
    with h5py.File(path, locking=False) as file:
        yield from recordings_in(path, _tree(file), options)


def _tree(node: Any) -> Any:
    """A group's attributes and members, with the arrays still on disk."""
    if isinstance(node, h5py.Dataset):
        if h5py.check_ref_dtype(node.dtype):
            return [_tree(node.file[each]) for each in np.ravel(node)]
        return with_fields(node) if node.shape is not None else ""
    tree: dict[str, Any] = {
        key: value if isinstance(value, str) else np.asarray(value)
        for key, value in node.attrs.items()
        if not key.startswith("MATLAB_") and not isinstance(value, bytes)
    }
    for key in node:
        if not key.startswith("#"):
            read = key not in _UNREAD and not isinstance(
                node.get(key, getlink=True), h5py.ExternalLink
            )
            tree[key] = _tree(node[key]) if read else None
    return tree
