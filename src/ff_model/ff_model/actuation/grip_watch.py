"""What a gripper's measurement says about a grasp: it has closed, gives way, or stays shut."""

import math

import numpy as np

from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Floats
from ff_model.skills.skill import Skill
from ff_model.task.grips import GripChange
from ff_model.task.settings import TASK

# A gripper that moves by less than this share of its travel in the lessons only flexes.
_GIVE = TASK.grip_change / 2


class GripWatch:
    """Watches the first gripper through one run."""

    def __init__(self, skill: Skill, measured: float) -> None:
        self._skill, self._column = skill, skill.task.body.roles.grippers[0]
        self._now = self._last = self._origin = measured
        self._fastest, self._tightest = 0.0, -math.inf
        self._shut: list[float] = []
        self._give = _GIVE * float(np.ptp(skill.grips))
        self._grasps = [o.handling for o in skill.task.outcomes if o.handling.grasp]

    def observe(self, measured: Floats) -> None:
        """Take a row of channels."""
        self._last, self._now = self._now, measured.item(self._column)

    def is_moving(self, waited: int) -> bool:
        """Whether it still opens or closes, this many periods after it was told to."""
        if waited == 1:
            self._origin, self._fastest = self._last, 0.0
        speed = abs(self._now - self._origin) - abs(self._last - self._origin)
        self._fastest = max(self._fastest, speed)
        return (
            waited < ACTUATION.dead_steps or speed > ACTUATION.resting_speed_share * self._fastest
        )

    def gives_way(self, step: int) -> bool:
        """Whether it has just opened on a thing that it should still hold."""
        held = next((h for h in self._grasps if h.seized < step < h.release), None)
        if held is None or held.grasp is None:
            self._tightest = -math.inf
            return False
        closed = self._now * np.sign(self.closing(held.grasp))
        loosened = self._tightest - closed > self._give
        self._tightest = closed if loosened else max(self._tightest, closed)
        return bool(loosened)

    def is_empty(self, step: int) -> bool:
        """Whether it has closed much further than the thing ever let it in the lesson."""
        held = next((h for h in self._grasps if h.seized < step < h.release), None)
        if held is None or held.grasp is None:
            return False
        beyond = self._now - self._skill.grips[held.seized : held.release + 1]
        return bool((beyond * np.sign(self.closing(held.grasp))).min() > 2 * self._give)

    def stays_shut(self, step: int) -> GripChange | None:
        """The grasp ahead, if the gripper is still shut and the taught command does not open it."""
        grasp = next((h.grasp for h in self._grasps if h.grasp and step < h.grasp.start), None)
        if grasp is None or self._skill.scales.gain[self._column] == 1:
            return None
        shut = (self._now - self._skill.grips[step]) * np.sign(self.closing(grasp))
        self._shut = [*self._shut[: 2 * ACTUATION.dead_steps], shut] if shut > self._give else []
        if len(self._shut) <= 2 * ACTUATION.dead_steps:
            return None
        return (
            grasp if self._shut[0] - self._shut[2 * ACTUATION.dead_steps - 1] < self._give else None
        )

    def closing(self, grasp: GripChange) -> float:
        """How its target changes in a grasp."""
        rollout = self._skill.rollout
        return rollout.item(grasp.end, self._column) - rollout.item(grasp.start, self._column)
