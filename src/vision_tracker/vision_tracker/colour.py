"""Finding a mark in an image by its colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ff_model.arrays import Floats
from vision_tracker.rig import Mark, Rig

_HUE_DEGREES = 12
_LEAST_SATURATION = 0.7
_LEAST_VALUE = 0.5
# Without this test, some speck always has the colour.
_LEAST_AREA = 0.25


def track(rgb: NDArray[np.uint8], rig: Rig) -> Floats:
    """Each mark's x and y on the table, (marks, 2), with NaN for a mark that is not seen."""
    hsv = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), np.uint8)
    return np.array([rig.on_table(find_mark(hsv, mark)) for mark in rig.marks.values()])


def find_mark(hsv: NDArray[np.uint8], mark: Mark) -> Floats:
    """The centre of the largest blob of the mark's colour, as column and row, or NaN."""
    least = (255 * _LEAST_SATURATION * mark.saturation, 255 * _LEAST_VALUE * mark.value)
    # OpenCV's hue is in steps of two degrees, and red lies at both ends of it.
    low, high = ((mark.hue + side * _HUE_DEGREES) % 360 / 2 for side in (-1, 1))
    mask = np.zeros(hsv.shape[:2], np.uint8)
    for first, last in [(low, high)] if low < high else [(low, 180), (0, high)]:
        mask |= cv2.inRange(hsv, np.array([first, *least]), np.array([last, 255.0, 255.0])).astype(
            np.uint8
        )

    left, top, width, height = cv2.boundingRect(mask)
    if width > 0:
        region = mask[top : top + height, left : left + width]
        _, _, stats, centres = cv2.connectedComponentsWithStats(region)
        largest = 1 + int(np.argmax(stats[1:, cv2.CC_STAT_AREA]))
        if stats[largest, cv2.CC_STAT_AREA] >= _LEAST_AREA * mark.area:
            return np.asarray(centres[largest] + [left, top], float)
    return np.full(2, np.nan)
