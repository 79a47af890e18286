"""Where a camera is, and so which line in space each pixel shows."""

from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens


@dataclass(frozen=True, eq=False)
class PinholeCamera:
    """`pose` is (4, 4), in the arm's base frame: x points right in the image, y down, z ahead."""

    lens: Lens
    pose: Floats

    def __post_init__(self) -> None:
        if not self.pose[2, 3] > 0:
            raise InputError("the camera must be above the table")

    @property
    def position(self) -> Floats:
        """(3,) in metres."""
        return self.pose[:3, 3]

    def project(self, points: Floats) -> Floats:
        """The (n, 2) columns and rows of (n, 3) points in the base frame."""
        seen = (points - self.position) @ self.pose[:3, :3]
        return self.lens.distort(seen[:, :2] / seen[:, 2:])

    def rays(self, pixels: Floats) -> Floats:
        """(n, 3): from the camera to what (n, 2) columns and rows show at a depth of 1 m."""
        return self.lens.undistort(pixels) @ self.pose[:3, :2].T + self.pose[:3, 2]

    def slid(self, point: Floats, height: float) -> Floats:
        """The (3,) point at another height that has the same pixel."""
        ray = point - self.position
        return np.asarray(self.position + ray * (height - self.position[2]) / ray[2])

    def table(self, image_size: tuple[int, int], height: float = 0.0) -> TableHomography:
        """The map from pixels to a level plane, from four points on it that the camera sees."""
        pixels = np.array([[0.3, 0.5], [0.7, 0.5], [0.7, 0.8], [0.3, 0.8]]) * image_size
        rays = self.rays(pixels)
        if (rays[:, 2] >= 0).any():
            raise InputError("the camera does not look down at the table")
        metres = [self.slid(self.position + ray, height)[:2] for ray in rays]
        return TableHomography(image_size, pixels, np.array(metres), self.lens)
