"""Where a camera is, and so which line in space each pixel shows."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ff_description.transforms import frame_of
from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens


def opencv_pose(turn: Any, shift: Any) -> Floats:
    """The (4, 4) pose of a rotation vector and a shift, as OpenCV's solvePnP gives them."""
    return frame_of(np.ravel(shift), cv2.Rodrigues(turn)[0])


@dataclass(frozen=True, eq=False)
class PinholeCamera:
    """`pose` is (4, 4), in the arm's base frame: x points right in the image, y down, z ahead.

    `frame` is the name under which ROS knows that pose, if it has one.
    """

    lens: Lens
    pose: Floats
    frame: str = ""

    def __post_init__(self) -> None:
        if not self.pose[2, 3] > 0:
            raise InputError("the camera must be above the table")

    @classmethod
    def of_table(cls, table: TableHomography, frame: str = "") -> "PinholeCamera | None":
        """The camera that sees a map's points on the table, or None if its lens is not known."""
        if table.lens is None or table.mirrored:
            return None
        points, seen = np.pad(table.metres, [(0, 0), (0, 1)]), table.lens.undistort(table.pixels)
        _, turn, shift = cv2.solvePnP(points, seen, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
        turn, shift = cv2.solvePnPRefineLM(points, seen, np.eye(3), None, turn, shift)
        return cls(table.lens, np.linalg.inv(opencv_pose(turn, shift)), frame)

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
