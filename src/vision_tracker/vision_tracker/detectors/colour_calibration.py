"""Learning how a mark looks from one point on it."""

import colorsys
from dataclasses import replace

import cv2
import numpy as np

from ff_model.errors import InputError
from vision_tracker.detectors.colour import Blob, ColourDetector, ColourRange, rim_of
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.rig.rig import Mark

_CLICK_RADIUS = 2
_REFITS = 3
_RIM_PIXELS = 4
_PALEST, _DARKEST = 0.12, 0.08
_FEWEST_PIXELS = 9
_LARGEST_SHARE_OF_IMAGE = 0.5
# The tolerance of hue covers this many times the deviation that 90% of the mark's pixels keep.
_SPREADS, _WIDEST_TOLERANCE = 2.0, 18.0


def learn_mark(frame: ColourImage, at: tuple[float, float]) -> Mark:
    """The mark at a column and row. Raises InputError if nothing there can be tracked.

    The colour is that of the whole patch around the point, so it matters little where one clicks.
    """
    (width, height), (column, row) = frame.size, map(round, at)
    if not (0 <= column < width and 0 <= row < height):
        raise InputError(f"{column},{row} is outside the image of {width} x {height} pixels.")
    rgb, inside = frame.rgb(), np.zeros((height, width), np.uint8)
    cv2.circle(inside, (column, row), _CLICK_RADIUS, 1, -1)
    for _ in range(_REFITS):
        mark = _fit(rgb[inside > 0], f"{column},{row}")
        blob = _blob_at(frame, mark, (column, row))
        inside[:] = 0
        cv2.drawContours(inside, [blob.outline], 0, 1, -1)
        # The rim's pixels are mixed with what is beside the mark.
        core = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
        inside[core < min(_RIM_PIXELS, core.max() / 2)] = 0
    if blob.area > _LARGEST_SHARE_OF_IMAGE * width * height:
        raise InputError(f"The colour at {column},{row} fills most of the image, so it is no mark.")
    return replace(mark, area=blob.area)


def rival_of(frame: ColourImage, mark: Mark, at: tuple[float, float]) -> Blob | None:
    """What the tracker would take for the mark, if that is not the patch at the point."""
    (blob,) = ColourDetector([mark]).find(frame)
    return blob if blob is not None and _distance(blob, at) > _CLICK_RADIUS else None


def _fit(pixels: Pixels, where: str) -> Mark:
    hue, saturation, value = colorsys.rgb_to_hsv(*np.median(pixels, axis=0) / 255)
    if saturation < _PALEST or value < _DARKEST:
        shade = "dark" if value < _DARKEST else "grey"
        raise InputError(f"The image is too {shade} at {where} to track. Choose a coloured mark.")
    hues = 2.0 * cv2.cvtColor(pixels[None], cv2.COLOR_RGB2HSV)[0, :, 0]
    spread = np.quantile(np.abs((hues - 360 * hue + 180) % 360 - 180), 0.9)
    tolerance = float(np.clip(_SPREADS * spread, Mark.hue_tolerance, _WIDEST_TOLERANCE))
    return Mark(360 * float(hue), float(saturation), float(value), len(pixels), tolerance)


def _blob_at(frame: ColourImage, mark: Mark, at: tuple[int, int]) -> Blob:
    rim = rim_of(255 * mark.saturation, 255 * mark.value)
    blobs = ColourRange(mark).blobs(frame, (0, 0, *frame.size), rim)
    near = [b for b in blobs if b.area >= _FEWEST_PIXELS and _distance(b, at) <= _CLICK_RADIUS]
    if not near:
        raise InputError("There is no patch of one colour at {},{}. Aim at its middle.".format(*at))
    return max(near, key=lambda blob: blob.area)


def _distance(blob: Blob, point: tuple[float, float]) -> float:
    """Negative inside the blob."""
    return -cv2.pointPolygonTest(blob.outline, (float(point[0]), float(point[1])), True)
