"""Finding marks in an image by their colours.

Only a sparse grid of pixels is searched. Whatever has a mark's colour there is then measured at
full resolution, against its own brightness, which tells it from its reflection in any light.
No frame depends on the one before, so a mark that jumps is found at once.
"""

import colorsys
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ff_model.arrays import Floats
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.rig.rig import Mark

# What a pixel needs, as shares of the mark's saturation and value.
_LEAST_SATURATION, _LEAST_VALUE = 0.7, 0.55
# What a pixel beside those needs, as shares of theirs.
_RIM_SATURATION, _RIM_VALUE = 0.65, 0.5
# A blob whose outline is this much longer than its box's grew from noise.
_MOST_RAGGED = 1.6
# Without a least area, some speck always has the colour. A greatest one rules out a sleeve.
_LEAST_AREA, _GREATEST_AREA = 0.25, 10.0
_BRIGHTEST = 1.35
# Pixels between the grid's points, and the side of the smallest square that it may search for.
_GRIDS = {8: 24, 5: 8, 3: 6, 2: 4, 1: 0}
_MOST_CANDIDATES = 8
_SMOOTHED_AREA = 400

Box = tuple[int, int, int, int]
"""Left, top, right and bottom; the last two are exclusive."""


@dataclass(frozen=True)
class Blob:
    """`outline` is (points, 1, 2) and `centre` a column and a row, both in the whole image."""

    outline: Any
    centre: tuple[float, float]
    area: float


class ColourRange:
    """The colours that count as a mark's."""

    def __init__(self, mark: Mark) -> None:
        # In brighter light the strongest of red, green and blue clips, which shifts the colour.
        rgb = colorsys.hsv_to_rgb(mark.hue / 360, mark.saturation, mark.value)
        hue, saturation, _ = colorsys.rgb_to_hsv(*(min(1.0, _BRIGHTEST * part) for part in rgb))
        shift = ((360 * hue - mark.hue + 180) % 360 - 180) / 2 if saturation else 0.0
        palest = min(_LEAST_SATURATION, max(0.85 * saturation / mark.saturation, 0.5))
        self._least = (255 * palest * mark.saturation, 255 * _LEAST_VALUE * mark.value)
        low = mark.hue + min(shift, 0) - mark.hue_tolerance
        high = mark.hue + max(shift, 0) + mark.hue_tolerance
        # Red lies at both ends of the hues. With red and blue swapped it is one range, near 240.
        self.swapped = low < 1 or high > 359
        low, high = (240 - high, 240 - low) if self.swapped else (low, high)
        self._first, self._last = (round(hue % 360 / 2) for hue in (low, high))
        self._smoothed = mark.area >= _SMOOTHED_AREA

    def mask(self, hsv: Pixels, least: tuple[float, float] | None = None) -> Any:
        """255 where a pixel has the hue, and a least saturation and value. 0 elsewhere."""
        bounds: Any = (self._first, *(least or self._least)), (self._last, 255, 255)
        return cv2.inRange(hsv, *bounds)

    def blobs(self, frame: ColourImage, box: Box, rim: tuple[float, float]) -> Iterator[Blob]:
        """The patches of the colour in a part of the image. A glint inside one is part of it."""
        left, top, right, bottom = box
        part = frame.pixels[top:bottom, left:right]
        hsv = frame.hsv(cv2.blur(part, (3, 3)) if self._smoothed else part, self.swapped)
        mask = self.mask(hsv, rim)
        for outline in _outlines(mask, (left, top)):
            x, y, width, height = cv2.boundingRect(outline)
            around = np.s_[y - top : y - top + height, x - left : x - left + width]
            _, saturation, value, _ = cv2.mean(hsv[around], mask[around])
            ragged = len(outline) > _MOST_RAGGED * 2 * (width + height)
            if ragged or saturation < self._least[0] or value < self._least[1]:
                continue
            moments = cv2.moments(outline)
            if inside := moments["m00"]:
                # The outline runs through the centres of the outermost pixels.
                area = inside + len(outline) / 2 + 1
                yield Blob(outline, (moments["m10"] / inside, moments["m01"] / inside), area)


def rim_of(saturation: float, value: float) -> tuple[float, float]:
    """The least saturation and value of what belongs with pixels like these, all up to 255."""
    return _RIM_SATURATION * saturation, _RIM_VALUE * value


class ColourDetector:
    """Finds each mark as the largest blob of its colour, if that is near its size."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._marks = [(_grid_for(mark), mark, ColourRange(mark)) for mark in marks]

    def find(self, frame: ColourImage) -> list[Blob | None]:
        """Each mark's blob, or None."""
        if min(frame.size) < max(_GRIDS):
            return [None] * len(self._marks)
        views = {(grid, colour.swapped) for grid, _, colour in self._marks}
        sparse = {view: frame.hsv(frame.every(view[0]), view[1]) for view in views}
        return [
            _best_blob(frame, sparse[grid, colour.swapped], grid, mark, colour)
            for grid, mark, colour in self._marks
        ]


def centres(blobs: Iterable[Blob | None]) -> Floats:
    """Each blob's column and row, (blobs, 2), with NaN for a mark that is not seen."""
    return np.array([b.centre if b else (math.nan, math.nan) for b in blobs]).reshape(-1, 2)


def _grid_for(mark: Mark) -> int:
    return next(grid for grid, side in _GRIDS.items() if side**2 <= _LEAST_AREA * mark.area)


def _best_blob(
    frame: ColourImage, sparse: Pixels, grid: int, mark: Mark, colour: ColourRange
) -> Blob | None:
    least, greatest = _LEAST_AREA * mark.area, _GREATEST_AREA * mark.area
    mask = colour.mask(sparse)
    patches = [cv2.boundingRect(outline) for outline in _outlines(mask)]
    patches.sort(key=lambda patch: -patch[2] * patch[3])
    best = None
    for column, row, columns, rows in patches[:_MOST_CANDIDATES]:
        if (columns + 1) * (rows + 1) * grid**2 < least:
            break
        patch = np.s_[row : row + rows, column : column + columns]
        box = (column * grid, row * grid, (column + columns - 1) * grid, (row + rows - 1) * grid)
        rim = rim_of(*cv2.mean(sparse[patch], mask[patch])[1:3])
        blob = _whole_blob(frame, colour, rim, box, grid + 4)
        if blob is not None and least <= blob.area <= greatest:
            best, least = blob, blob.area
    return best


def _whole_blob(
    frame: ColourImage, colour: ColourRange, rim: tuple[float, float], box: Box, margin: int
) -> Blob | None:
    """The largest blob in and around a box. The box grows until it no longer cuts the blob."""
    window = _widen(box, margin, frame.size)
    while blob := max(colour.blobs(frame, window, rim), key=lambda each: each.area, default=None):
        left, top, width, height = cv2.boundingRect(blob.outline)
        box = (left, top, left + width, top + height)
        if _union(window, _widen(box, 1, frame.size)) == window:
            break
        margin *= 2
        window = _union(window, _widen(box, margin, frame.size))
    return blob


def _outlines(mask: Any, offset: tuple[int, int] = (0, 0)) -> Any:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=offset)[0]


def _widen(box: Box, by: int, size: tuple[int, int]) -> Box:
    left, top, right, bottom = box
    return max(0, left - by), max(0, top - by), min(size[0], right + by), min(size[1], bottom + by)


def _union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
