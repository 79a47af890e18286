"""Recognition: a Bayes filter with a hypothesis for every step of every behaviour.

Each step moves the hypotheses on, and weighs them by how well they predicted what is sensed.
"""

import math
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.settings import CONTROL
from ff_model.data.bounds import beyond
from ff_model.data.recording import Recording
from ff_model.rnn.compiled import kernel
from ff_model.skills.library import SkillLibrary

# The kernel's constants stay in this file, since its cache notices no edit elsewhere.
# The chances of staying, of moving on by one and by two steps, and of jumping anywhere.
_STAY, _STEP, _SKIP, _JUMP = 0.25, 0.5, 0.25, 1e-3
# In half ranges squared: misses below this all fit alike.
_CLOSE = 0.002


class Recalled(NamedTuple):
    """The likeliest behaviour and primitive, and the RMS miss where a channel's range is 1."""

    behaviour: int
    primitive: int
    surprise: float


@kernel
def _weigh(
    spans: Floats,
    firsts: Integers,
    sensed: Floats,
    change: Floats,
    weights: Floats,
    beliefs: Floats,
    misses: Floats,
) -> None:
    """`spans` has the low, the high and the change, each (channels, places).

    `weights` has a row for the values and one for their changes, with 0 for what is missing.
    """
    jump = _JUMP / len(beliefs)
    misses[:] = 0
    for j in range(len(sensed)):
        value, step, weight, step_weight = sensed[j], change[j], weights[0, j], weights[1, j]
        low, high, changes = spans[0, j], spans[1, j], spans[2, j]
        for index in range(len(misses)):
            gap = max(value - high[index], low[index] - value, np.float32(0))
            misses[index] += weight * gap * gap + step_weight * (step - changes[index]) ** 2
    for behaviour in range(len(firsts) - 1):
        # A behaviour may repeat, so its last place leads to its first.
        last, before_last = beliefs[firsts[behaviour + 1] - 1], 0.0
        for index in range(firsts[behaviour], firsts[behaviour + 1]):
            belief = beliefs[index]
            prior = _STAY * belief + _STEP * last + _SKIP * before_last + jump
            beliefs[index] = prior / (misses[index] + _CLOSE) ** 2
            last, before_last = belief, last
    scale = 1 / beliefs.sum()
    for index in range(len(beliefs)):
        beliefs[index] *= scale


class ProgressFilter:
    """Estimates the behaviour and its step from what has been sensed so far."""

    def __init__(self, model: SkillLibrary) -> None:
        expectations = model.expectations
        self._expectations = expectations
        self._change_weight = (CONTROL.change_seconds * model.rate) ** 2
        spans = [each.T for each in (expectations.low, expectations.high, expectations.changes)]
        self._spans = np.array(spans, np.float32, order="C")
        self._beliefs = np.zeros(len(expectations.states))
        self._misses = np.zeros_like(self._beliefs, np.float32)
        # Summing over each use first is much quicker than counting every index.
        self._uses = np.flatnonzero(np.diff(expectations.primitive, prepend=-1))
        self._beliefs[expectations.firsts[:-1]] = 1 / len(expectations.names)
        self._programs = np.flatnonzero(np.isin(expectations.primitive, list(model.programs)))
        self._last = np.full(len(model.channels), np.nan)

    def step(self, sensed: Floats) -> Recalled:
        """Take the next scaled (channels,) row. A channel that is NaN is left out."""
        expectations, pair = self._expectations, np.array([sensed, sensed - self._last])
        self._last, seen = sensed, np.isfinite(pair)
        count = max(1, int(seen[0].sum()))
        weights = seen * np.array([[1], [self._change_weight]], np.float32) / count
        values = np.where(seen, pair, 0).clip(-1e6, 1e6).astype(np.float32)
        _weigh(
            self._spans,
            expectations.firsts,
            values[0],
            values[1],
            weights,
            self._beliefs,
            self._misses,
        )
        self._beliefs[self._programs] *= CONTROL.program_weight
        best = int(self._beliefs.argmax())
        gaps = beyond(sensed, expectations.low[best], expectations.high[best])
        of_uses = np.add.reduceat(self._beliefs, self._uses)
        return Recalled(
            int(np.add.reduceat(self._beliefs, expectations.firsts[:-1]).argmax()),
            int(np.bincount(expectations.primitive[self._uses], of_uses).argmax()),
            float(np.sqrt(gaps @ gaps / count) / 2),
        )


def surprise_of(model: SkillLibrary, measured: Floats, forecast: Floats) -> float:
    """The RMS miss of a (channels,) forecast, where a channel's range is 1."""
    miss = ((measured - forecast) / model.scaling.half_range / 2)[model.lower.generates]
    miss = miss[np.isfinite(miss)]
    return math.sqrt(miss @ miss / max(1, len(miss)))


def recognize(model: SkillLibrary, recording: Recording) -> list[tuple[str, str, float]]:
    """The behaviour, the primitive and the surprise at each step of a recording."""
    expectations = model.expectations
    recalled = map(ProgressFilter(model).step, model.scaled(recording))
    return [(expectations.names[b], model.primitives.names[p], miss) for b, p, miss in recalled]
