"""Reading an .npz file that may be damaged, or made to do harm."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.errors import InputError
from ff_model.io.files import Kind

_MAX_BYTES = 256 * 2**20
_MAX_ENTRIES, _MAX_LENGTH = 20_000, 10**7


def read_json(path: Path, name: str) -> Any:
    """The JSON in one entry. The others are not unpacked."""
    with zipfile.ZipFile(path) as archive:
        return json.loads(_read_entry(archive, archive.getinfo(f"{name}.npy")).item())


def _describes_a_model(path: Path) -> bool:
    return {"format", "primitives", "behaviours"} <= read_json(path, "description").keys()


MODEL = Kind("a model", _describes_a_model)


def read_bytes(path: Path) -> bytes:
    """A file's content. Raises InputError if it is empty or too large."""
    if (size := path.stat().st_size) == 0:
        raise InputError(f"The file {path} is empty.")
    _require_small(path, size)
    return path.read_bytes()


def read_arrays(content: bytes, path: Path) -> dict[str, Any]:
    """Sizes are checked before anything is unpacked, and nothing is unpacked beyond its size."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        _require_small(path, sum(entry.file_size for entry in entries), len(entries))
        return {e.filename.removesuffix(".npy"): _read_entry(archive, e) for e in entries}


def _require_small(path: Path, size: int, entries: int = 0) -> None:
    if size > _MAX_BYTES or entries > _MAX_ENTRIES:
        raise InputError(f"{path} is larger than such a file may be ({_MAX_BYTES >> 20} MB).")


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    """NumPy would set aside as much memory as the header asks for, so that is checked first."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed in a way that NumPy does not use")
    with archive.open(entry) as packed:
        content = io.BytesIO(packed.read(size := min(entry.file_size, _MAX_BYTES)))
    np.lib.format.read_magic(content)
    shape, _, dtype = np.lib.format.read_array_header_1_0(content)
    if dtype.kind not in "bfiuU":
        raise ValueError("an entry holds a pickle, or something else than real numbers or text")
    # An empty array takes no room in the file, however long one of its sides is.
    if math.prod(shape) * dtype.itemsize > size or max(shape, default=0) > max(size, _MAX_LENGTH):
        raise ValueError("an array is larger than its entry")
    content.seek(0)
    return np.lib.format.read_array(content, allow_pickle=False)
