"""A picture of what the tracker sees."""

import cv2
import numpy as np

from vision_tracker.detectors.base import Blob
from vision_tracker.detectors.colour import ColourRange
from vision_tracker.images import ColourImage, Pixels
from vision_tracker.rig.rig import Rig

_WHITE = (255, 255, 255)
_FONT, _FONT_SCALE, _LINE_HEIGHT = cv2.FONT_HERSHEY_SIMPLEX, 0.45, 16


def debug_image(image: ColourImage, rig: Rig, blobs: dict[str, Blob | None]) -> Pixels:
    """An RGB copy in which each blob is outlined, and only the marks' colours are not grey."""
    rgb = image.rgb()
    picture = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) // 2, cv2.COLOR_GRAY2RGB)
    for colour in map(ColourRange, rig.marks.values()):
        cv2.copyTo(rgb, colour.mask(image.hsv(image.pixels, colour.swapped)), picture)
    unseen = 0
    for name, blob in blobs.items():
        if blob is None:
            unseen += 1
            label, corner = f"{name}: not seen", (4, unseen * _LINE_HEIGHT)
        else:
            cv2.drawContours(picture, [blob.outline.astype(np.int32)], 0, _WHITE)
            left, top, _, _ = cv2.boundingRect(blob.outline)
            label, corner = f"{name} {blob.area:.0f} px", (left, max(top - 4, _LINE_HEIGHT))
        cv2.putText(picture, label, corner, _FONT, _FONT_SCALE, _WHITE, 1, cv2.LINE_AA)
    return np.asarray(picture, np.uint8)
