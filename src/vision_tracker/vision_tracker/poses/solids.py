"""Following a coloured solid of known shape: its place, its height and its turn.

The size of an outline gives only a rough height. So of the poses that explain the outline, the
simplest is taken: where it was, then resting on something, then upright in the air, then tilted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ff_model.arrays import Floats
from vision_tracker.detectors.base import Blob
from vision_tracker.detectors.patches import (
    Box,
    Decoys,
    SparseViews,
    box_of,
    touch,
    union,
    widen,
)
from vision_tracker.images import ColourImage
from vision_tracker.poses import silhouette
from vision_tracker.poses.kernels import RESTING, UPRIGHT
from vision_tracker.poses.outlines import Traced, Tracer, groups
from vision_tracker.poses.silhouette import Fit, Outline, SolidView
from vision_tracker.rig.camera import PinholeCamera
from vision_tracker.rig.rig import Mark
from vision_tracker.rig.things import Platform, Solid


@dataclass(frozen=True)
class SolidSettings:
    """Which poses are trusted. A misfit is the median distance of the outline, in pixels."""

    seen_to_stay: float = 0.25
    """The share of its edge that shows that a thing is where it was."""
    seen_to_rest: float = 0.5
    """The share that shows where it has come to rest."""
    worse: tuple[float, float] = (0.04, 0.6)
    """A simpler pose may be so many pixels worse than the best, plus this share of its misfit."""
    slight_tilt: float = 0.1
    """In radians. A smaller tilt may be none."""
    rougher: float = 1.8
    """If nothing covers a thing, the root of its loss is within this factor of its usual misfit."""
    roughest: float = 0.65
    """The most misfit. A camera's blur and gamma move an edge by up to about this much."""
    still_frames: int = 8
    """A thing that seems to hang still this long just above a surface is taken to rest on it."""
    slack: float = 0.4
    """The pixels by which a pose may change and still count as the same."""
    same_levels: int = 24
    """Of 255. Noise changes a pixel by less, and an edge that moves by a fifth of it, by more."""
    most_uncertainty: float = 0.003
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


class _Snapshot:
    """The pixels round a resting thing. While they stay as they are, it needs no new fit."""

    def __init__(self, image: ColourImage, box: Box) -> None:
        left, top, right, bottom = self.box = widen(box, 2, image.size)
        self._window = np.s_[top:bottom, left:right]
        self._pixels = image.pixels[self._window].copy()

    def matches(self, image: ColourImage) -> bool:
        now = image.pixels[self._window]
        same_kind = now.shape == self._pixels.shape
        return same_kind and cv2.norm(now, self._pixels, cv2.NORM_INF) <= SETTINGS.same_levels


class SolidTracker:
    """`pose` is the last (4, 4) pose, and `platform` its top, on which others may rest, or None."""

    def __init__(self, mark: Mark, solid: Solid, camera: PinholeCamera) -> None:
        self._tracer, self._view = Tracer(mark), SolidView(solid, camera)
        self.reset()
        # This loads or compiles the kernel now, and not at the first image.
        Outline(self._view, np.zeros((1, 2))).fit(np.eye(4), RESTING)

    def reset(self) -> None:
        """Forget all earlier images."""
        self.pose: Floats | None = None
        self.platform: Platform | None = None
        self._blob: Blob | None = None
        self._decoys, self._view.margin = Decoys(self._tracer.grid), 0.0
        self._resting, self._in_view = False, False
        self._snapshot: _Snapshot | None = None
        self._loss = 0.0
        self._noise: float | None = None
        self._hover: Floats | None = None
        self._still = SETTINGS.still_frames

    def find(
        self, views: SparseViews, depth: Floats | None, below: Sequence[Platform]
    ) -> Blob | None:
        """Its silhouette, or None if it is not seen well enough to trust `pose`.

        `depth` is (height, width) in metres, and `below` is what it may rest on but the table.
        """
        patches = self._decoys.sift(self._tracer.patches(views))
        if self._blob and self._snapshot and self._snapshot.matches(views.image):
            self._decoys.learn(patches, self._snapshot.box)
            return self._blob
        self._snapshot = None
        found = self._follow(views.image, depth, below, patches)
        if found is None:
            others = (
                self._search(views.image, depth, below, box) for box in groups(patches, self._span)
            )
            found = max(filter(None, others), key=lambda f: (f.resting, f.fit.seen), default=None)
        self._in_view = found is not None
        if found is None:
            return None
        blob = self._remember(found)
        if found.fit.seen >= silhouette.SETTINGS.whole:
            self._decoys.learn(patches, box_of(blob.outline))
        if found.resting:
            self._snapshot = _Snapshot(views.image, box_of(blob.outline))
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
        if _is_certain(kept, SETTINGS.seen_to_stay) and not self._differ(self.pose, kept):
            as_before = abs(kept.loss - self._loss) < SETTINGS.worse[0] ** 2
            stays = self._resting or kept.loss > self._loss + SETTINGS.worse[0] ** 2
            if stays and (as_before or _is_as_good(kept, outline.fit(kept.pose, UPRIGHT))):
                return _Found(kept._replace(pose=self.pose), self._resting)
        moved = outline.fit(kept.pose, UPRIGHT, 3.0)
        whole = moved.possible and moved.seen >= silhouette.SETTINGS.whole
        return self._explain(outline, moved, top, below) if whole and moved.level else None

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
        view, tilted = self._view, outline.tilted(fit.pose)
        if not fit.level and np.abs(tilted.pose[2, :3]).max() < math.cos(SETTINGS.slight_tilt):
            return self._floating(tilted)
        fit = fit if fit.level else outline.levelled(tilted.pose)
        on_table = view.resting_height(fit.pose)
        raised = ((each, each.height + on_table) for each in below)
        heights = [on_table, *(h for p, h in raised if p.is_under(view.camera.slid(fit.place, h)))]
        if top is not None:
            height = top - view.corners(fit.pose)[:, 2].max() + fit.place[2]
            if height < on_table - SETTINGS.depth_error:
                return None
            found = self._at_depth(outline, fit, height, heights)
        else:
            found = self._at_rest(outline, fit, tilted, heights)
        if found and found.fit.seen > tilted.seen - 2 * silhouette.SETTINGS.lead:
            return found
        agree = math.dist(fit.place, tilted.place) < SETTINGS.most_uncertainty / 2
        return self._floating(fit if agree and _is_as_good(fit, tilted) else tilted)

    def _at_depth(
        self, outline: Outline, fit: Fit, height: float, heights: list[float]
    ) -> _Found | None:
        nearest = min(heights, key=lambda each: abs(each - height))
        resting = abs(nearest - height) < SETTINGS.depth_error
        probed = outline.fit_at(fit.pose, nearest if resting else height)
        if probed.seen >= silhouette.SETTINGS.whole:
            probed = self._settled(outline, probed)
        return _Found(probed, resting) if _is_certain(probed, SETTINGS.seen_to_rest) else None

    def _at_rest(
        self, outline: Outline, fit: Fit, tilted: Fit, heights: list[float]
    ) -> _Found | None:
        """The pose at one of the `heights`, of which the first is on the table."""
        near = sorted(heights, key=lambda height: abs(height - fit.place[2]))[:2]
        rest = min((outline.fit_at(fit.pose, h) for h in near), key=lambda each: each.loss)
        if not (_is_certain(fit, 0) and _is_certain(rest, SETTINGS.seen_to_rest)):
            return None
        still = self._images_still(fit)
        # In a noisy image, a thing that is being lifted could pass for one that rests.
        as_good = _is_as_good(rest, tilted, leeway=still > 1 or _is_clear(rest, rest.misfit))
        # A thing cannot be below the table, so there a small outline is the camera's doing.
        learns = self._noise is None or (rest.bias < -SETTINGS.slack and len(heights) == 1)
        settles = learns if as_good else still > SETTINGS.still_frames
        if settles and rest.seen >= silhouette.SETTINGS.whole:
            return _Found(self._settled(outline, rest), True)
        return _Found(rest, True) if as_good else None

    def _floating(self, fit: Fit) -> _Found | None:
        """In the air, a finger along an edge passes for a tilt or a height. So none may touch."""
        noise = (self._noise or fit.misfit) if fit.level else silhouette.SETTINGS.exact / 2
        trusted = _is_clear(fit, noise) and _is_certain(fit, silhouette.SETTINGS.whole)
        return _Found(fit, False) if trusted else None

    def _settled(self, outline: Outline, fit: Fit) -> Fit:
        """Learn the margin from a whole outline whose height is known, and fit it again."""
        for _ in range(2):
            if _is_certain(fit, silhouette.SETTINGS.whole):
                margin = self._view.margin + fit.bias
                self._view.margin = min(max(margin, -SETTINGS.roughest), SETTINGS.roughest)
                fit = outline.fit(fit.pose, RESTING, 1.0)
        return fit

    def _measure(
        self, image: ColourImage, depth: Floats | None, box: Box
    ) -> tuple[Outline, float | None] | None:
        """The outline of all of the colour near a box, and the height of its top by the depth."""
        if (traced := self._tracer.trace(image, box)) is None:
            return None
        top = None if depth is None else self._top(depth, traced)
        return Outline(self._view, traced.pixels), top

    def _top(self, depth: Floats, traced: Traced) -> float | None:
        inside = cv2.erode(traced.mask, np.ones((3, 3), np.uint8))
        pixels = np.argwhere(inside)[:, ::-1] + traced.corner
        distances = depth[pixels[:, 1], pixels[:, 0]]
        known = np.flatnonzero((distances > 0) & np.isfinite(distances))
        if len(known) <= len(pixels) / 2:
            return None
        known, camera = known[:: 1 + len(known) // 1000], self._view.camera
        heights = (
            camera.position[2] + camera.rays(pixels[known].astype(float))[:, 2] * distances[known]
        )
        return float(
            np.median(heights[heights > np.quantile(heights, 0.97) - SETTINGS.depth_error])
        )

    def _span(self, box: Box) -> float:
        """A little more than the most pixels that it could span there, on the table."""
        view, middle = self._view, np.array([[box[0] + box[2], box[1] + box[3]]]) / 2
        drop = -view.camera.rays(middle)[0, 2]
        return float(2.5 * view.radius * view.focal * drop / view.camera.position[2])

    def _remember(self, found: _Found) -> Blob:
        fit, view = found.fit, self._view
        if found.resting and fit.pose is not self.pose and fit.seen >= silhouette.SETTINGS.whole:
            self._noise = fit.misfit
        if found.resting or self._hover is None:
            self._hover, self._still = fit.pose, 0
        if fit.pose is not self.pose or self._blob is None:
            self._loss = fit.loss
            self.pose = view.turned_like(fit.pose, np.eye(4) if self.pose is None else self.pose)
            self.platform = Platform.of(view.solid, self.pose) if self.pose[2, 2] > 0.99 else None
            pixels = view.camera.project(np.vstack([fit.place, view.corners(self.pose)]))
            outline = cv2.convexHull(np.rint(pixels[1:]).astype(np.int32))
            self._blob = Blob(outline, (pixels[0, 0], pixels[0, 1]), cv2.contourArea(outline))
        self._resting = found.resting
        return self._blob

    def _images_still(self, fit: Fit) -> int:
        """Count one more image in this pose. A thing in the first image counts as long at rest."""
        if self._hover is not None and self._differ(self._hover, fit):
            self._hover, self._still = fit.pose, 0
        self._still += 1
        return self._still

    def _differ(self, pose: Floats, fit: Fit) -> bool:
        risen = abs(fit.place[2] - pose[2, 3]) > SETTINGS.most_uncertainty
        return risen or self._view.apart(pose, fit.pose) > SETTINGS.slack


def _is_certain(fit: Fit, seen: float) -> bool:
    sure = fit.uncertainty * SETTINGS.point_error <= SETTINGS.most_uncertainty
    return fit.possible and fit.seen >= seen and fit.misfit <= SETTINGS.roughest and sure


def _is_clear(fit: Fit, noise: float) -> bool:
    """Whether all of the outline is on the silhouette, to within `noise` pixels."""
    return math.sqrt(fit.loss) < SETTINGS.rougher * noise + SETTINGS.worse[0] / 2


def _is_as_good(simple: Fit, best: Fit, leeway: bool = True) -> bool:
    allowed = SETTINGS.worse[0] + leeway * SETTINGS.worse[1] * best.misfit
    return simple.loss - best.loss <= allowed**2
