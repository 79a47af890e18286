"""From an image to the things' poses. The node, the reader of bags and the studies all run this."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.detectors.base import Blob, Detector, centres
from vision_tracker.detectors.colour import ColourDetector
from vision_tracker.detectors.patches import SparseViews
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.poses.markers import MarkerDetector, marker_pose
from vision_tracker.poses.rows import PoseRows
from vision_tracker.rig.rig import Mark, Rig

if TYPE_CHECKING:
    from vision_tracker.poses.solids import SolidTracker


class Sightings(NamedTuple):
    """The things in one image, by name.

    Attributes:
        blobs: None for one that is not seen.
        rows: x and y, and then z and a quaternion where the rig gives them. All are NaN if it is
            not seen. They are in metres, or in pixels if the rig has no table.
    """

    blobs: dict[str, Blob | None]
    rows: dict[str, list[float]]


def detector_for(marks: Iterable[Mark]) -> Detector:
    """The detector that finds flat marks."""
    return ColourDetector(marks)


class MarkTracker:
    """Follows a rig's marks, solids and markers through one camera's images, in their order."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self._dimensions, self._channels = rig, rig.dimensions, rig.channels
        self._solids = _solid_trackers(rig)
        self._flat = {name: mark for name, mark in rig.marks.items() if name not in self._solids}
        self._markers = MarkerDetector(rig.markers.values())
        self.reset()

    def reset(self) -> None:
        """Forget all earlier images, as between two trials."""
        self._detector, self._rows = detector_for(self._flat.values()), PoseRows()
        for solid in self._solids.values():
            solid.reset()

    def observe(self, rgb: Pixels, depth: Floats | None = None) -> dict[str, float]:
        """The rig's channels in a (height, width, 3) image. `depth` is as for `track`."""
        rows = self.track(ColourImage(rgb), depth).rows
        return dict(zip(self._channels, chain(*rows.values()), strict=True))

    def track(self, image: ColourImage, depth: Floats | None = None) -> Sightings:
        """`depth` is (height, width): the metres along the optical axis at the same pixels.

        Raises InputError if the rig was calibrated for images of another size.
        """
        rig = self.rig
        rig.require_size(image.size)
        if depth is not None and depth.shape != image.pixels.shape[:2]:
            raise InputError("the depth image is not aligned with the colour image")
        blobs = dict(zip(self._flat, self._detector.find(image), strict=True))
        blobs |= zip(rig.markers, self._markers.find(image), strict=True)
        plain = {name: blob for name, blob in blobs.items() if self._dimensions[name] == 2}
        places = rig.places(centres(plain.values())).tolist() if plain else []
        blobs |= self._find_solids(image, depth)
        rows = {name: [math.nan] * count for name, count in self._dimensions.items()}
        rows |= zip(plain, places, strict=True)
        for name, blob in blobs.items():
            if blob is not None and name not in plain:
                rows[name] = self._rows.of(name, self._pose(name, blob))[: len(rows[name])]
        return Sightings(blobs, rows)

    def _find_solids(self, image: ColourImage, depth: Floats | None) -> dict[str, Blob | None]:
        views, solids = SparseViews(image), self._solids

        def find(name: str) -> Blob | None:
            others = (solid.platform for other, solid in solids.items() if other != name)
            return solids[name].find(views, depth, [*self.rig.platforms, *filter(None, others)])

        new = [name for name, solid in solids.items() if solid.pose is None]
        blobs = {name: find(name) for name in solids}
        if len(solids) > 1 and any(blobs[name] for name in new):
            # One may rest on another that was found after it.
            for name in new:
                solids[name].reset()
                blobs[name] = find(name)
        return blobs

    def _pose(self, name: str, blob: Blob) -> Floats:
        if name in self._solids:
            return np.asarray(self._solids[name].pose)
        assert self.rig.camera is not None
        return marker_pose(self.rig.markers[name], blob, self.rig.camera)


def _solid_trackers(rig: Rig) -> dict[str, "SolidTracker"]:
    if rig.camera is None or not rig.solids:
        return {}
    # numba takes long to import, and a rig of flat marks needs none.
    from vision_tracker.poses.solids import SolidTracker

    return {n: SolidTracker(rig.marks[n], solid, rig.camera) for n, solid in rig.solids.items()}
