"""From an image message or file to pixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

Pixels = NDArray[np.uint8]

# The bytes of a pixel, and OpenCV's conversion to BGR if the bytes are not colours already.
_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, None),
    "8UC3": (3, None),
    "8UC4": (4, None),
    "rgba8": (4, None),
    "bgra8": (4, None),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    # OpenCV names a Bayer pattern by its second row and column.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}
# The type of a pixel, and its unit in metres.
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


@dataclass(frozen=True)
class ColourImage:
    """An image, with its colours left in the camera's order so that nothing is copied.

    Attributes:
        pixels: (height, width, 3), or (height, width, 4) with alpha.
        blue_first: Whether the order is BGR and not RGB.
    """

    pixels: Pixels
    blue_first: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def rgb(self) -> Pixels:
        """A copy in RGB, (height, width, 3)."""
        conversion = cv2.COLOR_BGRA2RGB if self.blue_first else cv2.COLOR_RGBA2RGB
        return np.asarray(cv2.cvtColor(self.pixels, conversion), np.uint8)

    def grey(self) -> Pixels:
        """A copy in grey, (height, width)."""
        conversion = cv2.COLOR_BGR2GRAY if self.blue_first else cv2.COLOR_RGB2GRAY
        return np.asarray(cv2.cvtColor(self.pixels, conversion), np.uint8)

    def subsample(self, step: int) -> Pixels:
        """Every `step`-th pixel in each direction. A fourth channel in the result is junk."""
        if step == 1:
            return self.pixels
        columns, rows = (side // step for side in self.size)
        squares = self.pixels[: rows * step : step, : columns * step].reshape(rows, columns, -1)
        # Gathering 32-bit words is several times faster than gathering triples of bytes.
        return squares[..., :4].view(np.uint32).copy().view(np.uint8)

    def hsv(self, part: Any, swapped: bool = False) -> Pixels:
        """Convert a part of `pixels` to hue (in steps of 2 degrees), saturation and value.

        With `swapped`, red is taken for blue and blue for red.
        """
        conversion = cv2.COLOR_BGR2HSV if self.blue_first != swapped else cv2.COLOR_RGB2HSV
        return np.asarray(cv2.cvtColor(part, conversion), np.uint8)


def decode_image(image: Any) -> ColourImage:
    """Decode an Image or a CompressedImage. Raises InputError if it is damaged or not in colour."""
    if not hasattr(image, "encoding"):
        return _decode(image.data, f"its {image.format!r} data")
    if image.encoding not in _ENCODINGS:
        raise InputError(f"its encoding is {image.encoding!r}, not one of {listing(_ENCODINGS)}")
    depth, conversion = _ENCODINGS[image.encoding]
    # Some drivers fill in `step` wrongly, so the data's length decides how long a row is.
    row, (step, rest) = image.width * depth, divmod(len(image.data), image.height or 1)
    if rest or not (image.height and 0 < row <= step):
        raise InputError(
            f"{len(image.data)} bytes are not "
            f"{image.width} x {image.height} pixels of {image.encoding}"
        )
    if depth == 2 and image.width % 2:
        raise InputError(f"{image.encoding} needs an even width")
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, step)
    pixels = rows[:, :row].reshape(image.height, image.width, depth)
    if conversion is None:
        # 8UC3 and 8UC4 name no order. They come from OpenCV, which has blue first.
        return ColourImage(pixels, blue_first=not image.encoding.startswith("r"))
    return ColourImage(np.asarray(cv2.cvtColor(pixels, conversion), np.uint8), blue_first=True)


def decode_depth(depth: Any, image: Any, size: tuple[int, int]) -> Floats:
    """(height, width) metres, from the depth Image that goes with a colour image of that size.

    Raises InputError if it is damaged, or if its pixels are not those of the colour image.
    """
    if depth.encoding not in _DEPTHS:
        raise InputError(f"its encoding is {depth.encoding!r}, not one of {listing(_DEPTHS)}")
    if (depth.width, depth.height) != size or depth.header.frame_id != image.header.frame_id:
        raise InputError("it is not aligned with the colour image: its size or its frame differs")
    code, metres = _DEPTHS[depth.encoding]
    kind = np.dtype(code).newbyteorder(">" if depth.is_bigendian else "<")
    if not depth.width * kind.itemsize <= depth.step == len(depth.data) / depth.height:
        raise InputError(f"{len(depth.data)} bytes with a step of {depth.step} are not its pixels")
    rows = np.ndarray(size[::-1], kind, depth.data, strides=(depth.step, kind.itemsize))
    return np.asarray(rows * np.float32(metres))


def read_image(path: Path) -> ColourImage:
    """The pixels of a PNG, a JPEG or the like."""
    try:
        return _decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the image {path}: {error.strerror}.") from error


def _decode(data: Any, what: str) -> ColourImage:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(f"{what} is not a whole PNG, JPEG or other image")
    return ColourImage(np.asarray(pixels, np.uint8), blue_first=True)
