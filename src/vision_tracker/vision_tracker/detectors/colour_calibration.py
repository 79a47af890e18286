"""Learning how a mark looks from one point on it."""

import colorsys
from dataclasses import replace

import cv2
import numpy as np

from ff_model.errors import InputError
from vision_tracker.detectors.base import Blob
from vision_tracker.detectors.colour import ColourDetector, ColourRange
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.rig.rig import PALEST, Mark

_CLICK_RADIUS = 2
# The colour is fitted to the patch, and the patch found anew with that colour, this many times.
_REFITS = 3
_RIM_PIXELS = 4
# Below this value, a hue is mostly noise.
_DARKEST = 0.08
_FEWEST_PIXELS = 9
_LARGEST_SHARE_OF_IMAGE = 0.5
# The tolerance of hue is this multiple of the 90th percentile of the patch's deviations.
_SPREADS = 2.0
_WIDEST_TOLERANCE = 18.0


def learn_mark(image: ColourImage, at: tuple[float, float]) -> Mark:
    """The mark at a column and row. Raises InputError if nothing there can be tracked.

    The colour is that of the whole patch around the point, so it matters little where one clicks.
    """
    (width, height), (column, row) = image.size, map(round, at)
    if not (0 <= column < width and 0 <= row < height):
        raise InputError(f"{column},{row} is outside the image of {width} x {height} pixels.")
    rgb, inside = image.rgb(), np.zeros((height, width), np.uint8)
    cv2.circle(inside, (column, row), _CLICK_RADIUS, 1, -1)
    for _ in range(_REFITS):
        mark = _fit(rgb[inside > 0], f"{column},{row}")
        blob = _blob_at(image, mark, (column, row))
        inside[:] = 0
        cv2.drawContours(inside, [blob.outline], 0, 1, -1)
        # The rim's pixels are mixed with what is beside the mark.
        core = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
        inside[core < min(_RIM_PIXELS, core.max() / 2)] = 0
    if blob.area > _LARGEST_SHARE_OF_IMAGE * width * height:
        raise InputError(f"The colour at {column},{row} fills most of the image, so it is no mark.")
    return replace(mark, area=blob.area)


def rival_of(image: ColourImage, mark: Mark, at: tuple[float, float]) -> Blob | None:
    """Another blob that would be taken for the mark in place of the one `at` a column and row."""
    (blob,) = ColourDetector([mark]).find(image)
    return blob if blob is not None and _distance(blob, at) > _CLICK_RADIUS else None


def _fit(pixels: Pixels, where: str) -> Mark:
    rgb = np.median(pixels, axis=0) / 255
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
    if saturation < PALEST or value < _DARKEST:
        shade = "dark" if value < _DARKEST else "grey"
        raise InputError(f"The image is too {shade} at {where} to track. Choose a coloured mark.")
    hues = 2.0 * cv2.cvtColor(pixels[None], cv2.COLOR_RGB2HSV)[0, :, 0]
    spread = np.quantile(np.abs((hues - 360 * hue + 180) % 360 - 180), 0.9)
    tolerance = float(np.clip(_SPREADS * spread, Mark.hue_tolerance, _WIDEST_TOLERANCE))
    return replace(Mark.of_colour(rgb, area=len(pixels)), hue_tolerance=tolerance)


def _blob_at(image: ColourImage, mark: Mark, at: tuple[int, int]) -> Blob:
    colour = ColourRange(mark)
    rim = colour.rim(255 * mark.saturation, 255 * mark.value)
    blobs = colour.blobs(image, (0, 0, *image.size), rim)
    near = [b for b in blobs if b.area >= _FEWEST_PIXELS and _distance(b, at) <= _CLICK_RADIUS]
    if not near:
        raise InputError(f"There is no patch of one colour at {at[0]},{at[1]}. Aim at its middle.")
    return max(near, key=lambda blob: blob.area)


def _distance(blob: Blob, point: tuple[float, float]) -> float:
    """Pixels from the blob's outline, negative inside it."""
    return -cv2.pointPolygonTest(blob.outline, (float(point[0]), float(point[1])), True)
