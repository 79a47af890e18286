"""A motor program: a controller and its CPG, with the task and the arm that they were made for.

The network always takes the same steps for a stroke, as it did in training. The task's times and
the speed only set how fast those steps are played, so they cannot move a press.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cpg_controller.network import REST, Network
from cpg_controller.robot.surface import Surface
from cpg_controller.robot.task import ButtonTask
from ff_description.chain import Chain
from ff_model.arrays import Floats, interpolate
from ff_model.errors import InputError, listing
from ff_model.reprs import brief_fields

STEPS_PER_STROKE = 10
LEAD_IN_STEPS = 10
"""The network takes these to get from its first state to the first button. The arm skips them."""

# The share of a joint's speed limit that a program may use.
_SPEED_MARGIN = 0.95
# Links whose frames differ by less, in metres, are those of the same arm.
_SAME_GEOMETRY = 1e-4


@dataclass(frozen=True)
class MotorProgram:
    """A trained program. The first units of `network` are its motor units, one for each free joint.

    The surface's coordinates are `middle + span * (state - 0.5)` of those. `start` is the (units,)
    first state. The network's inputs are the shift in x and y, scaled to -1 to 1. `miss` is the
    worst miss of a button by the map, in metres.
    """

    KIND: ClassVar[str] = "Program"

    task: ButtonTask
    surface: Surface
    network: Network
    start: Floats
    middle: Floats
    span: Floats
    miss: float = 0.0

    __repr__ = brief_fields

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def duration(self) -> float:
        """The seconds of one run."""
        return self.task.duration

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.surface.chain.names

    @cached_property
    def start_pose(self) -> Floats:
        """The joints at the first button, unshifted."""
        return self.poses(self.trajectory(np.zeros(2)), np.zeros(1))[0]

    def states(self, shift: Floats) -> Floats:
        """The (steps + 1, units) states of a run, at a (2,) `shift` of the buttons in metres."""
        inputs = np.clip(shift / (self.task.largest_shift or np.inf), -1, 1)
        steps = LEAD_IN_STEPS + self.task.strokes * STEPS_PER_STROKE
        return self.network.run(self.start, inputs, steps)[LEAD_IN_STEPS:]

    def coordinates(self, states: Floats) -> Floats:
        """The surface's (..., free joints) coordinates for (..., units) states."""
        return self.middle + self.span * (states[..., : len(self.span)] - REST)

    def trajectory(self, shift: Floats) -> Floats:
        """The (steps + 1, free joints) coordinates of a run, at a (2,) `shift` in metres.

        The last stroke is bent to end exactly at the start.
        """
        trajectory = self.coordinates(self.states(shift))
        closing = np.linspace(0, trajectory[0] - trajectory[-1], STEPS_PER_STROKE + 1)
        trajectory[-len(closing) :] += closing
        return trajectory

    def at(self, by_step: Floats, times: Floats) -> Floats:
        """Rows of `states` or of a `trajectory`, at (n,) seconds into a run."""
        steps = STEPS_PER_STROKE * self.task.progress(times)
        return interpolate(steps, np.arange(len(by_step)), by_step)

    def poses(self, trajectory: Floats, times: Floats) -> Floats:
        """The (n, joints) poses on a `trajectory`, at (n,) seconds into a run."""
        return self.surface.poses(self.at(trajectory, times))

    def fastest(self, max_speeds: Floats) -> float:
        """The highest speed at which no joint passes its limit, at any shift."""
        speeds = np.diff(self.corner_poses, axis=1) / np.diff(self._fine_times)[:, None]
        return float(_SPEED_MARGIN / (np.abs(speeds / max_speeds).max() + 1e-9))

    def fastest_shift(self, max_speeds: Floats) -> float:
        """The metres a second at which the buttons can move, with all of the joints' speed."""
        corners = self.corner_poses
        widest = np.abs(corners - corners[0]).max(axis=(0, 1)) + 1e-9
        return float((self.task.largest_shift + 1e-6) * (max_speeds / widest).min())

    def require_arm(self, chain: Chain) -> None:
        """Raise InputError unless this is the arm that the program was made for."""
        own = self.surface.chain
        if own.names != chain.names:
            raise InputError(
                f"{self.name!r} was made for another arm. It has: {listing(own.names)}. "
                f"This arm has: {listing(chain.names)}."
            )
        # The last origin only says which point counts as the hand, and the program has its own.
        pairs = (own.origins[:-1], chain.origins[:-1]), (own.axes, chain.axes)
        if not all(np.allclose(a, b, atol=_SAME_GEOMETRY) for a, b in pairs):
            raise InputError(
                f"{self.name!r} was made for another arm: the joints have the same names, "
                "but the links differ. Babble and train again on this one."
            )

    @cached_property
    def _fine_times(self) -> Floats:
        knots = [*self.task.times, self.duration]
        return np.interp(np.arange(0, self.task.strokes, 1 / 16), np.arange(len(knots)), knots)

    @cached_property
    def corner_poses(self) -> Floats:
        """(5, times, joints): a run unshifted, and then at each corner of the largest shift."""
        shifts = self.task.largest_shift * np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]])
        return np.array([self.poses(self.trajectory(shift), self._fine_times) for shift in shifts])
