"""Noticing that the world looks more like the scene of a rival, another behaviour of the goal."""

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.recognition import ProgressFilter
from ff_model.control.settings import CONTROL
from ff_model.control.signals import TopDown
from ff_model.data.bounds import beyond
from ff_model.skills.library import SkillLibrary


class SwitchDetector:
    """Counts for how long a step of a rival has explained the world better than the plan."""

    def __init__(self, model: SkillLibrary, progress_filter: ProgressFilter) -> None:
        self._entry, self._steps = -1, 0
        self._model = model
        self._expectations = model.expectations
        self._progress_filter = progress_filter
        roles = model.body.roles
        self._arm = list(roles.controlled.values())
        world = [column for thing in roles.things for column in thing.columns] + roles.senses
        self._world = [column for column in world if model.lower.generates[column]]

    @property
    def confirmed(self) -> int:
        """That step's index in `Expectations` once it has done so for long enough, or else -1."""
        return self._entry if self._steps > CONTROL.switch_seconds * self._model.rate else -1

    def forget(self) -> None:
        self._steps = 0

    def doubts(self, sensed: Floats, plan: TopDown, step: int) -> bool:
        """Whether a rival explains a scaled row better. None does once a thing is being handled."""
        skill = self._model.skill(self._expectations.names[plan.behaviour])
        outcomes = skill.task.outcomes
        if len(plan.rivals) and step < (outcomes[0].handling.start if outcomes else skill.steps):
            self._weigh(sensed, self._expectations.firsts[plan.behaviour] + step, plan.rivals)
        else:
            self.forget()
        return self._steps > 0

    def _weigh(self, sensed: Floats, index: int, rivals: Integers) -> None:
        expectations, world = self._expectations, self._world
        own = np.linalg.norm(
            beyond(sensed[world], expectations.low[index, world], expectations.high[index, world])
        )
        if np.isnan(sensed[world]).any() and own <= CONTROL.switch_miss and self._steps:
            return  # What is hidden speaks for neither.
        best = -1
        if own > CONTROL.switch_miss:
            indices = np.concatenate([self._open_indices(rival) for rival in rivals])
            gaps = beyond(sensed, expectations.low[indices], expectations.high[indices])
            fits = np.linalg.norm(gaps[:, world], axis=1) < own / 2
            indices = indices[
                fits & (np.abs(gaps[:, self._arm]).max(axis=1) < CONTROL.furthest_join)
            ]
            best = (
                int(indices[self._progress_filter.misses[indices].argmin()]) if len(indices) else -1
            )
        self._entry, self._steps = best, (self._steps + 1) * (best >= 0)

    def _open_indices(self, behaviour: int) -> Integers:
        """A behaviour can be joined until it first handles a thing, and not within a program."""
        expectations = self._expectations
        outcomes = self._model.skill(expectations.names[behaviour]).task.outcomes
        first = expectations.firsts[behaviour]
        time_scale_factor = expectations.schedules[behaviour].time_scale_factor
        return first + np.flatnonzero(
            time_scale_factor[: outcomes[0].handling.start if outcomes else None] > 0
        )
