"""The files of maps, programs and CPGs: one `.npz` of arrays and JSON, with no pickle."""

import dataclasses
import io
import json
import typing
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ff_model.errors import InputError
from ff_model.io import files

FORMAT_VERSION = 1

Record = TypeVar("Record")
_HEADER = "header"
_KINDS = {"HandMap": "a map", "Program": "a motor program", "Network": "a CPG"}
_LARGEST_BYTES = 2**24
_DAMAGE = (
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    EOFError,
    MemoryError,
    zipfile.BadZipFile,
    zlib.error,
)


def save(record: Any, path: Path) -> None:
    """Write a dataclass of arrays, plain values and other such dataclasses."""
    fields = _flatten(record, "")
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    header = {name: value for name, value in fields.items() if name not in arrays}
    header |= {"format": FORMAT_VERSION, "kind": record.KIND}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays, **{_HEADER: json.dumps(header)})  # type: ignore[arg-type,unused-ignore]
    files.write(path, content.getvalue(), _file_kind(type(record)))


def load(kind: type[Record], path: Path, content: bytes = b"") -> Record:
    """Read what `save` wrote, from the file or its `content`. Raises InputError on all else."""
    what = _KINDS[kind.KIND]
    try:
        with zipfile.ZipFile(io.BytesIO(content) if content else path) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > _LARGEST_BYTES:
                raise ValueError("too large")
        with np.load(io.BytesIO(content) if content else path, allow_pickle=False) as arrays:
            fields = json.loads(str(arrays[_HEADER])) | dict(arrays)
        if fields["kind"] != kind.KIND:
            raise InputError(f"{path} is {_KINDS[fields['kind']]}, not {what}.")
        if fields["format"] > FORMAT_VERSION:
            raise InputError(f"{path} needs a newer release of ffmodel.")
        return _build(kind, fields, "")
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is not {what}, or is damaged.") from error


def require_room(path: Path, kind: type) -> None:
    """Raise InputError now if `save` would fail, or would replace another kind of file."""
    files.require_room(path, _file_kind(kind))


def _file_kind(kind: type) -> files.Kind:
    return files.Kind(_KINDS[kind.KIND], lambda path: load(kind, path))


def _flatten(record: Any, prefix: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field in dataclasses.fields(record):
        name, value = prefix + field.name, getattr(record, field.name)
        fields |= _flatten(value, f"{name}.") if dataclasses.is_dataclass(value) else {name: value}
    return fields


def _build(kind: Any, fields: dict[str, Any], prefix: str) -> Any:
    values = {}
    for name, hint in typing.get_type_hints(kind).items():
        if dataclasses.is_dataclass(hint):
            values[name] = _build(hint, fields, f"{prefix}{name}.")
        elif hint in (str, float):
            values[name] = hint(fields[prefix + name])
        elif typing.get_origin(hint) is tuple:
            values[name] = tuple(map(str, fields[prefix + name]))
        elif np.isnan(fields[prefix + name]).any():
            raise ValueError(f"{name} has NaN")
        else:
            values[name] = fields[prefix + name]
    return kind(**values)
