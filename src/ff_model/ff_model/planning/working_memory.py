"""The higher level on-line: it keeps the plan, and changes it when the evidence asks for that."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.control.recall import recall_for
from ff_model.control.signals import FASTEST, SLOWEST, BottomUp, TopDown
from ff_model.errors import InputError
from ff_model.following.setback import Setback
from ff_model.following.settings import FOLLOWING
from ff_model.levels.schedule import Schedule
from ff_model.planning.settings import PLANNING
from ff_model.planning.tries import Tries
from ff_model.relations.repertoire import Move
from ff_model.rnn.regression import Rule
from ff_model.skills.library import MoveLibrary, SkillLibrary
from ff_model.tani.recall_rule import WINDOW
from ff_model.task.task import Outcome


def require_speed(speed: float, repeat: int = 1) -> None:
    """Raise InputError unless a goal can run at this speed, this many times."""
    if repeat < 1 or not SLOWEST <= speed <= FASTEST:
        raise InputError(f"repeat must be at least 1, and speed from {SLOWEST:g} to {FASTEST:g}.")


class Lap(NamedTuple):
    """One round of a behaviour: its speed, its schedule and its indices in `Expectations`."""

    speed: float
    schedule: Schedule
    indices: Integers


class WorkingMemory:
    """The higher level on-line, for one goal.

    Args:
        model: A trained model.
        behaviours: The one to perform, and then those that it may switch to.
        repeat: How many laps to perform.
        speed: Relative to the lessons.
        join: The step at which to take the first lap up.

    Attributes:
        behaviour: The one in force.
        ready: Whether the arm is where the `program` begins.
    """

    def __init__(
        self,
        model: SkillLibrary,
        behaviours: Sequence[str],
        repeat: int = 1,
        speed: float = 1.0,
        join: int = 0,
    ) -> None:
        require_speed(speed, repeat)
        expectations = model.expectations
        self._model, self._expectations, self._repeat = model, expectations, repeat
        self._laps = {}
        for name in behaviours:
            model.behaviour(name)
            schedule = expectations.schedules[expectations.names.index(name)]
            self._laps[name] = Lap(speed, schedule, expectations.indices(name))
        self.behaviour, self.switches = behaviours[0], 0
        self._schedules = {name: lap.schedule for name, lap in self._laps.items()}
        self._rule: Rule | None = None
        self._recall = recall_for(model, None)
        self.ready = self._done = False
        self._run, self._join, self._cursor, self._laps_left = 1, join, join, repeat
        self._held = self._stalled = self._settled = self._lap_count = 0
        self._tries, self._asked = Tries(), behaviours[0]
        self._plan: TopDown | None = None
        self._planned_at, self._end = 0, self._find_end()
        self._numbers = {name: expectations.names.index(name) for name in behaviours}
        self._move: Move | None = None
        self.task = model.skill(self.behaviour).task

    @classmethod
    def for_move(
        cls,
        library: MoveLibrary,
        move: Move,
        speed: float,
        held: bool,
        last: "WorkingMemory | None",
    ) -> "WorkingMemory":
        """The memory of one move after the `last`. A thing that is `held` is only set down."""
        task, name = (
            library.skill(move.operator).task,
            library.repertoire.operators[move.operator].behaviour,
        )
        lifted, over = (
            task.outcomes[-1].handling.start + 1,
            task.rejoin_steps[task.outcomes[-1].place_key],
        )
        memory = cls(library.skills, [name], 1, speed, max(lifted, over) * held)
        memory._move, memory.task = move, task
        if last:
            memory._run, memory._lap_count = last._run + 1, last._lap_count + 1
        return memory

    @property
    def outcome(self) -> Outcome:
        """The last of its `task`."""
        return self.task.outcomes[-1]

    @property
    def rule(self) -> Rule | None:
        """The constants with which to recall as the paper does. It may be set at any time."""
        return self._rule

    @rule.setter
    def rule(self, rule: Rule | None) -> None:
        self._rule, self._recall = rule, recall_for(self._model, rule, self._recall)

    @property
    def lap(self) -> Lap:
        """The round of the behaviour in force."""
        return self._laps[self.behaviour]

    @property
    def cursor(self) -> int:
        """The step of the run that the lower level takes next."""
        return self._cursor

    @property
    def summary(self) -> str:
        """What a finished goal did."""
        again = f", at try {self._tries.failed + 1}" * bool(self._tries.failed)
        if self.switches:
            return f"Began with {self._asked!r}, and ended with {self.behaviour!r}{again}."
        return f"Performed {self.behaviour!r} at speed {self.lap.speed:.2g}{again}."

    @property
    def progress(self) -> float:
        """The share of the goal that is done."""
        return 1 - (self._laps_left - self._cursor / len(self.lap.indices)) / self._repeat

    @property
    def program(self) -> int | None:
        """The motor program that the plan has come to, if any. `resume` goes on after it."""
        if not self._model.programs:
            return None
        primitive = int(self.lap.schedule.primitive[min(self._join, len(self.lap.indices) - 1)])
        return primitive if primitive in self._model.programs and not self._done else None

    def resume(self) -> None:
        """Go on after the program."""
        starts = np.append(self.lap.schedule.phase[self._join + 1 :] == 0, True)
        self._go_on(self._join + 1 + int(starts.argmax()))

    @property
    def finished(self) -> bool:
        """Whether the last step is taken, and the arm has had time to come to rest."""
        return self._settled > PLANNING.settle_seconds * self._model.rate

    def respect(self, max_speeds: Mapping[str, float]) -> None:
        """Slow each behaviour down until no channel passes its limit, keeping the path.

        One that grasps stops on its way anyhow, so the lower level slows it only where it must.
        """
        for name, lap in self._laps.items():
            if self._model.skill(name).grasps:
                continue
            most = self._model.speed_within(self._expectations.changes[lap.indices], max_speeds)
            self._laps[name] = lap._replace(speed=min(lap.speed, most))

    def plan(self) -> TopDown:
        """The past and the future around the lower level's last known step."""
        plan, wanted = self._plan, (self._run, self.rule, self.lap.speed)
        stale = plan is None or (plan.run, plan.rule, plan.speed) != wanted
        if plan is None or stale or self._cursor >= self._planned_at + PLANNING.replan_steps:
            self._planned_at, self._end = self._cursor, self._find_end()
            self._plan = plan = self._window()
        return plan

    def _window(self) -> TopDown:
        lap, rate = self.lap, self._model.rate * max(1, self.lap.speed)
        first = self._cursor - max(WINDOW, round(2 * FOLLOWING.lag_seconds * rate))
        last = min(
            self._cursor
            + PLANNING.replan_steps
            + 2 * round(FASTEST)
            + round(PLANNING.horizon_seconds * rate),
            self._end,
        )
        last = max(last, first + 1)
        steps = np.arange(first, last) % len(lap.indices)
        start, indices = self._start(self._join), lap.indices[steps]
        paused = False
        if self.program is not None:
            scaling, paused, indices = self._model.scaling, True, np.full(len(steps), -1)
            for joint, value in self._model.programs[self.program].pose.items():
                column = self._model.channels.index(joint)
                start[column] = (value - scaling.centre[column]) / scaling.half_range[column]
        rivals = [number for name, number in self._numbers.items() if name != self.behaviour]
        return TopDown(
            run=self._run,
            join=self._join,
            start=start,
            first=first,
            schedule=lap.schedule[steps],
            indices=indices,
            speed=lap.speed,
            paused=paused,
            rule=self.rule,
            behaviour=self._numbers[self.behaviour],
            lap=self._lap_count,
            rivals=np.array(rivals, int),
            move=self._move,
        )

    def update(self, evidence: BottomUp) -> None:
        """Take the lower level's report. Raises InputError with the reason if the goal must end."""
        if evidence.run != self._run:
            return
        self._cursor, rate = evidence.cursor, self._model.rate
        self._held = self._held + 1 if evidence.held else self._held * (not evidence.moving)
        if self._held > PLANNING.held_seconds * rate:
            raise InputError(f"Something has held the arm back for {PLANNING.held_seconds:g} s.")
        self._stalled = 0 if evidence.moving or self.program is not None else self._stalled + 1
        if self._stalled > PLANNING.stalled_seconds * rate / min(1, self.lap.speed):
            raise InputError("Stopped: the arm cannot get to where the motion goes on.")
        if self.program is not None:
            self.ready = evidence.settled
        elif evidence.setback is not None:
            self._recover(evidence.setback)
        elif self._done or self._cursor >= self._laps_left * len(self.lap.indices):
            self._settled = self._settled + 1 if evidence.settled else 0
        elif self._cursor >= self._end:
            # The next lap may not begin before this one's outcome is seen.
            self._settled = self._settled + 1 if evidence.settled else 0
            if self._settled > 1 or not self._has_things or self._cursor < len(self.lap.indices):
                self._go_on(self._cursor)
        elif switch := self._recall.switch(evidence, self._schedules, self.behaviour):
            self._start_run(switch.behaviour, switch.step)

    def _start(self, step: int) -> Floats:
        """The lower level's scaled state at a step of the behaviour, or after its last."""
        indices = self.lap.indices
        state = self._expectations.states[indices[min(step, len(indices) - 1)]].copy()
        if step >= len(indices):
            state[: len(self._model.channels)] += self._expectations.changes[indices[-1]]
        return state

    @property
    def _has_things(self) -> bool:
        return self._recall.follows_things and bool(self._model.skill(self.behaviour).task.keys)

    def _find_end(self) -> int:
        """The step at which this run ends: a motor program, a gap to bridge, or its last."""
        stops = self._expectations.gaps[self.lap.indices] & (
            np.arange(len(self.lap.indices)) > self._join
        )
        stops |= self.lap.schedule.time_scale_factor == 0
        if stops.any() or self._expectations.gaps[self.lap.indices].any():
            return self._join + int(np.append(stops[self._join :], True).argmax())
        first, last = self._expectations.states[
            self.lap.indices[[0, -1]], : len(self._model.channels)
        ]
        cyclic = np.abs(first - last).max() < PLANNING.cyclic_gap and not self._has_things
        return len(self.lap.indices) * (self._laps_left if cyclic else 1)

    def _recover(self, setback: Setback) -> None:
        """Go back as far as the lower level says, if there is to be another try."""
        self._tries.take(setback)
        # A run that has things is one lap long, and its last step is still of that lap.
        self._cursor, self._done = 0, False
        self._start_run(self.behaviour, setback.resume)

    def _go_on(self, step: int) -> None:
        self._cursor = step
        if step < self._laps_left * len(self.lap.indices):
            self._start_run(self.behaviour, step % len(self.lap.indices))
        else:
            self._done = True

    def _start_run(self, behaviour: str, join: int) -> None:
        laps = self._cursor // len(self.lap.indices)
        self._laps_left -= laps
        if laps or behaviour != self.behaviour:
            self._lap_count, self._tries = self._lap_count + 1, Tries()
        self.switches += behaviour != self.behaviour
        self.behaviour, self._run, self._settled = behaviour, self._run + 1, 0
        self._join, self._cursor, self.ready = join, join, False
