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
# The RMS distance in half ranges, within which a behaviour passes through the recent past.
_NEAR = 0.35
_HEADING_STEPS = 3


class PlanPreview:
    """Looks a model's rollouts up by place."""

    def __init__(self, model: Model) -> None:
        self.model, self.known = model, model.expectations
        self._states = self.known.states[:, : len(model.channels)]
        bias = np.vstack([schedule.bias for schedule in self.known.schedules])
        values = model.scaling.unscale(self._states)
        # The lower level does not know where a motor program goes.
        values[np.isin(self.known.primitive, list(model.programs))] = np.nan
        self._all = Trajectory("", values, self.known.primitive, bias)

    def future(self, plan: TopDown, cursor: int, frames: Sequence[Frame]) -> Trajectory:
        """A row for each period from now, up to the end of the behaviour or of the plan."""
        at = max(0, cursor - plan.first)
        places, schedule = plan.indices[at:], plan.schedule
        if not len(places):
            return self._all.take(slice(0))
        if places[-1] < 0:
            start = plan.start[: len(self.model.channels)]
            values = self.model.roll_out("", schedule, start).values[:-1]
            trajectory = Trajectory("", values, schedule.primitive, schedule.bias).take(
                slice(at, None)
            )
        else:
            # A plan reaches only a little ahead. The rest of its behaviour follows.
            places = np.append(places[:-1], self._rest(places[-1]))
            trajectory = self._all.take(places)._replace(
                hand=self._hand(plan.behaviour, places, frames)
            )
        return trajectory.take(np.arange(0, len(trajectory.primitive), plan.speed).astype(int))

    def after_program(self, behaviour: str, join: int, done: float) -> Trajectory:
        """The future once this share is `done` of the motor program at a behaviour's step."""
        places = self.known.indices(behaviour)[join:]
        if len(places):
            steps = self.model.primitives.durations[self.known.primitive[places[0]]]
            places = places[round(steps * np.clip(done, 0, 1)) :]
        return self._all.take(places)

    def rivals(self, measured: Floats, entry: int, besides: str) -> list[Trajectory]:
        """Other behaviours, from where each is most like the recent past, the likeliest first.

        Where the lower level has named an `entry` that explains a surprise, that counts instead.
        """
        misses, firsts = self._misses(measured), self.known.firsts
        entries = np.array([entry])
        if entry < 0:
            nearest = [a + misses[a:b].argmin() for a, b in pairwise(firsts)]
            entries = np.array([place for place in nearest if misses[place] < _NEAR], int)
        places = sorted(entries[(entries >= 0) & (entries < len(misses))], key=misses.__getitem__)
        named = [(self.known.names[self.known.behaviour[place]], place) for place in places]
        others = [(name, place) for name, place in named if name != besides][:_MOST_RIVALS]
        return [self._all.take(self._rest(place))._replace(name=name) for name, place in others]

    def _hand(self, behaviour: int, places: Integers, frames: Sequence[Frame]) -> Floats | None:
        """The hand's path through the frames that the lower level has found."""
        skill = self.model.skill(self.known.names[behaviour])
        steps = places - self.known.firsts[behaviour]
        if not frames or len(frames) != len(skill.task.keys) or not self.model.body.has_hand:
            return None
        turn, shift = blended(frames, skill.task.leg[steps], skill.task.weights[steps])
        return np.einsum("tij,tj->ti", turn, skill.task.paths.hand[steps]) + shift

    def _rest(self, place: int) -> Integers:
        return np.arange(place, self.known.firsts[self.known.behaviour[place] + 1])

    def _misses(self, measured: Floats) -> Floats:
        before, now = self.model.scaling.scale(measured[-_HEADING_STEPS - 1 :][[0, -1]])
        earlier = np.arange(len(self._states)) - _HEADING_STEPS
        earlier = np.maximum(earlier, self.known.firsts[self.known.behaviour])
        gaps = np.hstack([self._states - now, self._states[earlier] - before])
        return np.sqrt(np.mean(np.nan_to_num(gaps) ** 2, axis=1))
