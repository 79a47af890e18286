"""Reading and writing a rig file. docs/camera.md has the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import yaml

from ff_description.transforms import frame_of_row
from ff_model.errors import InputError
from ff_model.io import files
from vision_tracker.rig.camera import PinholeCamera
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import FORMAT_VERSION, Rig
from vision_tracker.rig.things import Solid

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
    posed = {
        "solids": {name: _given(solid) for name, solid in rig.solids.items()},
        "markers": {name: asdict(marker) for name, marker in rig.markers.items()},
        "topics": rig.topics,
        "base_frame": rig.base_frame,
        "platforms": [asdict(platform) for platform in rig.platforms],
        "camera": rig.camera and _pose_entries(rig.camera),
    }
    posed = {key: value for key, value in posed.items() if value}
    entries: dict[str, Any] = {"format": FORMAT_VERSION if posed else 1, "marks": marks, **posed}
    if size := rig.table.image_size if rig.table else rig.image_size:
        entries["image_size"] = list(size)
    if lens := rig.lens:
        entries["lens"] = asdict(lens)
    if (table := rig.table) is not None:
        pairs = zip(table.pixels.round(3).tolist(), table.metres.round(6).tolist(), strict=True)
        entries["table"] = [{"pixel": pixel, "metres": metres} for pixel, metres in pairs]
    return yaml.safe_dump(
        entries, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
    )


def write_rig(rig: Rig, path: Path) -> None:
    """Replace the file in one step, so that a running tracker never reads half of it."""
    files.write(path, rig_text(rig).encode(), files.Kind("a rig", read_rig))


def _given(solid: Solid) -> dict[str, Any]:
    return {key: value for key, value in asdict(solid).items() if value}


def _pose_entries(camera: PinholeCamera) -> dict[str, Any]:
    turn = scipy.spatial.transform.Rotation.from_matrix(camera.pose[:3, :3]).as_quat()
    entries = {"position": camera.position.round(6).tolist(), "orientation": turn.round(7).tolist()}
    return entries | ({"frame": camera.frame} if camera.frame else {})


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
    lens = Lens.of(file.lens.model, file.lens.matrix, file.lens.distortion) if file.lens else None
    table = camera = None
    if size is None and (file.table or file.camera):
        raise InputError("image_size is missing")
    if size and file.table:
        pixels = np.array([point.pixel for point in file.table])
        table = TableHomography(size, pixels, np.array([p.metres for p in file.table]), lens)
    if size and file.camera:
        if lens is None:
            raise InputError("the camera needs a lens")
        pose = frame_of_row([*file.camera.position, *file.camera.orientation])
        camera = PinholeCamera(lens, pose, file.camera.frame)
        table = table or camera.table(size)
    posed = file.solids, file.markers, file.topics, file.platforms, file.base_frame
    return Rig(file.marks, table, size, camera, *posed)
