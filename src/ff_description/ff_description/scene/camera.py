"""A pinhole camera with any pose."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ff_description.chain import Floats
from ff_description.transforms import frame_of


@dataclass(frozen=True, eq=False)
class Camera:
    """`pose` is (4, 4), in the base frame: x points right in the image, y down and z ahead."""

    pose: Floats
    size: tuple[int, int] = (640, 480)
    """The image's width and height in pixels."""
    field_of_view: float = 0.9
    """From the left edge to the right, in radians."""
    rate: float = 10.0
    """Frames a second."""
    noise: float = 0.012
    """The standard deviation of a pixel's noise, where white is 1."""
    depth: bool = False
    """Whether it gives a depth image too."""

    @classmethod
    def looking(cls, at: ArrayLike, towards: ArrayLike, roll: float = 0.0, **rest: Any) -> "Camera":
        """A level camera at one (3,) point, aimed at another, then rolled by `roll` radians.

        If it looks straight down, x on the table points up in its image.
        """
        ahead = np.subtract(towards, at, dtype=float)
        ahead /= np.linalg.norm(ahead)
        right = np.cross(ahead, [0, 0, 1] if math.hypot(*ahead[:2]) > 1e-6 else [1, 0, 0])
        right /= np.linalg.norm(right)
        right = math.cos(roll) * right + math.sin(roll) * np.cross(ahead, right)
        return cls(frame_of(at, np.column_stack([right, np.cross(ahead, right), ahead])), **rest)

    @property
    def position(self) -> Floats:
        """(3,) in metres."""
        return self.pose[:3, 3]

    @property
    def matrix(self) -> Floats:
        """The (3, 3) intrinsics, as OpenCV and CameraInfo have them."""
        width, height = self.size
        focal = width / 2 / math.tan(self.field_of_view / 2)
        return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])

    def project(self, points: Floats) -> Floats:
        """The image's (..., 2) columns and rows of (..., 3) points in the base frame."""
        seen = (points - self.position) @ self.pose[:3, :3] @ self.matrix.T
        return seen[..., :2] / seen[..., 2:]

    def rays(self, pixels: Floats) -> Floats:
        """(..., 3): from the camera to what (..., 2) columns and rows show at a depth of 1 m."""
        (focal, _, column), (_, _, row), _ = self.matrix
        return (pixels - [column, row]) / focal @ self.pose[:3, :2].T + self.pose[:3, 2]
