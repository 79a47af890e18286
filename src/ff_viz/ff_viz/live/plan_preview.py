"""The future that a plan implies, and the other behaviours that could take over from here."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.signals import TopDown
from ff_model.model import Model
from ff_model.task.frames import Frame, blended
from ff_viz.live.snapshot import Trajectory

_MOST_RIVALS = 3
# A behaviour is a rival if it passes this near the recent past: RMS, in half a channel's range.
_NEAR = 0.35
# The state this many steps ago is compared too, so that the direction of motion counts.
_HEADING_STEPS = 3


class PlanPreview:
    """Turns a plan into a trajectory to draw, from the rollouts in a model's expectations."""

    def __init__(self, model: Model) -> None:
        self.model, self._expectations = model, model.expectations
        self._states = self._expectations.states[:, : len(model.channels)]
        bias = np.vstack([schedule.bias for schedule in self._expectations.schedules])
        values = model.scaling.unscale(self._states)
        # The lower level does not know where a motor program goes.
        values[np.isin(self._expectations.primitive, list(model.programs))] = np.nan
        self._all = Trajectory("", values, self._expectations.primitive, bias)

    def future(self, plan: TopDown, cursor: int, frames: Sequence[Frame]) -> Trajectory:
        """A row for each period from step `cursor` on, to the end of the behaviour or of the plan.

        `frames` are those that the lower level has found for the behaviour's keys, if any.
        """
        at = max(0, cursor - plan.first)
        indices, schedule = plan.indices[at:], plan.schedule
        if not len(indices):
            return self._all.take(slice(0))
        if not plan.is_taught:
            start = plan.start[: len(self.model.channels)]
            values = self.model.roll_out("", schedule, start).values[:-1]
            whole = Trajectory("", values, schedule.primitive, schedule.bias)
            trajectory = whole.take(slice(at, None))
        else:
            # A plan reaches only a little ahead. The rest of its behaviour follows.
            indices = np.append(indices[:-1], self._rest(indices[-1]))
            hand = self._hand(plan.behaviour, indices, frames)
            trajectory = self._all.take(indices)._replace(hand=hand)
        return trajectory.take(np.arange(0, len(trajectory.primitive), plan.speed).astype(int))

    def after_program(self, behaviour: str, join: int, done: float) -> Trajectory:
        """The future during a motor program that begins at step `join`, and is 0 to 1 `done`."""
        indices = self._expectations.indices(behaviour)[join:]
        if len(indices):
            steps = self.model.primitives.durations[self._expectations.primitive[indices[0]]]
            indices = indices[round(steps * np.clip(done, 0, 1)) :]
        return self._all.take(indices)

    def rivals(self, measured: Floats, entry: int, besides: str) -> list[Trajectory]:
        """Behaviours other than `besides`, the likeliest first, each from its nearest step on.

        `measured` is the (steps, channels) recent past. If the lower level has named an `entry`,
        which is an index into the expectations, only that one counts.
        """
        misses, firsts = self._misses(measured), self._expectations.firsts
        entries = np.array([entry])
        if entry < 0:
            nearest = [a + misses[a:b].argmin() for a, b in pairwise(firsts)]
            entries = np.array([index for index in nearest if misses[index] < _NEAR], int)
        indices = sorted(entries[(entries >= 0) & (entries < len(misses))], key=misses.__getitem__)
        names, owner = self._expectations.names, self._expectations.behaviour
        named = [(names[owner[index]], index) for index in indices]
        others = [(name, index) for name, index in named if name != besides][:_MOST_RIVALS]
        return [self._all.take(self._rest(index))._replace(name=name) for name, index in others]

    def _hand(self, behaviour: int, indices: Integers, frames: Sequence[Frame]) -> Floats | None:
        """The hand's path through the frames that the lower level has found."""
        skill = self.model.skill(self._expectations.names[behaviour])
        steps = indices - self._expectations.firsts[behaviour]
        if not frames or len(frames) != len(skill.task.keys) or not self.model.body.has_hand:
            return None
        turn, shift = blended(frames, skill.task.leg[steps], skill.task.weights[steps])
        return np.einsum("tij,tj->ti", turn, skill.task.paths.hand[steps]) + shift

    def _rest(self, index: int) -> Integers:
        return np.arange(index, self._expectations.firsts[self._expectations.behaviour[index] + 1])

    def _misses(self, measured: Floats) -> Floats:
        before, now = self.model.scaling.scale(measured[-_HEADING_STEPS - 1 :][[0, -1]])
        earlier = np.arange(len(self._states)) - _HEADING_STEPS
        earlier = np.maximum(earlier, self._expectations.firsts[self._expectations.behaviour])
        gaps = np.hstack([self._states - now, self._states[earlier] - before])
        return np.sqrt(np.mean(np.nan_to_num(gaps) ** 2, axis=1))
