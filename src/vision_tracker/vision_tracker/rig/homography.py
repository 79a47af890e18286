"""From pixels to metres on the table, through a lens that may distort."""

from itertools import combinations

import cv2
import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.lens import Lens

_MOST_POINTS = 1000

# A triangle that is flatter than this, as its height over its base, counts as a line.
_FLATTEST = 0.02


class TableHomography:
    """The homography that best fits some known points on the table.

    Args:
        image_size: The width and the height of the camera's images.
        pixels: The points' columns and rows, (points, 2).
        metres: Their x and y from the arm's base, (points, 2).
        lens: The distortion to remove first, if there is any.

    Raises:
        InputError: If the points do not determine a homography, or no camera could see them so.
    """

    def __init__(
        self, image_size: tuple[int, int], pixels: Floats, metres: Floats, lens: Lens | None = None
    ) -> None:
        self.image_size, self.pixels, self.metres, self.lens = image_size, pixels, metres, lens
        if len(pixels) > _MOST_POINTS:
            raise InputError(f"the table has over {_MOST_POINTS} points")
        determined = len(pixels) >= 4 and _are_spread_out(pixels) and _are_spread_out(metres)
        homography = cv2.findHomography(self._undistort(pixels), metres)[0] if determined else None
        if homography is None or np.linalg.matrix_rank(homography) < 3:
            raise InputError("the table needs four or more points, with no three in a line")
        self._homography = np.asarray(homography, float)
        depths = self._project(pixels)[:, 2]
        if depths.min() * depths.max() <= 0:
            raise InputError("the table's pixels and metres are not in the same order")

    @property
    def errors(self) -> Floats:
        """By how many metres the map misses each of its own points. Four points always fit."""
        return np.linalg.norm(self.metres_at(self.pixels) - self.metres, axis=1)

    @property
    def mirrored(self) -> bool:
        """Whether the map is a mirror image, as if the camera were under the table."""
        return bool(np.linalg.det(self._homography) * self._project(self.pixels)[0, 2] > 0)

    def with_lens_of(self, earlier: "TableHomography") -> "TableHomography":
        """This map with the lens of an earlier one, unless it has its own or another image size."""
        if self.lens is not None or self.image_size != earlier.image_size:
            return self
        return TableHomography(self.image_size, self.pixels, self.metres, earlier.lens)

    def metres_at(self, pixels: Floats) -> Floats:
        """(n, 2) columns and rows as x and y on the table, in metres. NaN stays NaN."""
        projected = self._project(pixels)
        return projected[:, :2] / projected[:, 2:]

    def _project(self, pixels: Floats) -> Floats:
        return self._undistort(pixels) @ self._homography[:, :2].T + self._homography[:, 2]

    def _undistort(self, pixels: Floats) -> Floats:
        if self.lens is None:
            return pixels
        return np.where(np.isnan(pixels), np.nan, self.lens.undistort(np.nan_to_num(pixels)))


def _are_spread_out(points: Floats) -> bool:
    """Whether the points are far enough from a line: any three of four, or more as a whole."""
    groups = map(np.array, combinations(points, 3)) if len(points) == 4 else [points]
    extents = (np.linalg.svd(group - group.mean(axis=0), compute_uv=False) for group in groups)
    return all(across > _FLATTEST * along for along, across in extents)
