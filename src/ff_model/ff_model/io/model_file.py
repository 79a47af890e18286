"""The model file: one .npz of arrays and JSON, with no pickle. docs/model.md has the format."""

import hashlib
import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.errors import InputError
from ff_model.io.files import write_atomically
from ff_model.io.model_format import FORMAT_VERSION, from_arrays, to_arrays
from ff_model.model import Model

_MAX_BYTES = 256 * 2**20
_MAX_ENTRIES, _MAX_LENGTH = 20_000, 10**7


def save(model: Model, path: Path | str) -> None:
    """Write a model. A failure leaves an earlier file at `path` as it was."""
    content = io.BytesIO()
    np.savez(content, **to_arrays(model))
    write_atomically(Path(path), content.getvalue())


def require_replaceable(path: Path) -> None:
    """Raise InputError if saving at `path` would fail, or destroy another kind of file."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir() or (path.exists() and path.suffix != ".npz" and not zipfile.is_zipfile(path)):
        raise InputError(f"{path} exists and is not a model, so it is not overwritten.")


def load(path: Path | str) -> Model:
    """Read a model. Raises InputError if the file is missing, damaged or too new."""
    try:
        arrays = _read_arrays(Path(path))
        description = json.loads(arrays.pop("description").item())
        if description["format"] > FORMAT_VERSION:
            raise InputError(f"The model {path} needs a newer release of ffmodel.")
        return from_arrays(description, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except Exception as error:  # Damage surfaces as any error of zipfile, NumPy or JSON.
        raise InputError(f"{path} is damaged, or is not a model: {error}.") from error


def digest(model: Model) -> str:
    """A short fingerprint, equal for models with equal content."""
    fingerprint = hashlib.sha256()
    for array in to_arrays(model).values():
        fingerprint.update(array.tobytes())
    return fingerprint.hexdigest()[:16]


def _read_arrays(path: Path) -> dict[str, Any]:
    """Sizes are checked before anything is unpacked, and nothing is unpacked beyond its size."""
    too_large = InputError(f"{path} is larger than a model may be ({_MAX_BYTES >> 20} MB).")
    if (size := path.stat().st_size) == 0:
        raise InputError(f"The model {path} is empty.")
    if size > _MAX_BYTES:
        raise too_large
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        if len(entries) > _MAX_ENTRIES or sum(entry.file_size for entry in entries) > _MAX_BYTES:
            raise too_large
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is packed in a way that NumPy does not use")
            with archive.open(entry) as packed:
                content = io.BytesIO(packed.read(entry.file_size))
            arrays[entry.filename.removesuffix(".npy")] = _read_array(content, entry.file_size)
    return arrays


def _read_array(content: io.BytesIO, size: int) -> Any:
    """NumPy would set aside as much memory as the header asks for, so that is checked first."""
    np.lib.format.read_magic(content)
    shape, _, dtype = np.lib.format.read_array_header_1_0(content)
    if dtype.kind not in "fiU":
        raise ValueError("an entry holds a pickle, or something else than real numbers or text")
    # An empty array takes no room in the file, however long one of its sides is.
    if math.prod(shape) * dtype.itemsize > size or max(shape, default=0) > max(size, _MAX_LENGTH):
        raise ValueError("an array is larger than its entry")
    content.seek(0)
    return np.lib.format.read_array(content, allow_pickle=False)
