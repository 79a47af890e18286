"""Frames from a V4L2 device or from a video file."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2

from ff_model.errors import InputError

_SETTLE_FRAMES = 30
_V4L2_MANUAL_EXPOSURE, _V4L2_AUTOMATIC_EXPOSURE = 1, 3
_FALLBACK_RATE = 30.0


def open_source(
    source: str, size: tuple[int, int], rate: float, warn: Callable[[str], None]
) -> Iterator[Any]:
    """BGR frames as they fall due. A file repeats; a device's frames end if it is unplugged.

    `source` is a path, or the number of a device. `size` and `rate` are asked of a device.
    """
    path = Path(f"/dev/video{source}" if source.isdigit() else source).expanduser()
    if not path.exists():
        raise InputError(f"There is no camera or video {path}.")
    capture = cv2.VideoCapture(str(path), cv2.CAP_ANY if path.is_file() else cv2.CAP_V4L2)
    if path.is_char_device():
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_FPS, rate)
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
    if not capture.grab():
        raise InputError(f"{path} gives no frames. Is it a camera or a video, and free to use?")
    return _play(capture) if path.is_file() else watch(capture, warn)


def watch(capture: Any, warn: Callable[[str], None]) -> Iterator[Any]:
    """Let a device adapt to the light, then lock it: colours must not drift as the arm moves."""
    capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_AUTOMATIC_EXPOSURE)
    capture.set(cv2.CAP_PROP_AUTO_WB, 1)
    for _ in range(_SETTLE_FRAMES):
        capture.grab()
    for name, automatic, manual, setting in (
        ("exposure", cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL_EXPOSURE, cv2.CAP_PROP_EXPOSURE),
        ("white balance", cv2.CAP_PROP_AUTO_WB, 0, cv2.CAP_PROP_WB_TEMPERATURE),
    ):
        settled = capture.get(setting)
        if capture.set(automatic, manual):
            capture.set(setting, settled)
        else:
            warn(f"The camera cannot lock its {name}, so colours may drift.")
    while (frame := capture.read()[1]) is not None:
        yield frame
    capture.release()


def _play(capture: cv2.VideoCapture) -> Iterator[Any]:
    period, due = 1 / (capture.get(cv2.CAP_PROP_FPS) or _FALLBACK_RATE), time.monotonic()
    while capture.set(cv2.CAP_PROP_POS_FRAMES, 0):
        while (frame := capture.read()[1]) is not None:
            due = max(due + period, time.monotonic())
            time.sleep(max(0.0, due - time.monotonic()))
            yield frame
