"""Reading a series of vectors between its samples."""

import numpy as np

from ff_model.arrays import Floats


def interpolate(at: Floats, times: Floats, values: Floats) -> Floats:
    """(len(at), n) from `values`, (len(times), n). Beyond its ends the series is constant."""
    return np.column_stack([np.interp(at, times, column) for column in values.T])
