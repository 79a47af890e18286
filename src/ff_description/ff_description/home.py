"""Where an arm rests: ready to work, clear of everything, and out of the camera's way."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from ff_description.chain import Chain, Floats
from ff_description.collision import Workspace
from ff_description.errors import DescriptionError
from ff_description.scene import Scene

# Other homes, in the order in which they are tried: radians round the base, metres further up,
# and shares of the distance from the base.
_SWINGS = (0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5)
_RISES = (0, 0.08, 0.2)
_STRETCHES = (1, 0.8, 1.6)
# Metres between the fingers. A pivoting jaw that is wide open sticks far out.
_HOME_WIDTH = 0.06
# A region is looked at in this many places each way.
_GRID = 5


def home_pose(chain: Chain, scene: Scene) -> Floats:
    """The (joints,) positions at home. Raises DescriptionError if no posture is free.

    It is the scene's own home if that is free, and otherwise the first that is free and hides the
    least of where the things may be.
    """
    space, sights = Workspace(chain, scene), _sights(scene)
    space.see({name: thing.place.tolist() for name, thing in scene.things.items()})
    free, culprits = [], []
    for index, posture in enumerate(_postures(space, scene)):
        gap, culprit = space.nearest(posture)
        if gap <= 0:
            culprits.append(culprit)
            continue
        own = index == 0 and scene.home_is_given
        free.append((0 if own else _hidden(chain, posture, scene.camera.position, sights), posture))
        if free[-1][0] == 0:
            break
    if not free:
        raise DescriptionError(
            f"The arm has nowhere to rest in the scene {scene.name}: it runs into "
            f"{max(culprits, key=culprits.count)}. Give a `home` that is free, or make room."
        )
    return min(free, key=lambda each: each[0])[1]


def home_grip(chain: Chain) -> Floats:
    """The gripper's (1,) position at home, or (0,) if there is none."""
    return np.array([chain.gripper.position(_HOME_WIDTH)] if chain.gripper else [])


def _postures(space: Workspace, scene: Scene) -> Iterator[Floats]:
    chain, place = space.chain, np.array([*scene.home, scene.hand_height])
    distance, bearing = math.hypot(*scene.home), math.atan2(place[1], place[0])
    if chain.gripper is None and len(chain.names) < 6:
        # Such an arm has one family of postures, which a search from mid-range finds.
        middle = np.nan_to_num(chain.lower / 2 + chain.upper / 2)
        first = space.solver.reach(place, middle)
    else:
        first = space.solver.top_down(place, bearing, free=lambda q: space.nearest(q)[0] > 0).joints
    yield first
    for swing, rise, stretch in product(_SWINGS, _RISES, _STRETCHES):
        x, y = stretch * distance * np.array([np.cos(bearing + swing), np.sin(bearing + swing)])
        # A local search keeps the elbow and the wrist bent the way that reaches the things.
        yield space.solver.reach(np.array([x, y, place[2] + rise]), first)


def _sights(scene: Scene) -> Floats:
    """(points, 3): where the things are, and where trials may put them."""
    points = [thing.place for thing in scene.things.values()]
    for thing in scene.things.values():
        points += [
            np.array([x, y, thing.place[2]])
            for x, y in product(*np.linspace(thing.region[0], thing.region[1], _GRID).T)
            if scene.reach[0] <= math.hypot(x, y) <= scene.reach[1]
        ]
    return np.reshape(points, (-1, 3))


def _hidden(chain: Chain, posture: Floats, eye: Floats, sights: Floats) -> int:
    """How many of the lines from the (3,) eye to (points, 3) pass through the arm."""
    hidden = np.zeros(len(sights), bool)
    for points in chain.shape_points(posture):
        planes = ConvexHull(points).equations
        outside, rates = planes[:, :3] @ eye + planes[:, 3], (sights - eye) @ planes[:, :3].T
        crossings = -outside / np.where(rates == 0, 1e-12, rates)
        entry = np.where(rates < 0, crossings, 0).max(axis=1)
        hidden |= entry < np.where(rates < 0, 1, crossings).min(axis=1).clip(max=1)
    return int(hidden.sum())
