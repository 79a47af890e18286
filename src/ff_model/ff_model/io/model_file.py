"""The model file: one .npz of arrays and JSON, with no pickle. docs/model.md has the format."""

import hashlib
import io
import json
import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ff_model.errors import InputError
from ff_model.io import files
from ff_model.io.header import FORMAT_VERSION, Header
from ff_model.io.migration import with_program_files
from ff_model.io.npz import MODEL, read_arrays, read_bytes
from ff_model.io.packing import to_arrays
from ff_model.io.unpacking import from_arrays
from ff_model.model import Model


def save(model: Model, path: Path | str) -> Path | None:
    """Write a model. Only a model is replaced, and a failure leaves it as it was.

    Unless this model was made from the one that it replaces, that one is kept beside it, as
    NAME.old1.npz and so on. Returns where.
    """
    return _save(model, Path(path))


def edit(
    path: Path | str,
    change: Callable[[Model], Model],
    output: Path | str | None = None,
    waiting: Callable[[], None] = lambda: None,
) -> Path | None:
    """Load a model, change it, and `save` it there or as `output`. Other writers wait their turn.

    `waiting` is called if this has to wait. A new `output` is as private as the model.
    """
    path, output = Path(path), Path(output or path)
    with files.locked(output, waiting):
        model, mode = load(path), path.stat().st_mode & 0o666 | stat.S_IWUSR
        files.require_room(output, MODEL)
        return _save(change(model), output, mode)


def load(path: Path | str) -> Model:
    """Read a model. Raises InputError if the file is missing, damaged or too new."""
    path = Path(path)
    try:
        content = read_bytes(path)
        arrays = read_arrays(content, path)
        description = json.loads(arrays.pop("description").item())
        if description["format"] > FORMAT_VERSION:
            raise InputError(f"The model {path} needs a newer release of ffmodel.")
        header = Header.of(description)
        model = with_program_files(from_arrays(header, arrays), files.real(path).parent)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except Exception as error:  # Damage surfaces as any error of zipfile, NumPy or JSON.
        raise InputError(f"{path} is damaged, or is not a model: {error}.") from error
    _note_version(model, path, content)
    return model


def digest(model: Model) -> str:
    """A short fingerprint, equal for models with equal content."""
    fingerprint = hashlib.sha256()
    for array in to_arrays(model).values():
        fingerprint.update(array.tobytes())
    return fingerprint.hexdigest()[:16]


def _save(model: Model, path: Path, mode: int = 0o666) -> Path | None:
    packed = io.BytesIO()
    np.savez(packed, **to_arrays(model))
    with files.locked(path):
        own = MODEL.matches(path) and _version(path, path.read_bytes()) in model.supersedes
        kept = files.write(path, packed.getvalue(), MODEL, keep=not own, mode=mode)
    _note_version(model, path, packed.getvalue())
    return kept


def _version(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(bytes(files.real(path)) + content).digest()


def _note_version(model: Model, path: Path, content: bytes) -> None:
    """Record that the model is in this file. That is bookkeeping, so a frozen model allows it."""
    object.__setattr__(model, "supersedes", model.supersedes | {_version(path, content)})
