"""Frames from a V4L2 device or from a video file."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2

from ff_model.errors import InputError
from vision_tracker.camera.locking import lock

_FALLBACK_RATE = 30.0


def open_source(
    source: str, size: tuple[int, int], rate: float, warn: Callable[[str], None]
) -> Iterator[Any]:
    """BGR frames, each at its time. A file repeats, and a device's frames end if it is unplugged.

    Args:
        source: A path, or the number of a device.
        size: The width and the height to ask of a device.
        rate: The frames a second to ask of a device.
        warn: Is told of each setting that cannot be locked.
    """
    path = Path(f"/dev/video{source}" if source.isdigit() else source).expanduser()
    if not path.exists():
        raise InputError(f"There is no camera or video {path}.")
    capture = cv2.VideoCapture(str(path), cv2.CAP_ANY if path.is_file() else cv2.CAP_V4L2)
    if path.is_char_device():
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_FPS, rate)
        # With one buffer, the device has none to fill while we read, and skips every other frame.
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
    if not capture.grab():
        raise InputError(f"{path} gives no frames. Is it a camera or a video, and free to use?")
    return _video_frames(capture) if path.is_file() else device_frames(capture, warn)


def device_frames(capture: Any, warn: Callable[[str], None]) -> Iterator[Any]:
    """The frames of a device, once its exposure and white balance are locked."""
    lock(capture, warn)
    while (frame := capture.read()[1]) is not None:
        yield frame
    capture.release()


def _video_frames(capture: cv2.VideoCapture) -> Iterator[Any]:
    period, due = 1 / (capture.get(cv2.CAP_PROP_FPS) or _FALLBACK_RATE), time.monotonic()
    while capture.set(cv2.CAP_PROP_POS_FRAMES, 0):
        while (frame := capture.read()[1]) is not None:
            due = max(due + period, time.monotonic())
            time.sleep(max(0.0, due - time.monotonic()))
            yield frame
