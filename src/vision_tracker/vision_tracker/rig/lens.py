"""The distortion of a camera's lens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

# How many coefficients each model may have.
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_RAY_ITERATIONS = 50


@dataclass(frozen=True)
class Lens:
    """A camera's intrinsics, as in a CameraInfo. Raises InputError if they do not fit the model.

    Attributes:
        model: Its `distortion_model`.
        matrix: Its `k`, the 3 x 3 camera matrix row by row, in pixels.
        distortion: Its `d`, the model's coefficients.
    """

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
        """The lens, or None if the camera is not calibrated."""
        if not any(matrix):
            return None
        if not (any(distortion) or model == "equidistant"):
            model, distortion = "plumb_bob", [0] * 5
        return cls(model, tuple(map(float, matrix)), tuple(map(float, distortion)))

    @classmethod
    def pinhole(cls, focal: float, image_size: tuple[int, int]) -> "Lens":
        """A lens with no distortion, whose axis is at the middle. `focal` is in pixels."""
        column, row = ((side - 1) / 2 for side in image_size)
        return cls("plumb_bob", (focal, 0, column, 0, focal, row, 0, 0, 1), (0,) * 5)

    @property
    def distorts(self) -> bool:
        """Whether it bends straight lines."""
        return any(self.distortion) or self.model == "equidistant"

    def distort(self, rays: Floats) -> Floats:
        """The inverse of `undistort`."""
        if not self.distorts:
            return rays * self.matrix[0:5:4] + self.matrix[2:6:3]
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        points, still = np.column_stack([rays, np.ones(len(rays))])[:, None], np.zeros(3)
        matrix = np.array(self.matrix, float).reshape(3, 3)
        return np.reshape(
            project(points, still, still, matrix, np.array(self.distortion))[0], (-1, 2)
        )

    def undistort(self, pixels: Floats) -> Floats:
        """Undistort (n, 2) columns and rows to normalised image coordinates, (n, 2)."""
        if not self.distorts:
            return (np.asarray(pixels, float) - self.matrix[2:6:3]) / self.matrix[0:5:4]
        points = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
        matrix, distortion = np.array(self.matrix, float).reshape(3, 3), np.array(self.distortion)
        if self.model == "equidistant":
            return np.asarray(cv2.fisheye.undistortPoints(points, matrix, distortion), float)[:, 0]
        # The default of 5 iterations leaves pixels of error in the corners of a wide lens.
        # OpenCV 5 merged the function that takes a number of them into the plain one.
        solve: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, _RAY_ITERATIONS, 1e-3)
        ideal = solve(points, matrix, distortion, R=None, P=None, criteria=until)
        return np.asarray(ideal, float)[:, 0]
