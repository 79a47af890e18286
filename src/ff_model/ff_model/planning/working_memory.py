"""The higher level on-line: it keeps the plan, and changes it when the evidence asks for that."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.blending import LAG_SECONDS
from ff_model.control.expectations import Expectations, speed_within
from ff_model.control.signals import WINDOW, BottomUp, TopDown
from ff_model.errors import InputError, listing
from ff_model.levels.schedule import Schedule
from ff_model.model import Model
from ff_model.rnn.regression import Rule

SLOWEST, FASTEST = 0.05, 4.0

_PLAN_SECONDS = 1.5
_UNEXPLAINED_SECONDS = 2.0
_HELD_SECONDS = 10.0
_SETTLE_SECONDS = 0.3
# In half ranges. A behaviour that ends further from its start goes back there before it repeats.
_CYCLIC = 0.15


class Lap(NamedTuple):
    """One round of a behaviour, its speed, and each step's place in the repertoire."""

    speed: float
    schedule: Schedule
    places: Integers


class WorkingMemory:
    """One goal: the first of `behaviours`, `repeat` times. It may switch to the others.

    `rule` may be set at any time, to choose as the paper does. `ready` is true once the arm is
    where the `program` begins.
    """

    def __init__(
        self,
        model: Model,
        expectations: Expectations,
        behaviours: Sequence[str],
        repeat: int = 1,
        speed: float = 1.0,
    ) -> None:
        if repeat < 1 or not SLOWEST <= speed <= FASTEST:
            raise InputError(
                f"repeat must be at least 1, and speed from {SLOWEST:g} to {FASTEST:g}."
            )
        self._model, self._known, self._repeat = model, expectations, repeat
        self._laps = {}
        for name in behaviours:
            model.behaviour(name)
            schedule = expectations.schedules[expectations.names.index(name)]
            self._laps[name] = Lap(speed, schedule, expectations.places(name))
        self.behaviour, self.switches = behaviours[0], 0
        self.rule: Rule | None = None
        self.ready = self._done = False
        self._run, self._join, self._cursor, self._laps_left = 1, 0, 0, repeat
        self._unexplained = self._held = self._settled = 0

    @property
    def lap(self) -> Lap:
        """The round of the behaviour in force."""
        return self._laps[self.behaviour]

    @property
    def progress(self) -> float:
        """The share of the goal that is done."""
        return 1 - (self._laps_left - self._cursor / len(self.lap.places)) / self._repeat

    @property
    def program(self) -> int | None:
        """The motor program that the plan has come to, if any. `resume` goes on after it."""
        primitive = int(self.lap.schedule.primitive[self._join])
        return primitive if primitive in self._model.programs and not self._done else None

    def resume(self) -> None:
        """Go on after the program."""
        starts = np.append(self.lap.schedule.phase[self._join + 1 :] == 0, True)
        self._go_on(self._join + 1 + int(starts.argmax()))

    @property
    def finished(self) -> bool:
        """Whether the last step is taken, and the arm has had time to come to rest."""
        return self._settled > _SETTLE_SECONDS * self._model.rate

    def respect(self, max_speeds: Mapping[str, float]) -> None:
        """Slow each behaviour down until no channel passes its limit, keeping the path."""
        for name, lap in self._laps.items():
            most = speed_within(self._model, self._known.changes[lap.places], max_speeds)
            self._laps[name] = lap._replace(speed=min(lap.speed, most))

    def plan(self) -> TopDown:
        """The past and the future around the lower level's last known step."""
        lap, rate = self.lap, self._model.rate * max(1, self.lap.speed)
        first = self._cursor - max(WINDOW, round(2 * LAG_SECONDS * rate))
        last = min(self._cursor + 2 * round(FASTEST) + round(_PLAN_SECONDS * rate), self._end)
        last = max(last, first + 1)
        steps = np.arange(first, last) % len(lap.places)
        start, places = self._known.states[lap.places[self._join]].copy(), lap.places[steps]
        paused = self._unexplained > 0
        if self.program is not None:
            scaling, paused, places = self._model.scaling, True, np.full(len(steps), -1)
            for joint, value in self._model.programs[self.program].pose.items():
                column = self._model.channels.index(joint)
                start[column] = (value - scaling.centre[column]) / scaling.half_range[column]
        ahead = (first, lap.schedule[steps], places, lap.speed)
        return TopDown(self._run, self._join, start, *ahead, paused, self.rule)

    def update(self, evidence: BottomUp) -> None:
        """Take the lower level's report. Raises InputError with the reason if the goal must end."""
        if evidence.run != self._run:
            return
        self._cursor, rate = evidence.cursor, self._model.rate
        self._held = self._held + 1 if evidence.held else self._held * (not evidence.moving)
        if self._held > _HELD_SECONDS * rate:
            raise InputError(f"Something has held the arm back for {_HELD_SECONDS:g} s.")
        if self.program is not None:
            self.ready = evidence.settled
        elif self._done or self._cursor >= self._laps_left * len(self.lap.places):
            self._settled = self._settled + 1 if evidence.settled else 0
        elif self._cursor >= self._end:
            self._go_on(self._cursor)
        elif self.rule is None:
            self._explain(evidence)
        elif len(evidence.biases) > WINDOW:
            self._match(evidence.biases)

    @property
    def _end(self) -> int:
        """The step at which this run ends."""
        calls = self.lap.schedule.pace == 0
        if calls.any():
            return self._join + int(np.append(calls[self._join :], True).argmax())
        first, last = self._known.states[self.lap.places[[0, -1]], : len(self._model.channels)]
        cyclic = np.abs(first - last).max() < _CYCLIC
        return len(self.lap.places) * (self._laps_left if cyclic else 1)

    def _explain(self, evidence: BottomUp) -> None:
        """Switch to the behaviour that expects what is strange. Without one, wait and then stop."""
        self._unexplained = self._unexplained + 1 if len(evidence.strange) else 0
        if not self._unexplained:
            return
        rivals = [self._known.names.index(name) for name in self._laps if name != self.behaviour]
        if rivals := [rival for rival in rivals if evidence.entries[rival] >= 0]:
            best = min(rivals, key=lambda rival: float(evidence.misses[rival]))
            join = evidence.entries[best] - self._known.firsts[best]
            self._start_run(self._known.names[best], int(join))
        elif self._unexplained > _UNEXPLAINED_SECONDS * self._model.rate:
            raise InputError(self._reason(evidence))

    def _reason(self, evidence: BottomUp) -> str:
        channels = listing(self._model.channels[index] for index in evidence.strange)
        fitting = [
            name
            for name, entry in zip(self._known.names, evidence.entries, strict=True)
            if entry >= 0 and name not in self._laps
        ]
        hint = f" That would fit {listing(fitting)}, which the goal does not name." * bool(fitting)
        return f"Stopped: {channels} is far from what {listing(self._laps)} expects.{hint}"

    def _match(self, recalled: Floats) -> None:
        """Let the recalled biases choose the behaviour, and the step, that would have had them."""

        def misses(lap: Lap) -> Floats:
            steps = np.arange(len(lap.places))[:, None] + np.arange(-len(recalled), 0)
            return np.sum((lap.schedule.bias[steps % len(lap.places)] - recalled) ** 2, axis=(1, 2))

        scores = {name: misses(lap) for name, lap in self._laps.items()}
        best = min(scores, key=lambda name: float(scores[name].min()))
        if scores[best].min() < scores[self.behaviour].min():
            self._start_run(best, int(scores[best].argmin()))

    def _go_on(self, step: int) -> None:
        self._cursor = step
        if step < self._laps_left * len(self.lap.places):
            self._start_run(self.behaviour, step % len(self.lap.places))
        else:
            self._done = True

    def _start_run(self, behaviour: str, join: int) -> None:
        self._laps_left -= self._cursor // len(self.lap.places)
        self.switches += behaviour != self.behaviour
        self.behaviour, self._run, self._unexplained = behaviour, self._run + 1, 0
        self._join, self._cursor, self.ready = join, join, False
