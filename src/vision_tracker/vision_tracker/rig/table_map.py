"""From pixels to metres on the table, through a lens that may distort."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import cv2
import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

MOST_POINTS = 1000

_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
# A triangle that is flatter than this, as its height over its base, counts as a line.
_FLATTEST = 0.02
_RAY_ITERATIONS = 50


@dataclass(frozen=True)
class Lens:
    """The fields `distortion_model`, `k` and `d` of a CameraInfo."""

    model: str
    matrix: tuple[float, ...]
    distortion: tuple[float, ...]

    def __post_init__(self) -> None:
        if self.model not in _COEFFICIENTS:
            raise InputError(f"the lens is {self.model!r}, not one of {listing(_COEFFICIENTS)}")
        if len(self.distortion) not in _COEFFICIENTS[self.model]:
            raise InputError(f"a {self.model} lens cannot have {len(self.distortion)} coefficients")
        if len(self.matrix) != 9 or not (self.matrix[0] > 0 and self.matrix[4] > 0):
            raise InputError("the lens's matrix must be nine numbers, with focal lengths above 0")

    @classmethod
    def of(cls, model: str, matrix: Sequence[float], distortion: Sequence[float]) -> "Lens | None":
        """None for a camera that is not calibrated, or has no distortion."""
        if not any(matrix) or not (any(distortion) or model == "equidistant"):
            return None
        return cls(model, tuple(map(float, matrix)), tuple(map(float, distortion)))

    def rays(self, pixels: Floats) -> Floats:
        """Where the rays through these pixels meet a plane at a distance of 1."""
        points = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
        matrix, distortion = np.array(self.matrix, float).reshape(3, 3), np.array(self.distortion)
        if self.model == "equidistant":
            return np.asarray(cv2.fisheye.undistortPoints(points, matrix, distortion), float)[:, 0]
        # The default of 5 iterations leaves pixels of error in the corners of a wide lens.
        # OpenCV 5 merged the function that takes a number of them into the plain one.
        undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, _RAY_ITERATIONS, 1e-3)
        rays = undistort(points, matrix, distortion, R=None, P=None, criteria=until)
        return np.asarray(rays, float)[:, 0]


class TableMap:
    """The homography that best takes `pixels` to `metres`, both (points, 2).

    Raises InputError if the points do not fix one, or if no camera could see them so.
    """

    def __init__(
        self, image_size: tuple[int, int], pixels: Floats, metres: Floats, lens: Lens | None = None
    ) -> None:
        self.image_size, self.pixels, self.metres, self.lens = image_size, pixels, metres, lens
        if len(pixels) > MOST_POINTS:
            raise InputError(f"the table has over {MOST_POINTS} points")
        fixed = len(pixels) >= 4 and _spread(pixels) and _spread(metres)
        homography = cv2.findHomography(self._rays(pixels), metres)[0] if fixed else None
        if homography is None or np.linalg.matrix_rank(homography) < 3:
            raise InputError("the table needs four or more points, with no three in a line")
        self._homography = np.asarray(homography, float)
        depths = self._project(pixels)[:, 2]
        if depths.min() * depths.max() <= 0:
            raise InputError("the table's pixels and metres are not in the same order")

    @property
    def errors(self) -> Floats:
        """By how many metres the map misses each of its own points. Four always fit."""
        return np.linalg.norm(self.metres_at(self.pixels) - self.metres, axis=1)

    @property
    def mirrored(self) -> bool:
        """Whether x and y turn as they would for a camera under the table."""
        return bool(np.linalg.det(self._homography) * self._project(self.pixels)[0, 2] > 0)

    def with_lens_of(self, earlier: "TableMap") -> "TableMap":
        """A camera that was moved still has its lens, unless a newer one is known."""
        if self.lens is not None or self.image_size != earlier.image_size:
            return self
        return TableMap(self.image_size, self.pixels, self.metres, earlier.lens)

    def metres_at(self, pixels: Floats) -> Floats:
        """The x and y on the table of columns and rows, (n, 2). NaN stays NaN."""
        projected = self._project(pixels)
        return projected[:, :2] / projected[:, 2:]

    def _project(self, pixels: Floats) -> Floats:
        return self._rays(pixels) @ self._homography[:, :2].T + self._homography[:, 2]

    def _rays(self, pixels: Floats) -> Floats:
        if self.lens is None:
            return pixels
        return np.where(np.isnan(pixels), np.nan, self.lens.rays(np.nan_to_num(pixels)))


def _spread(points: Floats) -> bool:
    """Whether the points are far enough from a line: any three of four, or more as a whole."""
    groups = map(np.array, combinations(points, 3)) if len(points) == 4 else [points]
    extents = (np.linalg.svd(group - group.mean(axis=0), compute_uv=False) for group in groups)
    return all(across > _FLATTEST * along for along, across in extents)
