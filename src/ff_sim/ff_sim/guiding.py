"""A person's pull on the hand of a limp arm."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ff_description.chain import Chain
from ff_description.kinematics import InverseKinematics
from ff_model.arrays import Floats

# Fingers that close along y and point down.
_DOWN = np.diag([-1.0, 1, -1])
_HALF_TURN = np.diag([-1.0, -1, 1])
# However far the goal is, the pull leads no joint by more radians than this.
_LONGEST_LEAD = 0.15
_ITERATIONS, _NEAR_ENOUGH = 2, 5e-4


class Pull(NamedTuple):
    """Where a person wants the hand."""

    place: Floats
    """(3,) in metres."""
    turn: Floats | None = None
    """(3, 3), which a gripper may also meet with its fingers swapped. None is any upright one."""


def hand_turn(chain: Chain, place: Floats, yaw: float, tilt: float = 0.0) -> Floats:
    """The (3, 3) turn of a hand at work at a place, with `yaw` radians about the vertical.

    With a `tilt`, the fingers point away from the base by that many radians.
    """
    bearing = math.atan2(place[1], place[0])
    turn = Rotation.from_euler("ZYZ", [bearing, -tilt, yaw - bearing]).as_matrix()
    return np.asarray(turn @ _DOWN if chain.gripper else turn)


def hand_yaw(hand: Floats, near: float = 0.0) -> float:
    """The yaw of a hand's (4, 4) pose, give or take half turns, that is nearest to `near`."""
    return near + math.remainder(math.atan2(-hand[0, 1], hand[1, 1]) - near, math.pi)


class Guide:
    """Finds the posture to which a pull leads. The spare joints stay near (joints,) `home`."""

    def __init__(self, chain: Chain, home: Floats) -> None:
        self._chain, self._home, self._solver = chain, home, InverseKinematics(chain)

    def lead(self, pull: Pull, positions: Floats) -> Floats:
        """The (joints,) a little way from `positions` towards the pull."""
        chain = self._chain
        now = chain.frames(positions)[-1, :3, :3]
        if (turn := pull.turn) is None:
            turn = Rotation.align_vectors([0, 0, 1], now @ chain.up)[0].as_matrix() @ now
        elif chain.gripper and turn[:, 1] @ now[:, 1] < 0:
            turn = turn @ _HALF_TURN
        goal, miss = self._solver.solve(pull.place, turn, self._home, positions, _ITERATIONS)
        if miss > _NEAR_ENOUGH:
            # The arm cannot turn its hand so. A person lets the turn give, and keeps the place.
            turn = chain.frames(goal)[-1, :3, :3]
            goal, _ = self._solver.solve(pull.place, turn, goal, goal, _ITERATIONS)
        step = goal - positions
        return positions + step / max(1, np.abs(step / chain.radian).max() / _LONGEST_LEAD)
