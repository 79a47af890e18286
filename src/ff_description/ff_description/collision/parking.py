"""Poses in which an arm that has none of its own can lose its torque."""

import math
from collections.abc import Iterator

import numpy as np

from ff_description.chain import Floats
from ff_description.collision.settings import PARKING
from ff_description.collision.workspace import Workspace


def park_poses(space: Workspace, near: Floats) -> Iterator[Floats]:
    """(joints,) poses with the hand close to the base and just above the table, the best first.

    The hand then has nowhere to fall, and the links little leverage. `near` is where the arm is.
    """
    chain = space.chain
    length = np.linalg.norm(chain.origins[1:, :3, 3], axis=1).sum()
    x, y, _ = chain.hand(near)
    on_hand = [shape.joints == len(chain.names) for shape in chain.shapes]

    def is_free(posture: Floats) -> bool:
        return space.nearest(posture)[0] > 0

    for share in PARKING.reaches:
        for bearing in math.atan2(y, x) + np.array(PARKING.bearings):
            place = share * length * np.array([math.cos(bearing), math.sin(bearing), 0])
            posture = space.solver.top_down(place, near=near).joints
            points = [p for p, own in zip(chain.shape_points(posture), on_hand, strict=True) if own]
            lowest = np.vstack([*points, chain.hand(posture)])[:, 2].min()
            place[2] = chain.hand(posture)[2] + space.table + PARKING.height - lowest
            rest = space.solver.top_down(place, near=posture, free=is_free)
            if rest.miss < PARKING.height / 2:
                yield rest.joints
