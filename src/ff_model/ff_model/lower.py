"""The lower level: a forward model of the sensory-motor flow, steered by the parametric bias.

It departs from the paper in three ways. It predicts a change, scaled by the chunk's pace, so
one primitive serves at any speed. Its context is reset when a chunk starts, so primitives run
in any order. And it sees the chunk's phase beside the bias, so takes of unequal length align.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from ff_model.arrays import Floats
from ff_model.descent import Descent
from ff_model.network import Drive, Network, Sizes
from ff_model.recording import bridge_gaps
from ff_model.schedule import Chunk, Primitives, Schedule
from ff_model.segmentation import Segment
from ff_model.settings import Settings
from ff_model.vector import round_up

CLOCK_UNITS = 4

_RATE = 0.01
_DECAY = 0.02
_START_NOISE = 0.08
# Each segment is also learned faster and slower, or the pace would change the path.
_STRETCHES = (1.0, 0.6, 2.0)
_CONTEXT_GAIN = 0.3


def drive(sizes: Sizes, schedule: Schedule, start: Floats) -> Drive:
    """The inputs of a closed-loop run from `start`, which may leave the context out."""
    observed, feed = np.zeros((2, len(schedule), sizes.state), np.float32)
    observed[0, : len(start)] = start
    feed[0] = 1
    new_chunk = schedule.phase == 0
    observed[new_chunk, sizes.visible :], feed[new_chunk, sizes.visible :] = 0, 1
    clock = np.cos(np.pi * np.outer(schedule.phase, np.arange(1, CLOCK_UNITS + 1)))
    return Drive(observed, feed, np.hstack([schedule.bias, clock]), schedule.pace)


def roll_out(network: Network, schedule: Schedule, start: Floats) -> Floats:
    """The state after each step of the schedule, (steps, state)."""
    return network.run([drive(network.sizes, schedule, start)])[0]


class LowerTraining:
    """Fits the lower level to segmented, scaled recordings, each segment in closed loop."""

    def __init__(
        self,
        takes: Sequence[Floats],
        segments: Sequence[Sequence[Segment]],
        primitives: Primitives,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        bridged = [bridge_gaps(take) for take in takes]
        self.network = _new_network(bridged, primitives, settings)
        self.network.randomise(rng)
        drives, targets = [], []
        for take, starts, parts in zip(takes, bridged, segments, strict=True):
            for part, stretch in product(parts, _STRETCHES):
                duration = max(1, round(part.duration * stretch))
                schedule = primitives.schedule([Chunk(part.primitive, duration)])
                drives.append(drive(self.network.sizes, schedule, starts[part.start]))
                targets.append(_between(take, np.linspace(part.start, part.end, duration + 1)[1:]))
        self._descent = Descent(
            self.network, drives, targets, rng, decay=_DECAY, start_noise=_START_NOISE
        )
        self._updates = settings.lower_updates or max(
            20_000, round(1000 * self._descent.updates_per_epoch)
        )

    def run(self) -> Iterator[tuple[float, float]]:
        """Train, yielding the share that is done and the error."""
        return self._descent.anneal(self._updates, _RATE)


def _between(take: Floats, steps: Floats) -> Floats:
    """The values at fractional steps. They are missing if a neighbour is."""
    before, after = take[np.floor(steps).astype(int)], take[np.ceil(steps).astype(int)]
    values: Floats = before + (steps % 1)[:, None] * (after - before)
    return values


def _new_network(takes: Sequence[Floats], primitives: Primitives, settings: Settings) -> Network:
    count, width = primitives.codes.shape
    visible, context = takes[0].shape[1], settings.lower_context
    hidden = settings.lower_hidden or min(128, round_up(16 + visible + 2 * count, 16))
    changes = np.abs(np.vstack([np.diff(take, axis=0) for take in takes])).max(axis=1)
    # Twice a brisk step leaves room to correct an error on the way.
    reach = 2 * changes @ changes / changes.sum()
    return Network(
        Sizes(visible, context, width + CLOCK_UNITS, hidden),
        carry=np.ones(visible + context),
        gain=np.repeat([reach, _CONTEXT_GAIN], [visible, context]),
    )
