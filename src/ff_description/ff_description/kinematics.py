"""Inverse kinematics through mink. Importing it takes about 0.3 s, so import it only to use it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import mink
import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ff_description.chain import METRES_PER_RADIAN, Chain, Floats
from ff_description.mujoco_bodies import add_chain
from ff_description.postures import Posture, top_down


class IkSettings(NamedTuple):
    """A cost weighs a radian of error against a metre of error in the hand's place."""

    tilt_cost: float = 0.05
    """The place comes first, and then the tilt."""
    yaw_cost: float = 0.01
    """The turn about the vertical comes last, because a small arm cannot choose it."""
    posture_cost: float = 1e-3
    """Only large enough to decide the joints that the hand's pose leaves free."""
    damping: float = 1e-4
    """Keeps steps small near a singularity."""
    largest_step: float = 0.3
    """Radians in one iteration, within which the linearised arm is near the real one."""
    solve_tolerance: float = 0.02
    """`solve` ends after a step of fewer radians. It runs in the control loop, so it ends early."""
    reach_tolerance: float = 1e-5
    """`reach` ends after a step of fewer radians."""
    reach_iterations: int = 50
    """Enough to cross a joint's whole range, and few enough not to hold up the driver."""


SETTINGS = IkSettings()


class InverseKinematics:
    """Solves for the joints of a chain, within their limits.

    Args:
        chain: The arm.
        origin: (3,) the place of its base, in metres.
    """

    def __init__(self, chain: Chain, origin: ArrayLike = (0, 0, 0)) -> None:
        model = _model(chain, origin)
        self._chain, self._origin = chain, np.asarray(origin)
        self._configuration = mink.Configuration(model)
        self._pose = mink.FrameTask("hand", "body", position_cost=1.0, orientation_cost=0.0)
        self._tilt = mink.AxisAlignTask("hand", "body", cost=METRES_PER_RADIAN)
        self._posture = mink.PostureTask(model, cost=SETTINGS.posture_cost / chain.radian)
        self._limits = [mink.ConfigurationLimit(model)]

    def solve(
        self, place: Floats, turn: Floats, posture: Floats, start: Floats, iterations: int = 30
    ) -> tuple[Floats, float]:
        """The joints that bring the hand to a pose, and by how many metres they miss its place.

        Args:
            place: (3,) where the hand should be, in metres.
            turn: (3, 3) the rotation that it should have.
            posture: (joints,) what the spare joints stay near.
            start: (joints,) where the search begins.
            iterations: The most steps to take.
        """
        self._aim(place, turn)
        # The costs are along the hand's own axes, and the vertical among them is the cheap one.
        tilt, yaw = SETTINGS.tilt_cost, SETTINGS.yaw_cost
        self._pose.set_orientation_cost(tilt + (yaw - tilt) * turn[2] ** 2)
        self._posture.set_target(posture)
        for step in islice(self._steps([self._pose, self._posture], start), iterations):
            if step < SETTINGS.solve_tolerance:
                break
        miss = np.linalg.norm(self._configuration.data.xpos[-1] - place)
        return self._configuration.q, float(miss)

    def top_down(
        self,
        place: Floats,
        yaw: float | None = None,
        near: Floats | None = None,
        free: Callable[[Floats], bool] | None = None,
    ) -> Posture:
        """A posture with the hand at a place and pointing down. It is too slow for a control loop.

        The place comes first, then the least tilt, and then the yaw. Among equals, it has the elbow
        high and the joints far from their limits. Its links are above the table.

        Args:
            place: (3,) where the hand should be, in metres.
            yaw: Radians about the vertical from the base's y to the hand's, or None for any. For a
                gripper, half a turn more is the same.
            near: (joints,) a posture to stay near instead.
            free: Whether a (joints,) posture touches nothing. One that does is the last resort.
        """
        return top_down(self._chain, place - self._origin, yaw, near, free)

    def reach(self, place: Floats, start: Floats, up: ArrayLike | None = None) -> Floats:
        """The joints that bring the hand as near a place as it gets, turned any way about `up`.

        Args:
            place: (3,) where the hand should be, in metres.
            start: (joints,) where the search begins.
            up: (3,) the direction in the hand's frame that should be vertical, if not its `up`.
        """
        self._aim(place, self._chain.frames(start)[-1, :3, :3])
        self._pose.set_orientation_cost(0.0)
        self._tilt.set_axis(self._chain.up if up is None else up)
        self._tilt.set_target([0, 0, 1])
        for step in islice(self._steps([self._pose, self._tilt], start), SETTINGS.reach_iterations):
            if step < SETTINGS.reach_tolerance:
                break
            # A frame task's error in place depends on its error in rotation, so keep that at 0.
            self._aim(place, self._configuration.data.xmat[-1].reshape(3, 3))
        return self._configuration.q

    def _aim(self, place: Floats, turn: Floats) -> None:
        rotation = mink.SO3.from_matrix(turn)
        self._pose.set_target(mink.SE3.from_rotation_and_translation(rotation, place))

    def _steps(self, tasks: Sequence[mink.Task], start: Floats) -> Iterator[float]:
        """Move the configuration from `start`, and yield the size of each step in radians."""
        chain, configuration, largest = self._chain, self._configuration, SETTINGS.largest_step
        configuration.update(start.clip(chain.lower, chain.upper))
        while True:
            step = mink.solve_ik(
                configuration, tasks, 1.0, "daqp", SETTINGS.damping, limits=self._limits
            )
            size = np.abs(step / chain.radian).max()
            configuration.update(configuration.q + step * largest / max(size, largest))
            yield size


def _model(chain: Chain, origin: ArrayLike) -> mujoco.MjModel:
    """A chain may come from a model file or a message, so there is no URDF for MuJoCo to load."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    links = add_chain(spec.worldbody.add_body(pos=origin), chain)
    for link, lower, upper in zip(links, chain.lower, chain.upper, strict=True):
        if np.isfinite(upper - lower):
            link.joints[0].range = [lower, upper]
    return spec.compile()
