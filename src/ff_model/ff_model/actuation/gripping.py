"""The grippers' targets: no faster than was taught, and closing only once the hand has arrived."""

import math

import numpy as np

from ff_model.actuation.grip_watch import GripWatch
from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Floats
from ff_model.skills.skill import Skill
from ff_model.task.grips import grip_changes
from ff_model.task.handlings import Handling
from ff_model.task.settings import TASK


class Grippers:
    """Leads the grippers in these `columns`, from where they are in the `measured` row.

    A lesson may grasp while the hand moves, which works only at the lesson's own speed. So the hand
    arrives, the gripper closes, and then the hand goes on. A literal try keeps the lesson's timing
    instead.

    Attributes:
        bounds: The least and the greatest target that the first gripper has room for.
    """

    def __init__(self, columns: list[int], measured: Floats, rate: float) -> None:
        self._columns, self._rate = columns, rate
        self._targets: list[float] = measured[columns].tolist()
        self._measured, self._off, self._waited, self._pause = measured, 0.0, 0, 0
        self.bounds = -math.inf, math.inf
        self._watch: GripWatch | None = None
        self._stops: set[int] = set()
        self._grasps: list[Handling] = []
        self._closed: set[int] = set()
        self._skill: Skill
        self._most: list[float]
        self._range: list[list[float]]

    def join(self, skill: Skill, speed: float, deliberate: bool) -> None:
        """Take up a run. A `deliberate` one stops for each grasp."""
        self._skill, self._closed, task = skill, set(), skill.task
        self._grasps = [o.handling for o in task.outcomes if o.handling.grasp and deliberate]
        if self._columns and task.outcomes:
            self._watch = GripWatch(skill, self._measured.item(self._columns[0]))
        else:
            self._watch = None
        self._stops = {each.seized for each in self._grasps}
        if task.outcomes and any(map(skill.scales.is_limp, self._columns)):
            # A limp gripper's lesson does not show how long its servo takes.
            self._stops |= {each.end + 1 for each in grip_changes(task.paths, TASK.slight_opening)}
        # One that never moved in the lessons has no taught speed, and must still get there.
        most = speed * skill.channel_strides[self._columns] + (
            0 if task.paths.grip.any() else np.inf
        )
        self._most, self._range = most.tolist(), [each.tolist() for each in skill.grip_range]

    def is_busy(self, measured: Floats, step: int, off: float) -> bool:
        """Whether the arm must wait for them. The hand is `off` from where it should be."""
        last_off, self._off, self._measured = self._off, off, measured
        if self._watch is None:
            return False
        self._watch.observe(measured)
        # Moving on while the fingers slip open would throw the thing.
        if self._watch.gives_way(step):
            self._pause = round(TASK.settle_seconds * self._rate)
        if self._pause:
            self._pause -= 1
            return True
        self._waited = self._waited + 1 if step in self._stops else 0
        if not self._waited:
            return False
        if step not in self._closed and any(each.seized == step for each in self._grasps):
            stuck = self._waited >= ACTUATION.dead_steps and not off < 0.9 * last_off
            if stuck or off < TASK.still / 2 * self._skill.task.paths.size:
                self._closed.add(step)
                self._waited = 0
            return True
        moving = self._watch.is_moving(self._waited)
        return moving and self._waited <= ACTUATION.longest_grip_seconds * self._rate

    def is_empty(self, step: int) -> bool:
        """Whether a deliberate grasp has closed on nothing."""
        return bool(self._grasps and self._watch and self._watch.is_empty(step))

    def is_behind(self, row: Floats, step: int) -> bool:
        """Whether they are over a period from a row's targets, as before another try."""
        pairs = zip(self._wanted(row, step), self._targets, self._most, strict=True)
        return any(abs(wanted - told) > most for wanted, told, most in pairs)

    def lead(self, rows: Floats, step: int, waiting: bool = False) -> None:
        """Overwrite the grippers' columns in (3, channels) targets with their next targets."""
        for i, wanted in enumerate(self._wanted(rows[1], step)):
            told, most = self._targets[i], 0.0 if waiting else self._most[i]
            self._targets[i] = rows[:, self._columns[i]] = min(
                max(wanted, told - most), told + most
            )

    def _wanted(self, row: Floats, step: int) -> list[float]:
        skill = self._skill
        for each in self._grasps:
            assert each.grasp is not None
            shut = min(max(each.seized, each.grasp.end + 1), len(skill.rollout) - 1)
            if each.grasp.start <= step <= shut:
                step = (
                    shut
                    if step > each.seized or each.seized in self._closed
                    else each.grasp.start - 1
                )
                row = skill.rollout[step]
        (lows, highs), squeezes = self._range, skill.squeeze[step].tolist()
        own = zip(self._columns, lows, highs, squeezes, strict=True)
        wanted = [min(max(row.item(column), low), high) + more for column, low, high, more in own]
        if self._watch and (grasp := self._watch.stays_shut(step)):
            # A command of zero effort keeps a gripper open, but does not reopen it for another try.
            wanted[0] -= self._watch.closing(grasp)
        if wanted:
            wanted[0] = min(max(wanted[0], self.bounds[0]), self.bounds[1])
        return wanted
