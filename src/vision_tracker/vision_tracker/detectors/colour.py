"""Finding marks in an image by their colours.

A sparse grid of pixels is searched first. Each patch with a mark's colour is then outlined at full
resolution. The outline's threshold follows the patch's own brightness, which separates a mark from
its reflection in any light. The whole grid is searched each time, so a jump is followed at once.
"""

import colorsys
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from vision_tracker.detectors.base import Blob
from vision_tracker.detectors.patches import (
    Box,
    Decoys,
    SparseViews,
    box_of,
    grid_for,
    holds,
    outlines,
    patches_in,
    touch,
    union,
    widen,
)
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.rig.rig import Mark

_SMALLEST_IMAGE, _HULL_POINTS = 8, 64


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
    greatest_area: float = 2.5
    """Of the mark's own. One that comes nearer may grow by half this from image to image."""
    reflection: float = 0.75
    """A patch is a reflection if both its brightness and its solidity are below this share."""
    stickiness: float = 0.3
    """Another patch replaces the one in the last image only if it is this much more alike."""
    most_candidates: int = 8
    """How many of the largest patches are outlined, which bounds the time for an image."""
    least_smoothed_area: float = 400
    """In pixels. Larger marks are blurred against noise; smaller ones would fade."""


_DEFAULTS = ColourSettings()


class ColourRange:
    """The colours that count as one mark's. `areas` is the least and the greatest of its blob."""

    def __init__(self, mark: Mark, settings: ColourSettings = _DEFAULTS) -> None:
        self.settings, self._mark = settings, mark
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
        for outline in outlines(mask, (left, top)):
            x, y, width, height = cv2.boundingRect(outline)
            around = np.s_[y - top : y - top + height, x - left : x - left + width]
            hue, saturation, value, _ = cv2.mean(hsv[around], mask[around])
            ragged = len(outline) > self.settings.most_ragged * 2 * (width + height)
            if ragged or saturation < self._least[0] or value < self._least[1]:
                continue
            moments = cv2.moments(outline)
            if inside := moments["m00"]:
                # The outline runs through the centres of the outermost pixels.
                area = inside + len(outline) / 2 + 1
                centre = moments["m10"] / inside, moments["m01"] / inside
                light = min(1.0, value / 255 / self._mark.value)
                solidity = _solidity(outline)
                if max(light, solidity) >= self.settings.reflection:
                    unlikeness = self._unlikeness(hue, saturation, area) + 2 - light - solidity
                    yield Blob(outline, centre, area, unlikeness)

    def _unlikeness(self, hue: float, saturation: float, area: float) -> float:
        mark, degrees = self._mark, 240 - 2 * hue if self.swapped else 2 * hue
        turn = abs((degrees - mark.hue + 180) % 360 - 180) / mark.hue_tolerance
        paleness = abs(saturation / 255 / mark.saturation - 1)
        return abs(math.log(area / mark.area)) + paleness + turn / 2


class ColourDetector:
    """Finds each mark as the patch that is most like it in colour and size."""

    def __init__(self, marks: Iterable[Mark], settings: ColourSettings = _DEFAULTS) -> None:
        self._marks = [_Follower(ColourRange(mark, settings)) for mark in marks]

    def find(self, image: ColourImage) -> list[Blob | None]:
        """Each mark's blob in the camera's next image, or None if it is not seen."""
        if min(image.size) < _SMALLEST_IMAGE:
            return [None] * len(self._marks)
        views = SparseViews(image)
        return [mark.find(views) for mark in self._marks]


class _Follower:
    """Follows one mark. It remembers its last blob, and other patches of its colour."""

    def __init__(self, colour: ColourRange) -> None:
        self._colour, self._grid = colour, grid_for(colour.areas[0])
        self._decoys = Decoys(self._grid)
        self._last: Blob | None = None

    def find(self, views: SparseViews) -> Blob | None:
        colour, grid = self._colour, self._grid
        sparse = views.hsv(grid, colour.swapped)
        mask = colour.mask(sparse)
        patches = self._decoys.sift(patches_in(mask, grid)[: colour.settings.most_candidates])
        best, lowest = None, math.inf
        for box in patches:
            left, top, right, bottom = box
            if (right - left + 2 * grid) * (bottom - top + 2 * grid) < colour.areas[0]:
                continue
            cells = np.s_[top // grid : -(-bottom // grid), left // grid : -(-right // grid)]
            _, saturation, value, _ = cv2.mean(sparse[cells], mask[cells])
            blob = _whole_blob(views.image, colour, colour.rim(saturation, value), box, grid + 4)
            if blob is not None and (cost := self._cost(blob, box)) < lowest:
                best, lowest = blob, cost
        if best is not None and len(patches) > 1:
            self._decoys.learn(patches, box_of(best.outline))
        self._last = best
        return best

    def _cost(self, blob: Blob, box: Box) -> float:
        """Lower for a likelier blob, and infinite for one that cannot be the mark."""
        least, greatest = self._colour.areas
        settings, cost = self._colour.settings, blob.unlikeness
        if self._last is not None and touch(box, box_of(self._last.outline)):
            greatest = max(greatest, settings.greatest_area * self._last.area / 2)
            cost -= settings.stickiness
        return cost if least <= blob.area <= greatest else math.inf


def _solidity(outline: Any) -> float:
    """The share of its convex hull that a contour fills, judged by some of its points."""
    sparse = outline[:: 1 + len(outline) // _HULL_POINTS].copy()
    return float((cv2.contourArea(sparse) + 1) / (cv2.contourArea(cv2.convexHull(sparse)) + 1))


def _whole_blob(
    image: ColourImage, colour: ColourRange, rim: tuple[float, float], box: Box, margin: int
) -> Blob | None:
    """The largest blob that touches a box. The search widens until it no longer cuts the blob."""
    window = widen(box, margin, image.size)
    while True:
        blobs = (b for b in colour.blobs(image, window, rim) if touch(box, box_of(b.outline)))
        if (blob := max(blobs, key=lambda each: each.area, default=None)) is None:
            return None
        if holds(window, widen(around := box_of(blob.outline), 1, image.size)):
            return blob
        margin *= 2
        window = union(window, widen(around, margin, image.size))
