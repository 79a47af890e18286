"""Reading and writing a rig file. docs/camera.md has the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_model.io import files
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import MARK_FIELDS, Mark, Rig

FORMAT_VERSION = 1

_LARGEST_FILE_BYTES = 2**20
_SECTIONS = ("format", "marks", "image_size", "lens", "table")


def read_rig(path: Path) -> Rig:
    """Raises InputError, naming the entry, if the file is not a rig."""
    with _blaming(f"the rig {path}"):
        return _rig(_load(_content(path)))


def parse_rig(text: str) -> Rig:
    """The rig in a text that a bag, a model or the tracker remembers."""
    with _blaming("the remembered rig"):
        return _rig(_load(text))


def read_lens(path: Path) -> tuple[Lens | None, tuple[int, int]]:
    """The lens and the image size in a file of ROS's camera calibration."""
    with _blaming(f"the camera calibration {path}"):
        entries = _load(_content(path))
        matrix, distortion = (
            _numbers(_entry(entries, name), "data")
            for name in ("camera_matrix", "distortion_coefficients")
        )
        model = entries.get("distortion_model", "plumb_bob")
        width, height = (int(_number(entries, name)) for name in ("image_width", "image_height"))
        return Lens.of(model, matrix.tolist(), distortion.tolist()), (width, height)


def rig_text(rig: Rig) -> str:
    """What the rig's file holds."""
    marks = {
        name: {key: round(float(value), 3) for key, value in asdict(mark).items()}
        for name, mark in rig.marks.items()
    }
    entries: dict[str, Any] = {"format": FORMAT_VERSION, "marks": marks}
    if size := rig.table.image_size if rig.table else rig.image_size:
        entries["image_size"] = list(size)
    if (table := rig.table) is not None:
        entries |= {"lens": asdict(table.lens)} if table.lens else {}
        pairs = zip(table.pixels.round(3).tolist(), table.metres.round(6).tolist(), strict=True)
        entries["table"] = [{"pixel": pixel, "metres": metres} for pixel, metres in pairs]
    return yaml.safe_dump(
        entries, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
    )


def write_rig(rig: Rig, path: Path) -> None:
    """Replace the file in one step, so that a running tracker never reads half of it."""
    files.write(path, rig_text(rig).encode(), files.Kind("a rig", read_rig))


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {what}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise InputError(f"Cannot use {what}:{line} {error.problem}.") from error
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"Cannot use {what}: {error}.") from error


def _content(path: Path) -> bytes:
    if path.stat().st_size > _LARGEST_FILE_BYTES:
        raise InputError("it is over 1 MB")
    return path.read_bytes()


def _load(content: bytes | str) -> Any:
    # Every value stays text, so that a mark may be named `no` or `007`.
    return yaml.load(content, yaml.BaseLoader)


def _rig(entries: Any) -> Rig:
    if _number(entries, "format") > FORMAT_VERSION:
        raise InputError("it needs a newer release of ffmodel")
    _refuse_unknown(entries, _SECTIONS)
    marks = entries.get("marks") or {}
    if not isinstance(marks, dict):
        raise InputError("marks must have a line for each mark, as in `hand: {hue: ...}`")
    table = _table(entries) if entries.get("table") else None
    size = _image_size(entries) if "image_size" in entries else None
    return Rig({name: _mark(name, mark) for name, mark in marks.items()}, table, size)


def _mark(name: str, entries: Any) -> Mark:
    try:
        _refuse_unknown(entries, tuple(MARK_FIELDS))
        given = [key for key in MARK_FIELDS if key in entries or not hasattr(Mark, key)]
        return Mark(**{key: _number(entries, key) for key in given})
    except InputError as error:
        raise InputError(f"in the mark {name}, {error}") from error


def _image_size(entries: Any) -> tuple[int, int]:
    width, height = map(int, _pair(entries, "image_size"))
    return width, height


def _table(entries: Any) -> TableHomography:
    pixels, metres = (
        np.array([_pair(point, name) for point in entries["table"]]) for name in ("pixel", "metres")
    )
    lens = None
    if given := entries.get("lens"):
        matrix, distortion = (_numbers(given, name).tolist() for name in ("matrix", "distortion"))
        lens = Lens.of(_entry(given, "model"), matrix, distortion)
    return TableHomography(_image_size(entries), pixels, metres, lens)


def _refuse_unknown(entries: Any, known: tuple[str, ...]) -> None:
    if isinstance(entries, dict) and (unknown := [key for key in entries if key not in known]):
        raise InputError(f"{listing(unknown)} is not one of {listing(known)}")


def _entry(entries: Any, name: str) -> Any:
    if not isinstance(entries, dict) or not entries.get(name):
        raise InputError(f"{name} is missing")
    return entries[name]


def _numbers(entries: Any, name: str) -> Floats:
    entry = _entry(entries, name)
    texts = entry if isinstance(entry, list) else [entry]
    try:
        return np.asarray_chkfinite([float(text) for text in texts])
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must have only numbers, with decimal points") from error


def _number(entries: Any, name: str) -> float:
    if len(numbers := _numbers(entries, name)) != 1:
        raise InputError(f"{name} must be one number")
    return float(numbers[0])


def _pair(entries: Any, name: str) -> Floats:
    if len(pair := _numbers(entries, name)) != 2:
        raise InputError(f"{name} must be two numbers, not {pair.tolist()}")
    return pair
