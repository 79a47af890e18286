"""Tani's two-level recurrent network with parametric bias (PB). Nothing here imports ROS.

docs/python.md describes the names that this package exports. Its folders, from the bottom up:

    rnn, data: the network's kernels; recordings and their channels
    segmentation: cutting motion into primitives
    levels, task: the two networks; what a lesson does to the things
    tani, takes: the paper's equations; merging several takes into one lesson
    skills: the learned behaviours, ready to be performed
    following, actuation, control, planning: performing, which `policy` runs in one loop
    learning, io: training and editing a `model`; its file
"""

import importlib
from typing import TYPE_CHECKING, Any

from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_model.control.recognition import recognize
    from ff_model.data.recording import Recording
    from ff_model.io.model_file import edit, load, save
    from ff_model.learning.composition import compose
    from ff_model.learning.continual import learn
    from ff_model.learning.editing import merge, remove, rename, split
    from ff_model.learning.training import train
    from ff_model.model import Model
    from ff_model.policy import Policy
    from ff_model.settings import Settings

__all__ = [
    "InputError",
    "Model",
    "Policy",
    "Recording",
    "Settings",
    "compose",
    "edit",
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
    "Policy": "policy",
    "Recording": "data.recording",
    "Settings": "settings",
    "compose": "learning.composition",
    "edit": "io.model_file",
    "learn": "learning.continual",
    "load": "io.model_file",
    "merge": "learning.editing",
    "recognize": "control.recognition",
    "remove": "learning.editing",
    "rename": "learning.editing",
    "split": "learning.editing",
    "save": "io.model_file",
    "train": "learning.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
