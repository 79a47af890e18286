"""Letting a thing go with no wider a grip than there is room for, as in a bowl."""

import math

import numpy as np

from ff_model.actuation.avoidance.settings import AVOIDANCE
from ff_model.actuation.avoidance.surroundings import Surroundings
from ff_model.arrays import Floats
from ff_model.task.handlings import Handling

UNBOUNDED = -math.inf, math.inf


class LettingGo:
    """A teacher opens the fingers further than the thing needs, and may shove what is beside it."""

    def __init__(self, around: Surroundings) -> None:
        self._around, self._held = around, math.inf

    def bounds(self, measured: Floats, step: int) -> tuple[float, float]:
        """The least and the greatest target of the first gripper, for a row of channels."""
        around, space = self._around, self._around.space
        gripper, columns = space.chain.gripper, around.body.roles.grippers
        if not (gripper and columns and (handling := self._handling(step))):
            self._held = math.inf
            return UNBOUNDED
        self._held = float(np.fmin(self._held, gripper.width(measured[columns[0]])))
        posture, taught = measured[around.columns], gripper.width(self._taught(step, columns[0]))
        if not np.isfinite(posture).all():
            return UNBOUNDED
        fingers = [part for part, shape in enumerate(space.chain.shapes, 1) if shape.finger]
        name = around.skill.task.name_of(handling.thing)
        others = np.array([part != name for part in space.parts])
        others[: 1 + len(space.chain.shapes)] = False
        width = min(float(self._held) + AVOIDANCE.clearance, float(taught))
        while width < taught:
            space.grip(float(gripper.position(width + AVOIDANCE.opening_step)))
            if space.gaps(posture)[fingers][:, others].min(initial=math.inf) < AVOIDANCE.clearance:
                widest = float(gripper.position(width))
                return (-math.inf, widest) if gripper.open > gripper.closed else (widest, math.inf)
            width += AVOIDANCE.opening_step
        return UNBOUNDED

    def _taught(self, step: int, column: int) -> float:
        """The gripper's widest target in this period."""
        gripper = self._around.space.chain.gripper
        assert gripper is not None
        return max(self._around.skill.rollout[step : step + 3, column], key=gripper.opening)

    def _handling(self, step: int) -> Handling | None:
        """The grasp that has a thing in hand, or has let it go and is still beside it."""
        around = self._around
        for own in (each.handling for each in reversed(around.skill.task.outcomes)):
            if own.seized < step:
                near = around.skill.task.name_of(own.thing) in around.touched(step)
                return own if own.grasp and (step <= own.release or near) else None
        return None
