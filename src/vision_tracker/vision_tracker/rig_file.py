"""Reading a rig file. docs/real-arm.md has the format."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig import Mark, Rig

FORMAT_VERSION = 1

_RANGES = {"hue": (0, 360), "saturation": (0.05, 1), "value": (0.05, 1), "area": (1, 1e8)}


def read_rig(path: Path) -> Rig:
    """Raises InputError, naming the entry, if the file is not a rig."""
    try:
        entries = yaml.safe_load(path.read_bytes())
        if int(_entry(entries, "format")) > FORMAT_VERSION:
            raise ValueError("it needs a newer release of ffmodel")
        width, height = map(int, _pair(entries, "image_size"))
        marks = _entry(entries, "marks")
        if not (isinstance(marks, dict) and marks):
            raise ValueError("marks must name at least one mark")
        looks = {str(name): _mark(str(name), mark) for name, mark in marks.items()}
        return Rig(looks, (width, height), _homography(_entry(entries, "table")))
    except (OSError, yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(f"Cannot use the rig {path}: {error}.") from error


def _entry(entries: Any, name: str) -> Any:
    if not isinstance(entries, dict) or entries.get(name) is None:
        raise ValueError(f"{name} is missing")
    return entries[name]


def _pair(entries: Any, name: str) -> Floats:
    pair = np.array(_entry(entries, name), dtype=float)
    if pair.shape != (2,) or not np.isfinite(pair).all():
        raise ValueError(f"{name} must be two numbers, not {entries[name]}")
    return pair


def _mark(name: str, entries: Any) -> Mark:
    values = {key: float(_entry(entries, key)) for key in _RANGES}
    for key, (low, high) in _RANGES.items():
        if not low <= values[key] <= high:
            raise ValueError(f"the {key} of {name} must be from {low:g} to {high:g}")
    return Mark(**values)


def _homography(points: Any) -> Floats:
    pixels, metres = (np.array([_pair(p, name) for p in points]) for name in ("pixel", "metres"))
    homography = cv2.findHomography(pixels, metres)[0] if len(pixels) >= 4 else None
    if homography is None or np.linalg.matrix_rank(homography) < 3:
        raise ValueError("table needs four or more points, with no three in a line")
    return np.asarray(homography, float)
