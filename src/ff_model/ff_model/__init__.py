"""Tani's two-level recurrent network with parametric bias. Nothing here imports ROS.

docs/python.md describes the names that this package exports.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_model.composition import compose
    from ff_model.continual import learn
    from ff_model.editing import merge, remove, rename, split
    from ff_model.model import Model
    from ff_model.model_file import load, save
    from ff_model.recall import recognize
    from ff_model.recording import Recording
    from ff_model.settings import Settings
    from ff_model.training import train

__all__ = [
    "InputError",
    "Model",
    "Recording",
    "Settings",
    "compose",
    "learn",
    "load",
    "merge",
    "recognize",
    "remove",
    "rename",
    "save",
    "split",
    "train",
]

# Imported on first use, so that what needs only the errors or the sampler does not wait for numba.
_MODULES = {
    "Model": "model",
    "Recording": "recording",
    "Settings": "settings",
    "compose": "composition",
    "learn": "continual",
    "load": "model_file",
    "merge": "editing",
    "recognize": "recall",
    "remove": "editing",
    "rename": "editing",
    "split": "editing",
    "save": "model_file",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
