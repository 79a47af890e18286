"""The model file: one .npz of arrays and JSON, with no pickle. docs/model.md has the format."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from ff_model.errors import InputError
from ff_model.files import write_atomically
from ff_model.model import Model
from ff_model.model_format import FORMAT_VERSION, from_arrays, to_arrays

_MAX_BYTES = 256 * 2**20
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, RuntimeError,
    MemoryError,
)  # fmt: skip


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
        if Path(path).stat().st_size == 0:
            raise InputError(f"The model {path} is empty.")
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise InputError(f"{path} is larger than a model may be ({_MAX_BYTES >> 20} MB).")
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        description = json.loads(arrays.pop("description").item())
        if description["format"] > FORMAT_VERSION:
            raise InputError(f"The model {path} needs a newer release of ffmodel.")
        return from_arrays(description, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a model: {error}.") from error


def digest(model: Model) -> str:
    """A short fingerprint, equal for models with equal content."""
    fingerprint = hashlib.sha256()
    for array in to_arrays(model).values():
        fingerprint.update(array.tobytes())
    return fingerprint.hexdigest()[:16]
