"""Motions that come to rest within limits of speed, acceleration and jerk, planned by ruckig."""

import numpy as np
import ruckig
from numpy.typing import ArrayLike

from ff_description.chain import Floats


class JerkLimitedMotion:
    """The quickest motion from one state to rest at a goal. From rest, it is a straight line.

    Every array is (joints,), in the joints' units and seconds. Raises ValueError if there is no
    such motion, or if it would take hours.

    Args:
        start: The first positions.
        goal: The last positions.
        speed: The limit of each joint's speed. A joint that starts faster is slowed first.
        acceleration: The limit of each joint's acceleration.
        jerk: The limit of each joint's jerk.
        velocity: The first velocities.
        least_seconds: A motion that could be quicker is stretched to this duration.
    """

    def __init__(
        self,
        start: Floats,
        goal: Floats,
        *,
        speed: Floats,
        acceleration: Floats,
        jerk: Floats,
        velocity: ArrayLike = 0.0,
        least_seconds: float | None = None,
    ) -> None:
        # Never give it intermediate positions: ruckig would send them to its maker's server.
        problem = ruckig.InputParameter(len(start))
        problem.current_position, problem.target_position = start.tolist(), goal.tolist()
        problem.current_velocity = np.full(len(start), velocity).tolist()
        problem.max_velocity, problem.max_acceleration = speed.tolist(), acceleration.tolist()
        problem.max_jerk, problem.minimum_duration = jerk.tolist(), least_seconds
        problem.synchronization = ruckig.Synchronization.Phase
        self._solution = ruckig.Trajectory(len(start))
        try:
            result = ruckig.Ruckig(len(start)).calculate(problem, self._solution)
        except ruckig.RuckigError as error:
            raise ValueError(f"ruckig finds no motion: {error}") from error
        if result != ruckig.Result.Working:
            raise ValueError(f"ruckig finds no motion: {result}")
        self.duration: float = self._solution.duration

    def at(self, seconds: float) -> Floats:
        """The (joints,) positions at a time since the start. After the end, they are the goal."""
        return np.array(self._solution.at_time(min(seconds, self.duration))[0])
