"""What the model expects to sense at every step of every behaviour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.data.recording import rows_at
from ff_model.levels import lower
from ff_model.levels.demonstration import Demonstration, Take, some_uses
from ff_model.levels.schedule import Chunk, Schedule
from ff_model.reprs import brief_fields
from ff_model.rnn.network import JordanWeights

Span = tuple[Floats, Floats]
"""The least and the greatest scaled value that was taught, each (steps, channels)."""


@dataclass(frozen=True)
class Expectations:
    """The steps of all behaviours, end to end. An *index* is a row here: one step of one of them.

    Attributes:
        names: The behaviours' names.
        firsts: (behaviours + 1,). Behaviour i has the indices from `firsts[i]` to `firsts[i + 1]`.
        behaviour: (indices,), the number of each one's behaviour.
        schedules: One for each behaviour.
        primitive: (indices,).
        states: (indices, state), the lower level's scaled rollout as each step begins.
        changes: (indices, channels), the scaled change that each step makes.
        low: (indices, channels), the least scaled value in the rollout and in what was taught.
        high: The greatest, likewise.
        gaps: (indices,), the steps of composed behaviours that begin far from where the last ended.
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
    gaps: Flags

    __repr__ = brief_fields

    @classmethod
    def of(
        cls,
        network: JordanWeights,
        schedules: Mapping[str, Schedule],
        starts: Sequence[Floats],
        spans: Sequence[Span],
        restarts: Sequence[Mapping[int, Floats]],
    ) -> "Expectations":
        """Roll out each behaviour's schedule from its scaled start, and join that to its span.

        At the steps in its `restarts`, it goes on from those scaled (channels,) values instead.
        """
        sizes, visible, each = network.sizes, network.sizes.visible, list(schedules.values())
        starts = [np.pad(start, (0, sizes.context)) for start in starts]
        inputs = [lower.closed_loop_inputs(sizes, *pair) for pair in zip(each, starts, strict=True)]
        for own, steps in zip(inputs, restarts, strict=True):
            for step, values in steps.items():
                own.observed[step, :visible], own.teacher_forcing[step, :visible] = values, 1
        rollouts = network.run(inputs)
        states = np.vstack(
            [np.vstack([at, own[:-1]]) for at, own in zip(starts, rollouts, strict=True)]
        )
        lengths = [len(schedule) for schedule in each]
        gaps = np.concatenate(
            [np.isin(np.arange(n), list(own)) for n, own in zip(lengths, restarts, strict=True)]
        )
        states[gaps, :visible] = np.reshape(
            [v for own in restarts for v in own.values()], (-1, visible)
        )
        return cls(
            names=tuple(schedules),
            firsts=np.append(0, np.cumsum(lengths)),
            behaviour=np.repeat(np.arange(len(each)), lengths),
            schedules=each,
            primitive=np.concatenate([schedule.primitive for schedule in each]),
            states=states,
            changes=(np.vstack(rollouts) - states)[:, :visible],
            low=np.fmin(states[:, :visible], np.vstack([low for low, _ in spans])),
            high=np.fmax(states[:, :visible], np.vstack([high for _, high in spans])),
            gaps=gaps,
        )

    def indices(self, name: str) -> Integers:
        """The indices of a behaviour's steps."""
        number = self.names.index(name)
        return np.arange(self.firsts[number], self.firsts[number + 1])

    def rollout(self, name: str) -> Floats:
        """A behaviour's scaled channels, before each step and after the last."""
        indices = self.indices(name)
        states = self.states[indices, : self.changes.shape[1]]
        return np.vstack([states, states[-1] + self.changes[indices[-1]]])


def span_of_takes(plan: Sequence[Chunk], lesson: Demonstration, takes: Sequence[Take]) -> Span:
    """The span of a lesson and of its matching takes, each stretched to the plan's durations."""
    ends = np.cumsum([0, *(chunk.duration for chunk in plan)])
    values = [lesson.timed_like(plan)[:-1]] + [
        rows_at(take.values, np.interp(np.arange(ends[-1]), ends, take.cuts))
        for take in takes
        if take.name == lesson.name and take.cuts
    ]
    return np.fmin.reduce(values), np.fmax.reduce(values)


def span_of_uses(plan: Sequence[Chunk], lessons: Sequence[Demonstration]) -> Span:
    """For a plan that no lesson shows, the span of the uses of each primitive. NaN with none."""
    lows, highs = [], []
    for primitive, duration in plan:
        values = [use.stretched(duration)[:-1] for use in some_uses(lessons, primitive)]
        values = values or [np.full((duration, lessons[0].values.shape[1]), np.nan)]
        lows.append(np.fmin.reduce(values))
        highs.append(np.fmax.reduce(values))
    return np.vstack(lows), np.vstack(highs)
