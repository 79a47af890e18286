"""Performing a behaviour on-line: what each level does at every step."""

from collections.abc import Mapping
from itertools import cycle, islice

import numpy as np

from ff_model import lower
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.model import Model
from ff_model.schedule import Chunk, Schedule

SLOWEST, FASTEST = 0.05, 4.0

_LOOK_AHEAD_SECONDS = 0.5
# How far each step pulls the network's state towards what is measured.
_FEED = 0.2
# The state may leave the taught range of -1 to 1 only this far, whatever is sensed.
_BOUND = 1.25


class WorkingMemory:
    """The higher level's plan for one goal: a behaviour, some number of times."""

    def __init__(self, model: Model, behaviour: str, repeat: int = 1, speed: float = 1.0) -> None:
        if repeat < 1 or not SLOWEST <= speed <= FASTEST:
            raise InputError(
                f"repeat must be at least 1, and speed from {SLOWEST:g} to {FASTEST:g}."
            )
        self.behaviour, self.speed = behaviour, speed
        self._model, self._repeat = model, repeat
        self._taught = model.plan(behaviour)
        self._start = model.behaviour(behaviour).start
        self._time_chunks()

    def __len__(self) -> int:
        return self._repeat * int(self._ends[-1])

    @property
    def start(self) -> dict[str, float]:
        """Each channel's value where the behaviour begins."""
        return dict(
            zip(self._model.channels, self._model.scaling.unscale(self._start), strict=True)
        )

    def respect(self, max_speeds: Mapping[str, float]) -> None:
        """Slow the whole behaviour down until no channel passes its limit, keeping the path."""
        model = self._model
        rollout = model.roll_out(
            self.behaviour, model.primitives.schedule(self._taught), self._start
        )
        speeds = np.abs(np.diff(rollout.select(list(max_speeds)).values, axis=0)) * model.rate
        demand = float((speeds / list(max_speeds.values())).max())
        if self.speed * demand > 1:
            self.speed = 1 / demand
            self._time_chunks()

    def ahead(self, done: int, steps: int) -> Schedule:
        """The schedule of up to `steps` steps, after the first `done`."""
        within = done % self._ends[-1]
        first = int(np.searchsorted(self._ends, within, side="right"))
        elapsed = int(within - self._ends[first] + self._chunks[first].duration)
        chunks, covered = [], -elapsed
        for chunk in islice(cycle(self._chunks), first, None):
            chunks.append(chunk)
            if (covered := covered + chunk.duration) >= steps:
                break
        return self._model.primitives.schedule(chunks)[
            elapsed : elapsed + max(0, min(steps, len(self) - done))
        ]

    def _time_chunks(self) -> None:
        self._chunks = [
            Chunk(c.primitive, max(1, round(c.duration / self.speed))) for c in self._taught
        ]
        self._ends = np.cumsum([chunk.duration for chunk in self._chunks])


class Performer:
    """The lower level in closed loop with the senses. Values are in the recordings' units."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._visible = len(model.channels)
        self.look_ahead = max(2, round(_LOOK_AHEAD_SECONDS * model.rate))
        self._expected: Floats | None = None
        self.surprise = 0.0

    def step(self, measured: Floats, schedule: Schedule) -> Floats:
        """The state now and after each of the next steps, (steps + 1, channels).

        A channel that is NaN in `measured` is filled in by the last prediction.
        """
        scaled, visible = self._model.scaling.scale(measured), self._visible
        if self._expected is None:
            self._expected = np.zeros(self._model.lower.sizes.state)
            self._expected[:visible] = np.nan_to_num(scaled)
        state = self._expected
        miss = scaled - state[:visible]
        known = np.isfinite(miss)
        self.surprise = float(np.sqrt(np.mean((miss[known] / 2) ** 2))) if known.any() else 0.0
        state[:visible] = np.clip(
            state[:visible] + _FEED * np.where(known, miss, 0), -_BOUND, _BOUND
        )

        ahead = lower.roll_out(self._model.lower, schedule[: self.look_ahead], state)
        self._expected = ahead[0].astype(float)
        states = np.clip(np.vstack([state, ahead])[:, :visible], -_BOUND, _BOUND)
        return self._model.scaling.unscale(states)
