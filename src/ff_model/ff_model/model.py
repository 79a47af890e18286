"""A trained model, and what it can do off-line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ff_model import higher, lower
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_model.network import Network
from ff_model.recording import Recording
from ff_model.scaling import Scaling
from ff_model.schedule import Chunk, Primitives, Schedule
from ff_model.segmentation import Segment, Segmenter


@dataclass(frozen=True)
class Behaviour:
    """A sequence of `length` chunks, which the higher level unfolds from `contexts`.

    `start` is the scaled state in which it was taught to begin. `error` is the mean squared
    difference between its rollout and its lesson, on the paper's scale of 0 to 1.
    """

    start: Floats
    contexts: Floats
    length: int
    error: float


@dataclass(frozen=True)
class Model:
    """Both levels, and all that is needed to use them. See `Recording` for `joints`."""

    rate: float
    channels: tuple[str, ...]
    joints: tuple[str, ...]
    scaling: Scaling
    segmenter: Segmenter
    primitives: Primitives
    lower: Network
    higher: Network
    behaviours: dict[str, Behaviour]

    def behaviour(self, name: str) -> Behaviour:
        """Raises InputError, with the names that there are, if there is no such behaviour."""
        if name not in self.behaviours:
            raise InputError(
                f"The model has no behaviour {name!r}. It has: {listing(self.behaviours)}."
            )
        return self.behaviours[name]

    def plan(self, name: str) -> list[Chunk]:
        """The higher level's closed-loop rollout of a behaviour."""
        behaviour = self.behaviour(name)
        return higher.unfold(self.higher, self.primitives, behaviour.contexts, behaviour.length)

    def generate(self, name: str) -> Recording:
        """The closed-loop rollout of a behaviour through both levels."""
        schedule = self.primitives.schedule(self.plan(name))
        return self.roll_out(name, schedule, self.behaviour(name).start)

    def generate_under(self, bias: Sequence[float]) -> Recording:
        """The lower level's rollout under a constant bias, which may be graded.

        It takes its start and its duration from the primitive with the nearest code.
        """
        width = self.primitives.codes.shape[1]
        if len(bias) != width or not np.all(np.abs(bias) <= 1):
            raise InputError(f"The model's bias has {width} values, each from -1 to 1.")
        primitive = self.primitives.nearest(np.array(bias))
        duration = round(float(self.primitives.durations[primitive]))
        schedule = self.primitives.schedule([Chunk(primitive, duration)])
        schedule.bias[:] = bias
        return self.roll_out("bias", schedule, self.primitives.starts[primitive])

    def roll_out(self, name: str, schedule: Schedule, start: Floats) -> Recording:
        """The lower level's rollout from a scaled start, in the recordings' units."""
        visible = lower.roll_out(self.lower, schedule, start)[:, : len(self.channels)]
        values = self.scaling.unscale(np.vstack([start, visible]))
        return Recording(name, self.rate, self.channels, values, self.joints)

    def segment(self, recording: Recording) -> list[Segment]:
        """Cut a recording into the model's primitives."""
        require_usable(recording, self.rate)
        return self.segmenter.segment(self.scaling.scale(recording.select(self.channels).values))


def require_usable(recording: Recording, rate: float) -> None:
    """Raise InputError unless a recording has this rate, and enough steps to hold a motion."""
    if not np.isclose(recording.rate, rate):
        raise InputError(f"{recording} is sampled at {recording.rate:g} Hz, not {rate:g} Hz.")
    if len(recording.values) < 4:
        raise InputError(f"{recording} is too short: it has fewer than 4 steps at {rate:g} Hz.")
