"""What a composed behaviour has in place of a lesson: the taught uses that it is made of."""

from collections.abc import Sequence

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import bridge_gaps
from ff_model.levels.demonstration import SegmentInstance

WIDEST_GAP = 0.4
"""In half ranges: the lower level closes a smaller gap between two primitives by itself."""

Parts = Sequence[tuple[int, SegmentInstance | None]]
"""Each chunk's duration and its use. A motor program has none."""


def restarts(parts: Parts, arm: Sequence[int]) -> dict[int, Floats]:
    """The steps before which the `arm`'s columns must travel, each with its scaled start."""
    found, step, end = {}, 0, None
    for duration, use in parts:
        if use is not None:
            if end is not None and np.abs(use.start - end)[arm].max() > WIDEST_GAP:
                found[step] = use.start
            end = use.end
        step += duration
    return found


def displacements(parts: Parts, channels: int) -> Floats:
    """(steps + 1, channels): how far the uses have moved each scaled channel by each step."""
    changes = [
        np.diff(bridge_gaps(use.stretched(steps)), axis=0) if use else np.zeros((steps, channels))
        for steps, use in parts
    ]
    return np.cumsum(np.vstack([np.zeros(channels), *changes]), axis=0)
