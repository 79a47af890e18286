"""When the gripper opens and closes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.task.paths import Paths
from ff_model.task.settings import TASK


class GripChange(NamedTuple):
    """The gripper moves from step `start` to step `end`, up or down as `sign` says."""

    start: int
    end: int
    sign: float


def grip_changes(paths: Paths, least: float = TASK.grip_change) -> list[GripChange]:
    """Each opening and closing by at least this share, without the rests between them."""
    grip, turns = paths.grip, [0]
    if not grip.any():
        return []
    low = high = sign = 0
    for step, value in enumerate(grip.tolist()):
        low, high = (step if value < grip[low] else low), (step if value > grip[high] else high)
        if sign <= 0 and value - grip[low] > least:
            turns, sign, high = [*turns, low], 1, step
        elif sign >= 0 and grip[high] - value > least:
            turns, sign, low = [*turns, high], -1, step
    runs = zip(turns[1:], [*turns[2:], high if sign > 0 else low], strict=True)
    return [_trimmed(grip, *stage) for run in runs for stage in _stages(paths, *run)]


def _stages(paths: Paths, first: int, last: int) -> list[tuple[int, int]]:
    """A motion in one direction, cut at its pauses. Fingers often close halfway beforehand."""
    grip, pause = paths.grip, max(1, round(TASK.pause_seconds * paths.rate))
    run = grip[first : last + 1]
    resting = np.abs(run[pause:] - run[:-pause]) < TASK.grip_change / 4
    cuts = first + np.flatnonzero(np.diff(resting.astype(int)) > 0) + pause // 2 + 1
    stages = pairwise([first, *cuts.tolist(), last])
    return [(a, b) for a, b in stages if abs(grip[b] - grip[a]) > TASK.grip_change] or [
        (first, last)
    ]


def _trimmed(grip: Floats, first: int, last: int) -> GripChange:
    done = (grip[first : last + 1] - grip[first]) / (grip[last] - grip[first])
    end = int(np.argmax(done > 0.9))
    start = int(np.flatnonzero(done[:end] < 0.1)[-1])
    return GripChange(first + start, first + end, np.sign(grip[last] - grip[first]))


def reversals(changes: Sequence[GripChange], after: GripChange) -> list[GripChange]:
    """The changes after one at which the gripper turns round: first a release, then a grasp."""
    later = [after, *(each for each in changes if each.start > after.start)]
    return [now for before, now in pairwise(later) if now.sign != before.sign]


def opening(paths: Paths, grasp: GripChange, since: float) -> GripChange | None:
    """The first time from a step on that the fingers of a grasp open, however little."""
    slight = grip_changes(paths, TASK.slight_opening)
    return next(
        (c for c in slight if c.sign != grasp.sign and c.start >= max(since, grasp.end)), None
    )
