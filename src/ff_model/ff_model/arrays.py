"""Names for the array types, and interpolation in a series of vectors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def interpolate(at: ArrayLike, times: ArrayLike, values: ArrayLike) -> Floats:
    """(len(at), n) from `values`, (len(times), n). Beyond its ends the series is constant."""
    at, times = np.asarray(at, float), np.asarray(times, float)
    return np.column_stack([np.interp(at, times, column) for column in np.transpose(values)])
