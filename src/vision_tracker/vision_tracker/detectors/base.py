"""What every detector takes and returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ff_model.arrays import Floats
from vision_tracker.images import ColourImage


@dataclass(frozen=True)
class Blob:
    """Where a mark is in an image.

    Attributes:
        outline: Its contour as OpenCV gives it, (points, 1, 2) columns and rows.
        centre: The column and the row of its centroid.
        area: In pixels.
        unlikeness: How much it differs from its mark in colour, size and compactness, from 0 up.
    """

    outline: Any
    centre: tuple[float, float]
    area: float
    unlikeness: float = 0.0


class Detector(Protocol):
    """Finds the marks that it was made for."""

    def find(self, image: ColourImage) -> list[Blob | None]:
        """Each mark's blob, in the order of the rig's marks, or None if the mark is not seen."""


def centres(blobs: Iterable[Blob | None]) -> Floats:
    """Each blob's column and row, (blobs, 2), with NaN for a mark that is not seen."""
    return np.array([b.centre if b else (math.nan, math.nan) for b in blobs]).reshape(-1, 2)
