"""Finding marks in an image by their colours.

A sparse grid of pixels is searched first. Each patch with a mark's colour is then outlined at full
resolution. The outline's threshold follows the patch's own brightness, which separates a mark from
its reflection in any light. No image depends on the one before, so a jump is followed at once.
"""

import colorsys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from vision_tracker.detectors.base import Blob
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.rig.rig import Mark

# For each step of the grid, the side of the smallest square that it is sure to find, in pixels.
_GRIDS = {8: 24, 5: 8, 3: 6, 2: 4, 1: 0}

Box = tuple[int, int, int, int]
"""Left, top, right and bottom; the last two are exclusive."""


@dataclass(frozen=True)
class ColourSettings:
    """What counts as a mark."""

    least_saturation: float = 0.7
    """Of the mark's own. Paler pixels are more likely its reflection."""
    least_value: float = 0.55
    """Of the mark's own, which allows for shade."""
    brightest: float = 1.35
    """How many times brighter than at calibration the light may be."""
    rim_saturation: float = 0.65
    """Of a patch's mean. Pixels at its rim are mixed with the background, and so are paler."""
    rim_value: float = 0.5
    """Of a patch's mean, for the same reason."""
    most_ragged: float = 1.6
    """An outline over its bounding box's perimeter. A longer one grew from noise."""
    least_area: float = 0.25
    """Of the mark's own. Without this limit, some speck always has the colour."""
    greatest_area: float = 10.0
    """Of the mark's own, which rules out a sleeve of the same colour."""
    most_candidates: int = 8
    """How many of the largest patches are outlined, which bounds the time for an image."""
    least_smoothed_area: float = 400
    """In pixels. Larger marks are blurred against noise; smaller ones would fade."""


_DEFAULTS = ColourSettings()


class ColourRange:
    """The colours that count as one mark's. `areas` is the least and the greatest of its blob."""

    def __init__(self, mark: Mark, settings: ColourSettings = _DEFAULTS) -> None:
        self.settings = settings
        self.areas = settings.least_area * mark.area, settings.greatest_area * mark.area
        # In brighter light the strongest of red, green and blue clips, which shifts the colour.
        rgb = colorsys.hsv_to_rgb(mark.hue / 360, mark.saturation, mark.value)
        red, green, blue = (min(1.0, settings.brightest * part) for part in rgb)
        hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
        shift = ((360 * hue - mark.hue + 180) % 360 - 180) / 2 if saturation else 0.0
        palest = min(settings.least_saturation, max(0.85 * saturation / mark.saturation, 0.5))
        self._least = (255 * palest * mark.saturation, 255 * settings.least_value * mark.value)
        low = mark.hue + min(shift, 0) - mark.hue_tolerance
        high = mark.hue + max(shift, 0) + mark.hue_tolerance
        # Red lies at both ends of the hues. With red and blue swapped it is one range, near 240.
        self.swapped = low < 1 or high > 359
        low, high = (240 - high, 240 - low) if self.swapped else (low, high)
        self._first, self._last = (round(hue % 360 / 2) for hue in (low, high))
        self._smoothed = mark.area >= settings.least_smoothed_area

    def mask(self, hsv: Pixels, least: tuple[float, float] | None = None) -> Any:
        """255 where a pixel has the hue and the `least` saturation and value, and 0 elsewhere."""
        bounds: Any = (self._first, *(least or self._least)), (self._last, 255, 255)
        return cv2.inRange(hsv, *bounds)

    def rim(self, saturation: float, value: float) -> tuple[float, float]:
        """The least saturation and value at the rim of a patch with this mean, all up to 255."""
        return self.settings.rim_saturation * saturation, self.settings.rim_value * value

    def blobs(self, image: ColourImage, box: Box, rim: tuple[float, float]) -> Iterator[Blob]:
        """The patches of the colour in a part of the image. A glint inside one is part of it."""
        left, top, right, bottom = box
        part = image.pixels[top:bottom, left:right]
        hsv = image.hsv(cv2.blur(part, (3, 3)) if self._smoothed else part, self.swapped)
        mask = self.mask(hsv, rim)
        for outline in _outlines(mask, (left, top)):
            x, y, width, height = cv2.boundingRect(outline)
            around = np.s_[y - top : y - top + height, x - left : x - left + width]
            _, saturation, value, _ = cv2.mean(hsv[around], mask[around])
            ragged = len(outline) > self.settings.most_ragged * 2 * (width + height)
            if ragged or saturation < self._least[0] or value < self._least[1]:
                continue
            moments = cv2.moments(outline)
            if inside := moments["m00"]:
                # The outline runs through the centres of the outermost pixels.
                area = inside + len(outline) / 2 + 1
                yield Blob(outline, (moments["m10"] / inside, moments["m01"] / inside), area)


class ColourDetector:
    """Finds each mark as the largest blob of its colour, if that is near its size."""

    def __init__(self, marks: Iterable[Mark], settings: ColourSettings = _DEFAULTS) -> None:
        colours = [ColourRange(mark, settings) for mark in marks]
        self._marks = [(_grid_for(colour), colour) for colour in colours]

    def find(self, image: ColourImage) -> list[Blob | None]:
        """Each mark's blob, or None if it is not seen."""
        if min(image.size) < max(_GRIDS):
            return [None] * len(self._marks)
        views = {(grid, colour.swapped) for grid, colour in self._marks}
        sparse = {(grid, swap): image.hsv(image.subsample(grid), swap) for grid, swap in views}
        return [
            _best_blob(image, sparse[grid, colour.swapped], grid, colour)
            for grid, colour in self._marks
        ]


def _grid_for(colour: ColourRange) -> int:
    return next(grid for grid, side in _GRIDS.items() if side**2 <= colour.areas[0])


def _best_blob(image: ColourImage, sparse: Pixels, grid: int, colour: ColourRange) -> Blob | None:
    least, greatest = colour.areas
    mask = colour.mask(sparse)
    patches = [cv2.boundingRect(outline) for outline in _outlines(mask)]
    patches.sort(key=lambda patch: -patch[2] * patch[3])
    best = None
    for column, row, columns, rows in patches[: colour.settings.most_candidates]:
        if (columns + 1) * (rows + 1) * grid**2 < least:
            break
        patch = np.s_[row : row + rows, column : column + columns]
        box = (column * grid, row * grid, (column + columns - 1) * grid, (row + rows - 1) * grid)
        _, saturation, value, _ = cv2.mean(sparse[patch], mask[patch])
        blob = _whole_blob(image, colour, colour.rim(saturation, value), box, margin=grid + 4)
        if blob is not None and least <= blob.area <= greatest:
            best, least = blob, blob.area
    return best


def _whole_blob(
    image: ColourImage, colour: ColourRange, rim: tuple[float, float], box: Box, margin: int
) -> Blob | None:
    """The largest blob in and around a box. The box grows until it no longer cuts the blob."""
    window = _widen(box, margin, image.size)
    while blob := max(colour.blobs(image, window, rim), key=lambda each: each.area, default=None):
        left, top, width, height = cv2.boundingRect(blob.outline)
        box = (left, top, left + width, top + height)
        if _union(window, _widen(box, 1, image.size)) == window:
            break
        margin *= 2
        window = _union(window, _widen(box, margin, image.size))
    return blob


def _outlines(mask: Any, offset: tuple[int, int] = (0, 0)) -> Any:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=offset)[0]


def _widen(box: Box, by: int, size: tuple[int, int]) -> Box:
    left, top, right, bottom = box
    return max(0, left - by), max(0, top - by), min(size[0], right + by), min(size[1], bottom + by)


def _union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
