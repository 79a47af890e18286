"""When the gripper opens and closes."""

from typing import NamedTuple

import numpy as np

from ff_model.task.paths import Paths
from ff_model.task.settings import TASK


class GripChange(NamedTuple):
    """The gripper moves from step `start` to step `end`, up or down as `sign` says."""

    start: int
    end: int
    sign: float


def grip_changes(paths: Paths) -> list[GripChange]:
    """Each opening and closing, without the time for which the gripper rests between them."""
    grip, turns = paths.grip, [0]
    if not grip.any():
        return []
    low = high = sign = 0
    for step, value in enumerate(grip.tolist()):
        low, high = (step if value < grip[low] else low), (step if value > grip[high] else high)
        if sign <= 0 and value - grip[low] > TASK.grip_change:
            turns, sign, high = [*turns, low], 1, step
        elif sign >= 0 and grip[high] - value > TASK.grip_change:
            turns, sign, low = [*turns, high], -1, step
    changes = []
    for first, last in zip(turns[1:], [*turns[2:], high if sign > 0 else low], strict=True):
        done = (grip[first : last + 1] - grip[first]) / (grip[last] - grip[first])
        end = int(np.argmax(done > 0.9))
        start = int(np.flatnonzero(done[:end] < 0.1)[-1])
        changes.append(GripChange(first + start, first + end, np.sign(grip[last] - grip[first])))
    return changes
