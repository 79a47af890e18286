"""From an image to the marks' places. The node and the reader of bags both run this."""

from collections.abc import Iterable
from typing import NamedTuple

from ff_model.arrays import Floats
from vision_tracker.detectors.base import Blob, Detector, centres
from vision_tracker.detectors.colour import ColourDetector
from vision_tracker.images import ColourImage
from vision_tracker.rig.rig import Mark, Rig


class Sightings(NamedTuple):
    """The marks in one image, in the rig's order.

    Attributes:
        blobs: None for a mark that is not seen.
        places: (marks, 2) in metres, or in pixels if the rig has no table. NaN if not seen.
    """

    blobs: list[Blob | None]
    places: Floats


def detector_for(marks: Iterable[Mark]) -> Detector:
    """The detector that finds these marks. This is the only place that chooses one."""
    return ColourDetector(marks)


class MarkTracker:
    """Finds a rig's marks with the detector that suits them."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self._detector: Detector = detector_for(rig.marks.values())

    def track(self, image: ColourImage) -> Sightings:
        """Raises InputError if the rig was calibrated for images of another size."""
        self.rig.require_size(image.size)
        blobs = self._detector.find(image)
        return Sightings(blobs, self.rig.places(centres(blobs)))
