"""The outline of a coloured solid in an image, even where fingers part it into several patches."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ff_model.arrays import Floats
from vision_tracker.detectors.colour import ColourRange, ColourSettings
from vision_tracker.detectors.patches import (
    Box,
    SparseViews,
    grid_for,
    holds,
    patches_in,
    union,
    widen,
)
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.poses.kernels import edge_points
from vision_tracker.rig.rig import Mark

# A solid's sides are darker than a flat mark ever is.
_COLOURS = ColourSettings(least_value=0.3, least_saturation=0.6)
# Fewer points of an outline show nothing, and more only take time.
_FEWEST_POINTS, _MOST_POINTS = 12, 160
# A wider grid would miss what shows between two fingers.
_WIDEST_GRID = 5


class Traced(NamedTuple):
    """(points, 2) columns and rows on the edge of a `mask`, whose top left pixel is at `corner`."""

    pixels: Floats
    mask: Pixels
    corner: tuple[int, int]


class Tracer:
    """Finds and outlines one colour. `grid` is the step between the pixels that it searches."""

    def __init__(self, mark: Mark) -> None:
        self._colour, self._side = ColourRange(mark, _COLOURS), mark.area**0.5
        self.grid = min(_WIDEST_GRID, grid_for(self._colour.areas[0]))
        # This loads or compiles the kernel now, and not at the first image.
        edge_points(np.zeros((8, 8, 3), np.uint8), np.zeros((8, 8), np.uint8))

    def patches(self, views: SparseViews) -> list[Box]:
        """The largest patches of the colour, in that order."""
        sparse = self._colour.mask(views.hsv(self.grid, self._colour.swapped))
        return patches_in(sparse, self.grid)[: _COLOURS.most_candidates]

    def trace(self, image: ColourImage, box: Box) -> Traced | None:
        """The outline of all of the colour in and near a box, if there is enough of it."""
        left, top, right, bottom = widen(box, self.grid + 8, image.size)
        rgb = ColourImage(image.pixels[top:bottom, left:right], image.blue_first).rgb()
        mask = self._colour.mask(ColourImage(rgb).hsv(rgb, self._colour.swapped))
        # Glints and noise leave holes, and stray pixels, that are no edges.
        mask = cv2.medianBlur(mask, 3)
        if len(points := edge_points(rgb, mask)) < _FEWEST_POINTS:
            return None
        if len(points) > _MOST_POINTS:
            points = points[np.arange(_MOST_POINTS) * len(points) // _MOST_POINTS]
        return Traced(np.add(points, [left, top]), mask, (left, top))

    def trace_moving(self, images: Sequence[ColourImage]) -> list[Floats | None]:
        """The outline in each image of a thing that is carried about. Still patches are ignored."""
        found = [self.patches(SparseViews(image)) for image in images]

        def stays(patch: Box) -> bool:
            around = widen(patch, self.grid)
            return 2 * sum(any(holds(around, p) for p in each) for each in found) > len(found)

        outlines: list[Floats | None] = []
        for image, patches in zip(images, found, strict=True):
            box = next(groups([p for p in patches if not stays(p)], lambda _: 3 * self._side), None)
            traced = box and self.trace(image, box)
            outlines.append(traced.pixels if traced else None)
        return outlines


def groups(patches: list[Box], span: Callable[[Box], float]) -> Iterator[Box]:
    """Each patch, joined with those that leave it no wider than its `span`, in pixels."""
    left = list(patches)
    while left:
        widest = span(box := left.pop(0))
        for patch in list(left):
            both = union(box, patch)
            if max(both[2] - both[0], both[3] - both[1]) < widest:
                box = both
                left.remove(patch)
        yield box
