"""Where to cut: between stretches of similar features, if that explains more than the penalty.

The penalty is zero where the motion stops or turns back, and high where it runs on. A quick rhythm
stays whole, since none of its swings lasts long enough to outweigh a penalty.
"""

from itertools import pairwise

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.data.noise import smooth
from ff_model.rnn.compiled import kernel
from ff_model.segmentation.features import MotionFeatures
from ff_model.segmentation.settings import SEGMENTATION


def find_cuts(
    features: MotionFeatures,
    time_scale: float,
    rate: float,
    shortest: int = 1,
    penalty_scale: float = 1.0,
) -> list[int]:
    """The first step, each cut and the last step.

    `time_scale` and `shortest` are in steps. `penalty_scale` multiplies the penalty of a cut.
    """
    rows = np.hstack(
        [
            features.heading,
            SEGMENTATION.cut_activity_weight * np.abs(features.heading),
            SEGMENTATION.cut_place_weight * features.place,
        ]
    )
    sums = np.cumsum(np.pad(features.weight[:, None] * rows, [(1, 0), (0, 0)]), axis=0)
    masses = np.append(0, np.cumsum(features.weight))
    flow = _flow(features, time_scale) ** 2
    penalties = flow * (
        SEGMENTATION.penalty_time_scales * time_scale + SEGMENTATION.penalty_seconds * rate
    )
    brevity = (
        flow * (SEGMENTATION.swing_seconds * rate) ** 2
        + SEGMENTATION.brevity_penalty * time_scale**2
    )
    steps = len(rows)
    shortest = min(shortest, steps)
    longest = max(round(SEGMENTATION.longest_seconds * rate), round(8 * time_scale), 2 * shortest)
    costs, previous = np.zeros(steps + 1), np.zeros(steps + 1, np.int64)
    _partition(
        sums,
        masses,
        penalty_scale * penalties,
        penalty_scale * brevity,
        shortest,
        longest,
        costs,
        previous,
    )
    cuts = [steps]
    while cuts[-1] > 0:
        cuts.append(int(previous[cuts[-1]]))
    return _at_onsets(cuts[::-1], np.linalg.norm(features.velocity, axis=1), shortest)


def _flow(features: MotionFeatures, time_scale: float) -> Floats:
    """From 1 where the motion runs on to 0 where it stops or turns back, at each sample."""
    speed = np.linalg.norm(features.velocity, axis=1)
    sigma = SEGMENTATION.turn_time_scales * time_scale
    chord = np.linalg.norm(smooth(features.velocity, sigma), axis=1)
    return _dip(speed, time_scale) * (1 + chord) / (1 + smooth(speed, sigma))


def _dip(speed: Floats, steps: float) -> Floats:
    """The speed at each sample as a share of the highest within some steps, on the slower side."""
    floored, reach = np.hypot(1, speed), max(1, round(steps))
    padded = np.pad(floored, reach, constant_values=1)
    peaks = np.lib.stride_tricks.sliding_window_view(padded, reach).max(axis=1)
    flanks = np.minimum(peaks[: len(speed)], peaks[reach:-1])
    return np.minimum(1, np.minimum(floored, np.append(floored[0], floored[:-1])) / flanks)


@kernel
def _partition(
    sums: Floats,
    masses: Floats,
    penalties: Floats,
    brevity: Floats,
    shortest: int,
    longest: int,
    costs: Floats,
    previous: Integers,
) -> None:
    """Dynamic programming. A segment gains the variance that its own mean explains."""
    for end in range(1, len(costs)):
        costs[end] = 1e30
        for start in range(max(0, end - longest), end - shortest + 1):
            explained = 0.0
            for j in range(sums.shape[1]):
                explained += (sums[end, j] - sums[start, j]) ** 2
            cost = costs[start] + penalties[start]
            cost += (brevity[start] - explained) / (masses[end] - masses[start])
            if cost < costs[end]:
                costs[end], previous[end] = cost, start


def _at_onsets(cuts: list[int], speeds: Floats, shortest: int) -> list[int]:
    """Move each cut in a pause to where the next motion sets in."""
    moved = [0]
    for cut, following in pairwise(cuts[1:]):
        onset = cut
        while onset + shortest < following and speeds[onset] < SEGMENTATION.pause_speed:
            onset += 1
        while (
            onset - shortest > moved[-1]
            and speeds[onset - 1] < SEGMENTATION.onset_share * speeds[onset] > 0.05
        ):
            onset -= 1
        moved.append(onset)
    return [*moved, cuts[-1]]
