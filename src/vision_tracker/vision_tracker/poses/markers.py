"""Finding printed ArUco and AprilTag markers, and their poses."""

import re
from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np

from ff_description.transforms import transformed
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from vision_tracker.detectors.base import Blob
from vision_tracker.images import ColourImage
from vision_tracker.rig.camera import PinholeCamera, opencv_pose
from vision_tracker.rig.things import FAMILIES, Marker

# A small square looks much the same in two poses. If their errors in pixels are within this
# factor and this sum, the one that faces up is taken.
_AMBIGUOUS = (3.0, 0.3)
_USUAL = (
    "4x4_1000",
    "5x5_1000",
    "6x6_1000",
    "7x7_1000",
    "aruco_original",
    "apriltag_36h11",
    "apriltag_25h9",
)


def markers_in(image: ColourImage, family: str) -> dict[int, Floats]:
    """The (4, 2) corners of each marker of a family, by id. One that is there twice is left out."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    # Of one cell. A wider window than the default gives a truer size, and so a truer distance.
    parameters.relativeCornerRefinmentWinSize = 0.6
    dictionary = cv2.aruco.getPredefinedDictionary(FAMILIES[family])
    corners, found, _ = cv2.aruco.ArucoDetector(dictionary, parameters).detectMarkers(image.grey())
    ids = [] if found is None else [int(each) for each in np.ravel(found)]
    counts = Counter(ids)
    return {
        i: c.reshape(4, 2).astype(float)
        for i, c in zip(ids, corners, strict=True)
        if counts[i] == 1
    }


def only_marker(image: ColourImage, known: Iterable[Marker]) -> tuple[str, int]:
    """The family and the id of the one marker in an image that is not known yet.

    Raises InputError if there is none, or if there are several.
    """
    found = [(family, i) for family in _USUAL for i in markers_in(image, family)]
    # 4x4_50 has the first 50 markers of 4x4_1000, and so on, so ids are compared in the largest.
    taken = {(_largest(marker.family), marker.id) for marker in known}
    new = [marker for marker in found if marker not in taken]
    if len(new) != 1:
        seen = listing([f"--family {family} --id {i}" for family, i in new])
        advice = f"Choose one of: {seen}." if new else "Is it flat, lit, and bordered in white?"
        raise InputError(f"The image shows {len(new)} new markers. {advice}")
    return new[0]


def _largest(family: str) -> str:
    return re.sub(r"^(\dx\d)_\d+$", r"\1_1000", family)


class MarkerDetector:
    """Finds markers as blobs whose outlines are their four corners."""

    def __init__(self, markers: Iterable[Marker]) -> None:
        self._markers = list(markers)

    def find(self, image: ColourImage) -> list[Blob | None]:
        """Each marker's blob, or None if it is not seen."""
        found = {family: markers_in(image, family) for family in {m.family for m in self._markers}}
        return [_blob(found[marker.family].get(marker.id)) for marker in self._markers]


def marker_pose(marker: Marker, blob: Blob, camera: PinholeCamera) -> Floats:
    """The (4, 4) pose, in the base frame, of the thing that carries a marker."""
    face, seen = marker.corners * [1, 1, 0], camera.lens.undistort(blob.outline[:, 0])
    _, turns, shifts, _ = cv2.solvePnPGeneric(face, seen, np.eye(3), None, flags=cv2.SOLVEPNP_IPPE)
    poses, errors = [], []
    for guess in zip(turns, shifts, strict=True):
        refined = cv2.solvePnPRefineLM(face, seen, np.eye(3), None, *guess)
        poses.append(pose := camera.pose @ opencv_pose(*refined))
        errors.append(np.abs(camera.project(transformed(pose, face)) - blob.outline[:, 0]).mean())
    limit = _AMBIGUOUS[0] * min(errors) + _AMBIGUOUS[1]
    pose = max((p for p, e in zip(poses, errors, strict=True) if e <= limit), key=lambda p: p[2, 2])
    pose[:3, 3] -= marker.above * pose[:3, 2]
    return pose


def _blob(corners: Floats | None) -> Blob | None:
    if corners is None:
        return None
    outline, (column, row) = corners[:, None].astype(np.float32), corners.mean(axis=0).tolist()
    return Blob(outline, (column, row), cv2.contourArea(outline))
