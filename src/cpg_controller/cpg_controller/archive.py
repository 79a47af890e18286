"""The files of maps, programs and CPGs: one `.npz` of arrays and JSON, with no pickle."""

import dataclasses
import io
import json
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from ff_model.errors import InputError
from ff_model.io import files, npz

FORMAT_VERSION = 1

_HEADER = "header"
# What messages call each `KIND`.
_KINDS = {"HandMap": "a map", "Program": "a motor program", "Network": "a CPG"}


class Stored(Protocol):
    """A dataclass of arrays, plain values and other dataclasses.

    Files hold its `KIND` and its fields' names, so those must never change.
    """

    KIND: ClassVar[str]


Record = TypeVar("Record", bound=Stored)


def save(record: Stored, path: Path) -> None:
    """Write the file in one step. Raises InputError rather than replace another kind of file."""
    fields = _flatten(record, "")
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    header = {name: value for name, value in fields.items() if name not in arrays}
    header |= {"format": FORMAT_VERSION, "kind": record.KIND}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays, **{_HEADER: json.dumps(header)})  # type: ignore[arg-type,unused-ignore]
    files.write(path, content.getvalue(), _file_kind(type(record)))


def load(kind: type[Record], path: Path, content: bytes = b"") -> Record:
    """Read a `kind` from a file, or from its `content` if that is given.

    Raises InputError if the file is of another kind or a newer format, or is damaged.
    """
    what = _KINDS[kind.KIND]
    try:
        arrays = npz.read_arrays(content or npz.read_bytes(path), path)
        header = json.loads(arrays.pop(_HEADER).item())
        if header["kind"] != kind.KIND:
            raise InputError(f"{path} is {_KINDS[header['kind']]}, not {what}.")
        if header["format"] > FORMAT_VERSION:
            raise InputError(f"{path} needs a newer release of ffmodel.")
        if any(np.isnan(array).any() for array in arrays.values()):
            raise ValueError("an array has NaN")
        return _schema(kind)(record=_nest(header | arrays)).record
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # Damage surfaces as any error of zipfile, NumPy or JSON.
        raise InputError(f"{path} is not {what}, or is damaged.") from error


def require_room(path: Path, kind: type[Stored]) -> None:
    """Raise InputError now if `save` would fail, or would replace another kind of file."""
    files.require_room(path, _file_kind(kind))


def _file_kind(kind: type[Stored]) -> files.Kind:
    return files.Kind(_KINDS[kind.KIND], lambda path: load(kind, path))


def _flatten(record: Any, prefix: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field in dataclasses.fields(record):
        name, value = prefix + field.name, getattr(record, field.name)
        fields |= _flatten(value, f"{name}.") if dataclasses.is_dataclass(value) else {name: value}
    return fields


def _nest(fields: dict[str, Any]) -> dict[str, Any]:
    """{"task.name": x} as {"task": {"name": x}}."""
    nested: dict[str, Any] = {}
    for name, value in fields.items():
        *parents, last = name.split(".")
        inner = nested
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[last] = value
    return nested


@cache
def _schema(kind: type[Stored]) -> Any:
    """A pydantic model that builds the dataclass from entries that fit its annotations."""
    # The node should start at once, and most of its runs read no file.
    from pydantic import ConfigDict, create_model

    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return create_model("Archive", __config__=config, record=(kind, ...))
