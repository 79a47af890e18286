"""Dynamic time warping of one take onto another."""

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.rnn.compiled import kernel

# The match stays within this many steps of a uniform stretch, so the time grows linearly.
_BAND = 300
# The cost of holding one take while the other goes on, as a share of the typical step. It spreads a
# pause evenly.
_WAIT = 0.3


def warp(reference: Floats, take: Floats) -> Floats:
    """For each row of the reference, the fractional row of the take that matches it.

    Both are (steps, features), and their first and last rows match.
    """
    rows, columns = len(reference), len(take)
    width = min(columns, 2 * _BAND + 2 * -(-columns // rows))
    lows = np.clip(np.linspace(0, columns - 1, rows) - width // 2, 0, columns - width).astype(
        np.int64
    )
    lows[-1] = columns - width
    wait = _WAIT * float(np.linalg.norm(np.diff(reference, axis=0), axis=1).sum()) / rows
    totals, (sums, counts) = np.empty((rows, width)), np.zeros((2, rows))
    ours, theirs = (np.ascontiguousarray(each, float) for each in (reference, take))
    _warp(ours, theirs, lows, wait, totals, sums, counts)
    steps = sums / counts
    steps[0], steps[-1] = 0, columns - 1
    return steps


@kernel
def _total(totals: Floats, lows: Integers, i: int, j: int) -> float:
    inside = i >= 0 and 0 <= j - lows[i] < totals.shape[1]
    return totals[i, j - lows[i]] if inside else 1e30


@kernel
def _warp(
    one: Floats,
    other: Floats,
    lows: Integers,
    wait: float,
    totals: Floats,
    sums: Floats,
    counts: Floats,
) -> None:
    for i in range(len(one)):
        for j in range(lows[i], lows[i] + totals.shape[1]):
            squares = 0.0
            for k in range(one.shape[1]):
                squares += (one[i, k] - other[j, k]) ** 2
            waited = min(_total(totals, lows, i - 1, j), _total(totals, lows, i, j - 1)) + wait
            best = min(_total(totals, lows, i - 1, j - 1), waited) if i + j else 0.0
            totals[i, j - lows[i]] = best + np.sqrt(squares)
    i, j = len(one) - 1, len(other) - 1
    while i >= 0 and j >= 0:
        sums[i] += j
        counts[i] += 1
        up, left = _total(totals, lows, i - 1, j) + wait, _total(totals, lows, i, j - 1) + wait
        both = _total(totals, lows, i - 1, j - 1) <= min(up, left)
        i, j = i - (both or up <= left), j - (both or left < up)
