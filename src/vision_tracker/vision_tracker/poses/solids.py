"""Following a coloured solid of known shape: its place, its height and its turn.

The size of an outline gives only a rough height. So of the poses that explain the outline, the
simplest is taken: where it was, then resting on something, then upright in the air, then tilted.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ff_model.arrays import Floats
from vision_tracker.detectors.base import Blob
from vision_tracker.detectors.colour import ColourRange, ColourSettings
from vision_tracker.detectors.patches import (
    Box,
    Decoys,
    SparseViews,
    box_of,
    grid_for,
    patches_in,
    touch,
    union,
    widen,
)
from vision_tracker.images import ColourImage
from vision_tracker.poses import silhouette
from vision_tracker.poses.kernels import RESTING, UPRIGHT, edge_points
from vision_tracker.poses.silhouette import Fit, Outline, SolidView
from vision_tracker.rig.camera import PinholeCamera
from vision_tracker.rig.rig import Mark
from vision_tracker.rig.things import Platform, Solid


@dataclass(frozen=True)
class SolidSettings:
    """Which poses are trusted. A misfit is the median distance of the outline, in pixels."""

    colour: ColourSettings = ColourSettings(least_value=0.3, least_saturation=0.6)
    """A solid's sides are darker than a flat mark ever is."""
    points: tuple[int, int] = (12, 160)
    """Fewer points of an outline show nothing, and more only take time."""
    seen_to_stay: float = 0.25
    """The share of its edge that shows that a thing is where it was."""
    seen_to_rest: float = 0.5
    """The share that shows where it has come to rest."""
    seen_to_float: float = 0.7
    """The share that shows where it is in the air."""
    worse: tuple[float, float] = (0.04, 0.6)
    """A simpler pose may be worse than the best by so many pixels, plus this share of its misfit."""
    rougher: float = 1.6
    """In the air, its misfit may be this many times that with which it last rested."""
    roughest: float = 0.55
    """The most misfit. A camera's blur and gamma move an edge by up to about this much."""
    still_frames: int = 8
    """A thing that hovers so long, within `roughest` of resting, rests, and corrects the margin."""
    slack: float = 0.4
    """The pixels by which a pose may change and still count as the same."""
    most_doubt: float = 0.003
    """In metres, for an error of `point_error` in each point."""
    point_error: float = 0.4
    """In pixels. It is more than their noise, because neighbouring points err together."""
    highest: float = 0.25
    """Of the camera's height. What first appears higher is a larger patch of the same colour."""
    depth_error: float = 0.005
    """In metres. Within it, a depth image's height is that of a surface below."""


SETTINGS = SolidSettings()


class _Found(NamedTuple):
    fit: Fit
    resting: bool
    settles: bool = False


class SolidTracker:
    """`pose` is the last (4, 4) pose, and `platform` what it then offered others; or both None."""

    def __init__(self, mark: Mark, solid: Solid, camera: PinholeCamera) -> None:
        self._colour, self._view = ColourRange(mark, SETTINGS.colour), SolidView(solid, camera)
        self._grid = min(5, grid_for(self._colour.areas[0]))
        self.reset()
        # This loads or compiles the kernels now, and not at the first image.
        edge_points(np.zeros((8, 8, 3), np.uint8), np.zeros((8, 8), np.uint8))
        Outline(self._view, np.zeros((1, 2))).fit(np.eye(4), RESTING)

    def reset(self) -> None:
        """Forget all earlier images."""
        self.pose: Floats | None = None
        self.platform: Platform | None = None
        self._blob: Blob | None = None
        self._decoys, self._view.margin = Decoys(self._grid), 0.0
        self._resting, self._in_view = False, False
        self._last_rest: Fit | None = None
        self._hover: Floats | None = None
        self._still = SETTINGS.still_frames

    def find(
        self, views: SparseViews, depth: Floats | None, below: Sequence[Platform]
    ) -> Blob | None:
        """Its silhouette, or None if it is not seen well enough to trust `pose`.

        `depth` is (height, width) in metres, and `below` is what it may rest on but the table.
        """
        sparse = self._colour.mask(views.hsv(self._grid, self._colour.swapped))
        patches = patches_in(sparse, self._grid)[: SETTINGS.colour.most_candidates]
        patches = self._decoys.sift(patches)
        found = self._follow(views.image, depth, below, patches)
        if found is None:
            others = (self._search(views.image, depth, below, box) for box in self._groups(patches))
            found = max(filter(None, others), key=lambda f: (f.resting, f.fit.seen), default=None)
        self._in_view = found is not None
        if found is None:
            return None
        blob = self._remember(found)
        if found.fit.seen >= silhouette.SETTINGS.whole:
            self._decoys.learn(patches, box_of(blob.outline))
        return blob

    def _follow(
        self,
        image: ColourImage,
        depth: Floats | None,
        below: Sequence[Platform],
        patches: list[Box],
    ) -> _Found | None:
        """The pose near the last one, if the thing has stayed or is seen whole."""
        if self.pose is None or self._blob is None:
            return None
        before = box_of(self._blob.outline)
        near = [patch for patch in patches if touch(patch, before)]
        if not near or not (seen := self._measure(image, depth, reduce(union, near, before))):
            return None
        outline, top = seen
        kept = outline.fit(self.pose, RESTING)
        if self._is_certain(kept, SETTINGS.seen_to_stay) and not self._differ(self.pose, kept):
            as_before = (
                self._last_rest and abs(kept.bias - self._last_rest.bias) < SETTINGS.worse[0]
            )
            stays = self._resting or kept.seen < SETTINGS.seen_to_float
            if stays and (as_before or _is_as_good(kept, outline.fit(kept.pose, UPRIGHT))):
                return _Found(kept._replace(pose=self.pose), self._resting)
        moved = outline.fit(kept.pose, UPRIGHT, 3.0)
        whole = moved.possible and moved.seen >= silhouette.SETTINGS.whole
        return (
            self._explain(outline, moved, top, below) if whole and self._is_level(moved) else None
        )

    def _search(
        self, image: ColourImage, depth: Floats | None, below: Sequence[Platform], box: Box
    ) -> _Found | None:
        if not (seen := self._measure(image, depth, box)) or not (fit := seen[0].search()):
            return None
        found = self._explain(seen[0], fit, seen[1], below)
        follows = self._in_view and self._blob and touch(box, box_of(self._blob.outline))
        high = fit.place[2] > SETTINGS.highest * self._view.camera.position[2]
        return None if found and high and not (found.resting or follows or seen[1]) else found

    def _explain(
        self, outline: Outline, fit: Fit, top: float | None, below: Sequence[Platform]
    ) -> _Found | None:
        """The simplest pose near a fit that is about as good as the best, if it can be trusted."""
        view, tilted, level = self._view, outline.tilted(fit.pose), self._is_level(fit)
        if not level and np.abs(tilted.pose[2, :3]).max() > math.cos(silhouette.SETTINGS.tilt / 3):
            fit, level = outline.levelled(tilted.pose), True
        stature = view.stature(fit.pose)
        heights = [stature] + [
            each.height + stature
            for each in below
            if each.is_under(view.camera.slid(fit.place, each.height + stature))
        ]

        def good(each: Fit, seen: float) -> bool:
            return self._is_certain(each, max(seen, tilted.seen - 2 * silhouette.SETTINGS.lead))

        if top is not None and level:
            measured = top - view.corners(fit.pose)[:, 2].max() + fit.place[2]
            if measured < stature - SETTINGS.depth_error:
                return None
            nearest = min(heights, key=lambda height: abs(height - measured))
            resting = abs(nearest - measured) < SETTINGS.depth_error
            probed = outline.fit_at(fit.pose, nearest if resting else measured)
            if good(probed, SETTINGS.seen_to_rest):
                return _Found(probed, resting, settles=True)
        elif level and self._is_certain(fit, SETTINGS.seen_to_rest):
            rest = outline.fit_at(fit.pose, min(heights, key=lambda h: abs(h - fit.place[2])))
            if good(rest, SETTINGS.seen_to_rest) and _is_as_good(rest, tilted):
                return _Found(rest, True)
            if good(rest, silhouette.SETTINGS.whole) and self._has_hovered(fit):
                return _Found(rest, True, settles=True)
        fit = fit if _is_as_good(fit, tilted) else tilted
        unknown = math.inf if self._is_level(fit) else silhouette.SETTINGS.exact
        usual = self._last_rest.misfit if self._last_rest else None
        sharp = fit.misfit < (
            SETTINGS.rougher * usual + SETTINGS.worse[0] / 2 if usual else unknown
        )
        return _Found(fit, False) if sharp and good(fit, SETTINGS.seen_to_float) else None

    def _measure(
        self, image: ColourImage, depth: Floats | None, box: Box
    ) -> tuple[Outline, float | None] | None:
        """The outline of all of the colour near a box, and the height of its top by the depth."""
        left, top, right, bottom = widen(box, self._grid + 8, image.size)
        rgb = ColourImage(image.pixels[top:bottom, left:right], image.blue_first).rgb()
        mask = self._colour.mask(ColourImage(rgb).hsv(rgb, self._colour.swapped))
        # Glints and noise leave holes, and stray pixels, that are no edges.
        mask = cv2.medianBlur(mask, 3)
        points, (fewest, most) = edge_points(rgb, mask) + [left, top], SETTINGS.points
        if len(points) < fewest:
            return None
        if len(points) > most:
            points = points[np.linspace(0, len(points) - 1, most).astype(int)]
        height = None if depth is None else self._top(depth, mask, (left, top))
        return Outline(self._view, points), height

    def _top(self, depth: Floats, mask: Floats, corner: tuple[int, int]) -> float | None:
        pixels = np.argwhere(cv2.erode(mask, np.ones((3, 3), np.uint8)))[:, ::-1] + corner
        distances = depth[pixels[:, 1], pixels[:, 0]]
        known = np.flatnonzero((distances > 0) & np.isfinite(distances))
        if len(known) < max(SETTINGS.points[0], len(pixels) / 2):
            return None
        known, camera = known[:: 1 + len(known) // 1000], self._view.camera
        heights = camera.position[2] + camera.rays(pixels[known])[:, 2] * distances[known]
        return float(
            np.median(heights[heights > np.quantile(heights, 0.97) - SETTINGS.depth_error])
        )

    def _groups(self, patches: list[Box]) -> Iterator[Box]:
        """Each patch, with those so near that a finger may have parted them."""
        view, left = self._view, list(patches)
        while left:
            box = left.pop(0)
            middle = np.array([[box[0] + box[2], box[1] + box[3]]]) / 2
            drop = -view.camera.rays(middle)[0, 2]
            span = 2.5 * view.radius * view.focal * drop / view.camera.position[2]
            for patch in list(left):
                both = union(box, patch)
                if max(both[2] - both[0], both[3] - both[1]) < span:
                    box = both
                    left.remove(patch)
            yield box

    def _remember(self, found: _Found) -> Blob:
        fit, view = found.fit, self._view
        view.margin += fit.bias if found.settles else 0.0
        if found.resting and fit.pose is not self.pose:
            self._last_rest = fit._replace(bias=0.0) if found.settles else fit
        if found.resting or self._hover is None:
            self._hover, self._still = fit.pose, 0
        if fit.pose is not self.pose or self._blob is None:
            self.pose = view.turned_like(fit.pose, np.eye(4) if self.pose is None else self.pose)
            self.platform = Platform.of(view.solid, self.pose) if self.pose[2, 2] > 0.99 else None
            pixels = view.camera.project(np.vstack([fit.place, view.corners(self.pose)]))
            outline = cv2.convexHull(np.rint(pixels[1:]).astype(np.int32))
            self._blob = Blob(outline, (pixels[0, 0], pixels[0, 1]), cv2.contourArea(outline))
        self._resting = found.resting
        return self._blob

    def _has_hovered(self, fit: Fit) -> bool:
        """Count one more image in this pose. The first of all counts for a long time."""
        if self._hover is not None and self._differ(self._hover, fit):
            self._hover, self._still = fit.pose, 0
        self._still += 1
        return self._still > SETTINGS.still_frames

    def _is_certain(self, fit: Fit, seen: float) -> bool:
        sure = fit.doubt * SETTINGS.point_error <= SETTINGS.most_doubt
        return fit.possible and fit.seen >= seen and fit.misfit <= SETTINGS.roughest and sure

    def _differ(self, pose: Floats, fit: Fit) -> bool:
        risen = abs(fit.place[2] - pose[2, 3]) > SETTINGS.most_doubt
        return risen or self._view.apart(pose, fit.pose) > SETTINGS.slack

    @staticmethod
    def _is_level(fit: Fit) -> bool:
        return math.isclose(np.abs(fit.pose[2, :3]).max(), 1, abs_tol=1e-9)


def _is_as_good(simple: Fit, best: Fit) -> bool:
    return simple.loss - best.loss <= (SETTINGS.worse[0] + SETTINGS.worse[1] * best.misfit) ** 2
