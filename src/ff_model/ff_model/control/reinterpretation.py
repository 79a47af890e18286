"""Explaining the recent past anew, when the world looks like the scene of a rival behaviour.

This is Eq. 5 for the default's networks. The past's bias is the one that explains the prediction
error best, against the pull of the plan. Descent cannot cross from one binary code to another, so
the biases that the higher level can generate are compared instead: each step of each rival.
"""

import math

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.settings import CONTROL
from ff_model.control.signals import TopDown
from ff_model.data.bounds import beyond
from ff_model.skills.library import SkillLibrary
from ff_model.task.settings import TASK


class Reinterpreter:
    """Weighs the plan against its rivals, which are the other behaviours of the goal.

    Errors count in units of the model's own error on its lessons. The plan's pull is the log odds
    against a change at any one step, if the world changes once in a lap.
    """

    def __init__(self, model: SkillLibrary) -> None:
        self._model, self._expectations = model, model.expectations
        self._last = np.full(len(model.channels), np.nan)
        roles = model.body.roles
        self._arm = list(roles.controlled.values())
        world = [column for thing in roles.things for column in thing.columns] + roles.senses
        self._world = [column for column in world if model.lower.generates[column]]
        self._scales = np.maximum(TASK.sigmas * model.errors[self._world], CONTROL.least_error)
        # The log odds that the errors give for a rival, over the last `_steps`.
        self._odds, self._steps, self._pull = 0.0, 0, math.inf
        self._entry = self._index = -1
        self._left: dict[int, int] = {}

    @property
    def confirmed(self) -> int:
        """The index in `Expectations` at which to join a rival that has won, or else -1."""
        return self._entry if self._odds > self._pull else -1

    def biases(self, planned: Floats) -> Floats:
        """The (steps, PB units) that best explain the steps in doubt, from those `planned` now."""
        if not self._steps:
            return planned
        expectations = self._expectations
        rival = expectations.behaviour[self._entry]
        steps = self._entry - expectations.firsts[rival] - np.arange(self._steps + 1)[::-1]
        share = 1 / (1 + math.exp(self._pull - self._odds))
        return (1 - share) * planned + share * expectations.schedules[rival].bias[steps.clip(0)]

    def forget(self) -> None:
        """Another run begins. If a rival has won, the step that it took over from is remembered."""
        if self.confirmed >= 0:
            self._left = {int(self._expectations.behaviour[self._index]): self._index}
        self._odds, self._steps = 0.0, 0

    def doubts(self, sensed: Floats, plan: TopDown, step: int) -> bool:
        """Whether a rival explains a scaled row better. None does once a thing is being handled."""
        skill = self._model.skill(self._expectations.names[plan.behaviour])
        outcomes = skill.task.outcomes
        if step >= skill.steps - 1:
            self._left = {}
        if len(plan.rivals) and step < (outcomes[0].handling.start if outcomes else skill.steps):
            self._index, self._pull = (
                self._expectations.firsts[plan.behaviour] + step,
                math.log(skill.steps),
            )
            self._weigh(sensed, plan.rivals)
        else:
            self._odds, self._steps = 0.0, 0
        self._last = sensed
        return self._steps > 0

    def _weigh(self, sensed: Floats, rivals: Integers) -> None:
        expectations = self._expectations
        own = self._costs(sensed, np.array([self._index]))[0]
        if np.isnan(sensed[self._world]).any() and own < CONTROL.rival_margin:
            return  # What is hidden speaks for neither.
        if own < CONTROL.rival_margin and not self._steps:
            return
        indices = np.concatenate([self._open_indices(rival) for rival in rivals])
        gaps = beyond(sensed, expectations.low[indices], expectations.high[indices])
        indices = indices[np.abs(gaps[:, self._arm]).max(axis=1) < CONTROL.furthest_join]
        costs = self._costs(sensed, indices)
        least = costs.min(initial=np.inf)
        self._odds = min(max(0.0, self._odds + own - least - CONTROL.rival_margin), 2 * self._pull)
        self._steps = (self._steps + 1) * (self._odds > 0)
        fitting = indices[costs <= max(least, (own + least) / 2)]
        # The arm stops while in doubt, so only the first step shows which way it was going.
        rival = expectations.behaviour[self._entry]
        if self._steps == 1 or (self._steps and rival not in expectations.behaviour[fitting]):
            best = self._most_like(sensed, fitting)
            # A switch that is taken back goes on from where it left off.
            self._entry = self._left.get(int(expectations.behaviour[best]), best)

    def _most_like(self, sensed: Floats, indices: Integers) -> int:
        """The index at which the arm's place and velocity are most like its present ones."""
        expectations, periods = self._expectations, CONTROL.change_seconds * self._model.rate
        gaps = beyond(sensed, expectations.low[indices], expectations.high[indices])
        drifts = periods * np.nan_to_num(sensed - self._last - expectations.changes[indices])
        return int(indices[np.sum((gaps**2 + drifts**2)[:, self._arm], axis=1).argmin()])

    def _costs(self, sensed: Floats, indices: Integers) -> Floats:
        """The negative log likelihood of the world at each index. Trackers err with a long tail."""
        low, high = (
            each[np.ix_(indices, self._world)]
            for each in (self._expectations.low, self._expectations.high)
        )
        return (
            np.log1p(np.sum((beyond(sensed[self._world], low, high) / self._scales) ** 2, axis=1))
            / 2
        )

    def _open_indices(self, behaviour: int) -> Integers:
        """A behaviour can be joined until it first handles a thing, and not within a program.

        Nor is it joined in its last primitive, since it would end before a mistake could show.
        """
        expectations = self._expectations
        outcomes = self._model.skill(expectations.names[behaviour]).task.outcomes
        schedule = expectations.schedules[behaviour]
        last = int(np.flatnonzero(schedule.phase == 0)[-1]) + 1
        end = min(last, outcomes[0].handling.start) if outcomes else last
        return expectations.firsts[behaviour] + np.flatnonzero(schedule.time_scale_factor[:end] > 0)
