"""The lower level on-line: it follows the plan in closed loop, and reports what does not fit."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.blending import LAG_SECONDS, CommandBlender
from ff_model.control.expectations import Expectations, beyond
from ff_model.control.recognition import ProgressFilter
from ff_model.control.signals import BottomUp, TopDown
from ff_model.levels import lower
from ff_model.levels.schedule import Schedule
from ff_model.model import Model
from ff_model.rnn.regression import Rule
from ff_model.tani.recall_rule import PaperRecall

_LOOK_AHEAD_SECONDS = 0.5
# How fast the network's senses move to what is measured, as far as that was taught.
_FEED_SECONDS = 0.4
# In half ranges: how far the state may leave what was taught.
_MARGIN, _BOUND = 0.05, 0.25
# Metres. A push still works with the object 30 mm off, and fails at 40.
_TOLERANCE = 0.04
_CONFIRM_SECONDS = 0.55
# Radians of offset: the plan waits above the first, and begins a primitive only below the second.
_FAR, _NEAR = 0.35, 0.04


class Motion(NamedTuple):
    """Joint targets at seconds from now, and the next step's forecast, in the recordings' units."""

    times: Floats
    targets: Floats
    forecast: Floats


class Controller:
    """Runs plans on the `joints`, of which `grippers` may be blocked. The other channels sense."""

    def __init__(
        self,
        model: Model,
        expectations: Expectations,
        recall: ProgressFilter,
        joints: Sequence[str],
        grippers: Sequence[str] = (),
    ) -> None:
        self._model, self._known, self._recall = model, expectations, recall
        self._joints = np.array([model.channels.index(name) for name in joints], int)
        self._senses = np.setdiff1d(np.arange(len(model.channels)), self._joints)
        self._tether = CommandBlender(
            model.rate, np.array([name not in grippers for name in joints])
        )
        self._tolerance = _TOLERANCE / model.scaling.half_range
        self._bounds = expectations.low.min(axis=0) - _BOUND, expectations.high.max(axis=0) + _BOUND
        self._look_ahead = max(2, round(_LOOK_AHEAD_SECONDS * model.rate))
        self._state = np.zeros(model.lower.sizes.state)
        self._now, self._part = np.zeros(len(model.channels)), 0.0
        self._run = self._cursor = self._joined = 0
        self._odd_for = np.zeros(len(model.channels), int)
        self._recent: deque[Floats] = deque(maxlen=round(LAG_SECONDS * model.rate))
        self._paper: PaperRecall | None = None

    def step(self, measured: Floats, plan: TopDown) -> tuple[BottomUp, Motion]:
        """Take one step. A channel that is NaN is left out, and the network fills it in."""
        sensed = self._model.scaling.scale(measured)
        recalled = self._recall.step(sensed)
        if plan.run != self._run:
            self._join(plan, sensed)
        at = max(0, self._cursor - plan.first)
        held = self._tether.dragged(measured[self._joints])
        away = self._tether.distance
        miss = np.nan_to_num(sensed - self._now) / 2
        surprise = math.sqrt(miss @ miss / max(1, np.isfinite(sensed).sum()))
        if not held and away < _NEAR:
            self._sense(sensed, plan, at)

        ahead = plan.schedule[at : at + 2 + math.ceil(self._look_ahead * plan.speed)]
        doubting = self._cursor == self._joined == 0 and self._odd_for.any()
        waiting = held or plan.paused or doubting or not len(ahead)
        moving = not waiting and away < (_NEAR if ahead.phase[0] == 0 else _FAR)
        states: Floats = np.tile(self._now, (3, 1))
        biases = ahead.bias[:1]
        if moving:
            if plan.rule is None:
                self._paper = None
            else:
                self._paper = self._paper or PaperRecall(self._model, self._look_ahead)
                biases, ahead = self._paper.step(sensed, self._state, plan, at, plan.rule)
            states = self._advance(ahead, plan.speed)

        values = self._model.scaling.unscale(states)
        motion = Motion(*self._tether.lead(values[:, self._joints]), values[1])
        strange = np.flatnonzero(self._odd_for > _CONFIRM_SECONDS * self._model.rate)
        status = (self._run, self._cursor, moving, held, not held and away < _NEAR)
        entries, misses = self._entries(sensed, strange)
        return BottomUp(recalled, surprise, *status, strange, entries, misses, biases), motion

    def _advance(self, ahead: Schedule, speed: float) -> Floats:
        """The channels now and in the next periods.

        The network always takes the steps that it learned, so the speed cannot change the path.
        """
        states = np.vstack([self._state, lower.roll_out(self._model.lower, ahead, self._state)])
        visible = states[:, : len(self._now)]
        visible[:] = visible.clip(*self._bounds)
        steps = np.minimum(self._part + speed * np.arange(self._look_ahead + 1), len(ahead))
        whole = (steps + 1e-9).astype(int)
        before, after = visible[whole], visible[np.minimum(whole + 1, len(ahead))]
        between = before + (steps - whole)[:, None] * (after - before)
        self._cursor, self._part = self._cursor + int(whole[1]), steps[1] - whole[1]
        self._state, self._now = states[whole[1]], between[1].copy()
        return between

    def _join(self, plan: TopDown, sensed: Floats) -> None:
        old, self._state, self._part = self._now, plan.start.astype(float), 0.0
        self._now = self._state[: len(sensed)].copy()
        if self._run:
            self._tether.carry_over(
                ((old - self._now) * self._model.scaling.half_range)[self._joints]
            )
        self._run, self._cursor, self._joined = plan.run, plan.join, plan.join
        self._odd_for[:] = 0
        self._recent.clear()
        self._feed(sensed, plan.places[plan.join - plan.first :][:1], 1.0)

    def _sense(self, sensed: Floats, plan: TopDown, at: int) -> None:
        """Count for how long each sense has been far from the plan, and feed the others."""
        at = min(at, len(plan.places) - 1)
        lag = math.ceil(LAG_SECONDS * self._model.rate * plan.speed)
        oldest = max(self._joined - plan.first, at - lag, 0)
        places, senses = plan.places[min(oldest, at) : at + 2], self._senses
        if at < 0 or places.min() < 0:
            return
        low, high = self._known.low[places].min(axis=0), self._known.high[places].max(axis=0)
        odd = np.abs(beyond(sensed, low, high)) > self._tolerance
        if plan.rule is None:
            counts = np.where(np.isnan(sensed), self._odd_for, odd * (self._odd_for + 1))
            self._odd_for[senses] = counts[senses]
        share = 1 - math.exp(-min(1, plan.speed) / (_FEED_SECONDS * self._model.rate))
        self._feed(np.where(odd, np.nan, sensed), plan.places[at : at + 1], share)
        self._recent.append(self._now.copy())

    def _feed(self, sensed: Floats, places: Integers, share: float) -> None:
        for place in places[places >= 0]:
            taught = sensed.clip(
                self._known.low[place] - _MARGIN, self._known.high[place] + _MARGIN
            )
            # The camera is late, so a value that the network has only just passed is no error.
            recent = np.array([*self._recent, self._now])
            pull = beyond(taught, recent.min(axis=0), recent.max(axis=0))[self._senses]
            self._state[self._senses] += share * pull
            self._now[self._senses] += share * pull

    def _entries(self, sensed: Floats, strange: Integers) -> tuple[Integers, Floats]:
        """Each behaviour's likeliest place near the arm that expects the strange values."""
        if not len(strange):
            return np.empty(0, int), np.empty(0)
        known, joints = self._known, self._joints
        gaps = np.abs(beyond(sensed, known.low, known.high))
        near = gaps[:, joints] * self._model.scaling.half_range[joints] < 2 * _FAR
        near[np.concatenate([schedule.pace for schedule in known.schedules]) == 0] = False
        fits = (gaps[:, strange] <= self._tolerance[strange]) & np.isfinite(sensed[strange])
        misses = np.where(fits.all(axis=1) & near.all(axis=1), self._recall.misses, np.inf)
        least = np.minimum.reduceat(misses, known.firsts[:-1])
        best = np.where(misses == least[known.behaviour], np.arange(len(misses)), -1)
        return np.where(least < np.inf, np.maximum.reduceat(best, known.firsts[:-1]), -1), least


def rehearse(model: Model, expectations: Expectations) -> None:
    """Call every kernel that performing needs, so that none is compiled while the arm moves."""
    ProgressFilter(model, expectations).step(np.zeros(len(model.channels)))
    PaperRecall(model, future=1).iterate(Rule(0.0, 0.0, 0.0, 1.0, 0.0, 0.0))
