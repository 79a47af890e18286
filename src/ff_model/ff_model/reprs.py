"""A short repr for objects that hold arrays."""

import reprlib
from dataclasses import fields, is_dataclass
from typing import Any


class _Brief(reprlib.Repr):
    """reprlib looks a method up by the name of the value's type."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxtuple, self.maxlist, self.maxstring = 1, 12, 12, 40

    def repr_ndarray(self, array: Any, level: int) -> str:
        return f"<array of {' x '.join(map(str, array.shape))}>"

    def repr_bytes(self, content: bytes, level: int) -> str:
        return f"<{len(content)} bytes>"

    def repr_instance(self, value: Any, level: int) -> str:
        nested = is_dataclass(value) or hasattr(value, "_fields")
        return f"{type(value).__name__}(...)" if nested else super().repr_instance(value, level)


def brief(instance: object, **shown: Any) -> str:
    """The class's name, and these values in short: arrays by their shape, and long lists cut."""
    short = _Brief().repr
    return f"{type(instance).__name__}({', '.join(f'{k}={short(v)}' for k, v in shown.items())})"


def brief_fields(instance: Any) -> str:
    """The `__repr__` of a dataclass or a named tuple."""
    names = [f.name for f in fields(instance)] if is_dataclass(instance) else instance._fields
    return brief(instance, **{name: getattr(instance, name) for name in names})
