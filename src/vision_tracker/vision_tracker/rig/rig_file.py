"""Reading and writing a rig file. docs/camera.md has the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ff_model.errors import InputError
from ff_model.io import files
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import FORMAT_VERSION, Rig

_LARGEST_FILE_BYTES = 2**20


def read_rig(path: Path) -> Rig:
    """The rig in a file. Raises InputError, naming the wrong entry, if it is not one."""
    with _errors_about(f"the rig {path}"):
        return _parse(_content(path))


def parse_rig(text: str) -> Rig:
    """The rig in a text that a bag, a model or the tracker remembers."""
    with _errors_about("the remembered rig"):
        return _parse(text)


def read_lens(path: Path) -> tuple[Lens | None, tuple[int, int]]:
    """The lens, and the image's width and height, in a file of ROS's camera calibration."""
    from vision_tracker.rig.schema import CameraCalibrationFile, validate

    with _errors_about(f"the camera calibration {path}"):
        file = validate(CameraCalibrationFile, _load(_content(path)))
        matrix, distortion = file.camera_matrix.data, file.distortion_coefficients.data
        lens = Lens.of(file.distortion_model, matrix, distortion)
        return lens, (file.image_width, file.image_height)


def rig_text(rig: Rig) -> str:
    """The text of the rig's file."""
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
def _errors_about(what: str) -> Iterator[None]:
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


def _parse(content: bytes | str) -> Rig:
    from vision_tracker.rig.schema import RigFile, validate

    file = validate(RigFile, _load(content))
    size = (int(file.image_size[0]), int(file.image_size[1])) if file.image_size else None
    if file.table is None:
        return Rig(file.marks, image_size=size)
    if size is None:
        raise InputError("image_size is missing")
    pixels = np.array([point.pixel for point in file.table])
    metres = np.array([point.metres for point in file.table])
    lens = Lens.of(file.lens.model, file.lens.matrix, file.lens.distortion) if file.lens else None
    return Rig(file.marks, TableHomography(size, pixels, metres, lens), size)
