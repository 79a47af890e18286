"""Reads takes and their numbers of segments as JSON, and prints claspy's cuts.

claspy needs older releases of numba and NumPy than the project pins, so it runs apart.
"""

import json
import sys
import warnings

import numpy as np
from claspy.segmentation import BinaryClaSPSegmentation

# Its default window leaves no room for a cut in takes this short.
_WINDOW, _RADIUS = 5, 4


def _cuts(take: list[list[float]], segments: int) -> list[int]:
    options = {"validation": None, "excl_radius": _RADIUS, "n_jobs": 1}
    clasp = BinaryClaSPSegmentation(segments, window_size=_WINDOW, **options)
    return sorted(int(cut) for cut in clasp.fit_predict(np.array(take)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    json.dump([_cuts(*job) for job in json.load(sys.stdin)], sys.stdout)
