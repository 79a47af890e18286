"""The poses of all things in one observation, whether a model has channels for them or not."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.task.body import Body
from ff_model.task.paths import Pose

Sightings = Mapping[str, Sequence[float]]
"""For each thing, x and y, and then perhaps z, and perhaps qx, qy, qz, qw."""


def poses_in(body: Body, measured: Floats, others: Sightings) -> dict[str, Pose]:
    """The things that are seen in a row of channels, or among the `others`."""
    own = {thing.name: measured[thing.columns].tolist() for thing in body.roles.things}
    poses = {}
    for name, numbers in {**others, **own}.items():
        if math.isfinite(sum(numbers)):
            turned = len(numbers) > 3
            place = np.array([*numbers[: len(numbers) - 4 * turned], body.floor][:3])
            turn = (
                rotations.from_quaternions(np.array(numbers[-4:])) if turned else rotations.IDENTITY
            )
            poses[name] = Pose(place, turn)
    return poses
