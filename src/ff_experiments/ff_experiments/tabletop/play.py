"""Playing with cubes, with no aim, and judging a tower of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.world import RATE
from ff_model.arrays import Floats

SECONDS = 180.0

Spot = Callable[[], Floats]
"""Draws an x and a y on the table."""

# In cubes: the room that a person leaves for the fingers.
_ROOM = 2.5


def play(teacher: Teacher, cubes: Sequence[str], spot: Spot, seconds: float = SECONDS) -> None:
    """Take a cube that bears none, and put it on another or on a free spot, again and again."""
    world, rng = teacher.world, teacher.rng
    while len(teacher.path) < seconds * RATE:
        places = {name: world.place(name) for name in cubes}
        tops = [
            a for a in cubes if not any(is_on(b, places[a], world.cube) for b in places.values())
        ]
        name, *others = rng.permutation(tops).tolist()
        over = max(places[other][2] for other in cubes if other != name)
        if others and rng.random() < 0.6:
            yaw = math.remainder(world.yaw(others[0]), math.pi / 2)
            teacher.carry(name, places[others[0]] + [0, 0, world.cube], yaw, over)
        else:
            end = np.append(free_spot(spot, list(places.values()), world.cube), world.cube / 2)
            teacher.carry(name, end, rng.uniform(-0.7, 0.7), over)
        teacher.wait(0, 1)


def free_spot(spot: Spot, taken: Sequence[Floats], cube: float) -> Floats:
    """An x and a y with room for the fingers beside all the places that are `taken`."""
    while True:
        found = spot()
        if all(math.dist(found, place[:2]) > _ROOM * cube for place in taken):
            return found


def heaps(
    cubes: Sequence[str], spot: Spot, cube: float, rng: np.random.Generator
) -> dict[str, Floats]:
    """A place, (3,), for each cube: on the table, or a little askew on another."""
    places: dict[str, Floats] = {}
    last = None
    for name in rng.permutation(cubes).tolist():
        if last is not None and rng.random() < 0.4:
            last = last + np.append(rng.normal(0, cube / 15, 2), cube)
        else:
            last = np.append(free_spot(spot, list(places.values()), cube), cube / 2)
        places[name] = last
    return {name: places[name] for name in cubes}


def is_on(place: Floats, below: Floats, cube: float) -> bool:
    """Whether a cube at a place rests on one at another."""
    return math.dist(place[:2], below[:2]) < cube / 2 and abs(place[2] - below[2] - cube) < cube / 8


def tower_goal(order: Sequence[str]) -> dict[str, str]:
    """The goal of a tower, from its foot to its top."""
    return {upper: lower for lower, upper in pairwise(order)}


def holds(goal: Mapping[str, str], places: Mapping[str, Floats], cube: float) -> bool:
    """Whether each cube of a goal rests on the one that it names."""
    return all(is_on(places[upper], places[lower], cube) for upper, lower in goal.items())
