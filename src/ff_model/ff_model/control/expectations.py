"""What the model expects to sense at every step of every behaviour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.data.recording import rows_at
from ff_model.levels import lower
from ff_model.levels.demonstration import some_uses
from ff_model.levels.schedule import Chunk, Schedule
from ff_model.model import Model
from ff_model.reprs import brief_fields


@dataclass(frozen=True)
class Expectations:
    """The behaviours end to end. A place is a row: one step of one of them.

    Behaviour i has the places from `firsts[i]` to `firsts[i + 1]`. `states` has the lower
    level's closed-loop rollout as each step begins. `low` and `high` span that and the lessons.
    """

    names: tuple[str, ...]
    firsts: Integers
    behaviour: Integers
    schedules: list[Schedule]
    primitive: Integers
    states: Floats
    changes: Floats
    low: Floats
    high: Floats

    __repr__ = brief_fields

    @classmethod
    def of(cls, model: Model) -> "Expectations":
        """Roll every behaviour out."""
        names, visible = tuple(model.behaviours), len(model.channels)
        plans = {name: model.plan(name) for name in names}
        schedules = [
            model.primitives.schedule(plan, model.behaviour(name).initial_contexts)
            for name, plan in plans.items()
        ]
        starts = [
            np.pad(b.start, (0, model.lower.sizes.context)) for b in model.behaviours.values()
        ]
        pairs = zip(schedules, starts, strict=True)
        rollouts = model.lower.run(
            [lower.closed_loop_inputs(model.lower.sizes, *pair) for pair in pairs]
        )
        paths = [np.vstack(pair) for pair in zip(starts, rollouts, strict=True)]
        states = np.vstack([path[:-1] for path in paths])
        spans = [_span(model, *each) for each in plans.items()]
        lengths = [len(schedule) for schedule in schedules]
        return cls(
            names,
            np.append(0, np.cumsum(lengths)),
            np.repeat(np.arange(len(names)), lengths),
            schedules,
            np.concatenate([schedule.primitive for schedule in schedules]),
            states,
            np.vstack([np.diff(path[:, :visible], axis=0) for path in paths]),
            np.fmin(states[:, :visible], np.vstack([low for low, _ in spans])),
            np.fmax(states[:, :visible], np.vstack([high for _, high in spans])),
        )

    def indices(self, name: str) -> Integers:
        """The places of a behaviour."""
        number = self.names.index(name)
        return np.arange(self.firsts[number], self.firsts[number + 1])

    def rollout(self, name: str) -> Floats:
        """A behaviour's scaled channels, before each step and after the last."""
        indices = self.indices(name)
        states = self.states[indices, : self.changes.shape[1]]
        return np.vstack([states, states[-1] + self.changes[indices[-1]]])


def speed_within(model: Model, changes: Floats, max_speeds: Mapping[str, float]) -> float:
    """The highest speed at which these scaled changes pass no channel's limit."""
    columns = [model.channels.index(name) for name in max_speeds]
    speeds = np.abs(changes * model.scaling.half_range)[:, columns] * model.rate
    return 1 / float((speeds / list(max_speeds.values())).max(initial=1e-9))


def beyond(values: Floats, low: Floats, high: Floats) -> Floats:
    """How far values lie outside a span, with a sign. A missing one is inside."""
    return np.fmax(values - high, 0) + np.fmin(values - low, 0)


def _span(model: Model, name: str, plan: Sequence[Chunk]) -> tuple[Floats, Floats]:
    """The least and greatest value at each step, in the lesson and in its takes.

    With no lesson, as in a composed behaviour, every use of each primitive counts.
    """
    lesson = model.lesson_of(name)
    if lesson and lesson.order == tuple(chunk.primitive for chunk in plan):
        ends = np.cumsum([0, *(chunk.duration for chunk in plan)])
        values = [lesson.timed_like(plan)[:-1]] + [
            rows_at(take.values, np.interp(np.arange(ends[-1]), ends, take.cuts))
            for take in model.takes
            if take.name == name and take.cuts
        ]
        return np.fmin.reduce(values), np.fmax.reduce(values)
    lows, highs = [], []
    for primitive, duration in plan:
        values = [use.stretched(duration)[:-1] for use in some_uses(model.lessons, primitive)]
        values = values or [np.full((duration, len(model.channels)), np.nan)]
        lows.append(np.fmin.reduce(values))
        highs.append(np.fmax.reduce(values))
    return np.vstack(lows), np.vstack(highs)
