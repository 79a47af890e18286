"""Finding where a colour is on a sparse grid of pixels, and remembering its decoys."""

from collections.abc import Iterable
from typing import Any

import cv2

from vision_tracker.images import ColourImage, Pixels

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels. The last two are exclusive."""

# For each step of the grid, the side of the smallest square that it is sure to find, in pixels.
_GRIDS = {8: 24, 5: 8, 3: 6, 2: 4, 1: 0}


def grid_for(area: float) -> int:
    """The widest step that finds a patch of this many pixels."""
    return next(grid for grid, side in _GRIDS.items() if side**2 <= area)


class SparseViews:
    """An image's grids in HSV, each converted once for all the marks that search it."""

    def __init__(self, image: ColourImage) -> None:
        self.image = image
        self._views: dict[tuple[int, bool], Pixels] = {}

    def hsv(self, grid: int, swapped: bool) -> Pixels:
        """Every `grid`-th pixel. `swapped` is as for `ColourImage.hsv`."""
        if (grid, swapped) not in self._views:
            self._views[grid, swapped] = self.image.hsv(self.image.subsample(grid), swapped)
        return self._views[grid, swapped]


def patches_in(mask: Any, grid: int) -> list[Box]:
    """The boxes, at full resolution, of the patches in a grid's mask. The largest is first."""
    found = sorted(map(cv2.boundingRect, outlines(mask)), key=lambda r: -r[2] * r[3])
    return [
        (x * grid, y * grid, (x + w - 1) * grid + 1, (y + h - 1) * grid + 1) for x, y, w, h in found
    ]


class Decoys:
    """Patches that were seen while the mark was elsewhere, and so are not it when it is hidden."""

    def __init__(self, grid: int) -> None:
        self._grid = grid
        self._boxes: list[Box] = []

    def sift(self, patches: list[Box]) -> list[Box]:
        """The patches that are no decoys. A decoy that has gone is forgotten."""
        if not self._boxes:
            return patches
        self._boxes = [box for box in self._boxes if any(holds(box, p) for p in patches)]
        return [p for p in patches if not any(holds(box, p) for box in self._boxes)]

    def learn(self, patches: Iterable[Box], mark: Box) -> None:
        """Remember the patches that lie apart from the mark's box."""
        self._boxes += [widen(p, self._grid) for p in patches if not touch(p, mark)]


def outlines(mask: Any, offset: tuple[int, int] = (0, 0)) -> Any:
    """The outer contours of a mask, with every pixel of each."""
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=offset)[0]


def box_of(outline: Any) -> Box:
    """The box round a contour."""
    left, top, width, height = cv2.boundingRect(outline)
    return left, top, left + width, top + height


def widen(box: Box, by: int, size: tuple[int, int] = (2**30, 2**30)) -> Box:
    """A box with a border, within an image of this width and height."""
    left, top, right, bottom = box
    return max(0, left - by), max(0, top - by), min(size[0], right + by), min(size[1], bottom + by)


def union(a: Box, b: Box) -> Box:
    """The box round both."""
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def holds(outer: Box, inner: Box) -> bool:
    """Whether one box is within another."""
    return union(outer, inner) == outer


def touch(a: Box, b: Box) -> bool:
    """Whether two boxes share a pixel or a side."""
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
