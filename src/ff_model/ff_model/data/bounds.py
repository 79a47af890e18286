"""Comparing values with their bounds."""

import math

import numpy as np

from ff_model.arrays import Floats


def beyond(values: Floats, low: Floats, high: Floats) -> Floats:
    """How far values lie outside a span, with a sign. A missing one is inside."""
    return np.fmax(values - high, 0) + np.fmin(values - low, 0)


def shortened(vector: Floats, most: float) -> Floats:
    """A vector, cut down to a length if it is longer."""
    length = math.hypot(*vector.tolist())
    return vector if length <= most else vector * (most / length)
