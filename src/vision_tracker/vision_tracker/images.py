"""From an Image message to pixels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ff_model.errors import InputError, listing

# The bytes of a pixel, and OpenCV's conversion to RGB.
_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
}


def to_rgb(image: Any) -> NDArray[np.uint8]:
    """The pixels as (height, width, 3). Raises InputError if the message cannot hold them."""
    if image.encoding not in _ENCODINGS:
        raise InputError(f"its encoding is {image.encoding!r}, not one of {listing(_ENCODINGS)}")
    depth, conversion = _ENCODINGS[image.encoding]
    row = image.width * depth
    if not (0 < row <= image.step and 0 < len(image.data) == image.step * image.height):
        raise InputError(
            f"{len(image.data)} bytes with a step of {image.step} are not "
            f"{image.width} x {image.height} pixels of {image.encoding}"
        )
    if depth == 2 and image.width % 2:
        raise InputError(f"{image.encoding} needs an even width")
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    pixels = rows[:, :row].reshape(image.height, image.width, depth)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)
