"""Reading a motion that a person has guided as the start of a behaviour."""

from collections.abc import Mapping

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.planning.settings import PLANNING

# A person may go this many times as fast as the arm would.
_FASTEST = 4


def begun(guided: Floats, expected: Mapping[str, Floats], size: float) -> tuple[str, int]:
    """The behaviour whose start explains a guided motion best, and the row that it has reached.

    `expected` has each behaviour's motion from the same start. All are (steps, features), NaN where
    not known, and `size` is the length of a typical motion. Raises InputError if none fits, or
    several do.
    """
    # Resting says nothing, and would outweigh the motion.
    way = np.cumsum(
        np.linalg.norm(np.nan_to_num(np.diff(guided, axis=0, prepend=guided[:1])), axis=1)
    )
    moving = np.unique(
        np.append(np.searchsorted(way, np.linspace(0, way[-1], len(way))), len(way) - 1)
    )
    fits = {
        name: _fit(guided[moving.clip(max=len(way) - 1)], rows) for name, rows in expected.items()
    }
    best, *others = sorted(fits, key=lambda name: fits[name][0])
    miss, row = fits[best]
    if miss > PLANNING.guided_miss * size:
        raise InputError("The guided motion is like the start of no behaviour.")
    for other in others:
        if fits[other][0] < PLANNING.guided_margin * miss + 1e-9:
            raise InputError(
                f"That motion begins {best!r} and {other!r} alike. Guide further, or name one."
            )
    return best, row


def _fit(guided: Floats, expected: Floats) -> tuple[float, int]:
    """The RMS miss of the best time warp onto a start of `expected`, and its last row."""
    costs = np.where(np.arange(len(expected)) == 0, 0, np.inf)
    for row in guided:
        earlier = np.lib.stride_tricks.sliding_window_view(
            np.pad(costs, (_FASTEST, 0), "edge"), _FASTEST + 1
        )
        costs = earlier.min(axis=1) + np.nansum((expected - row) ** 2, axis=1)
    return float(np.sqrt(costs.min() / len(guided))), int(costs.argmin())
