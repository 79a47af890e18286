"""The tasks: their things, two of which lie idle, how each is taught, and when it is done."""

import math
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.world import CUBE, OPEN, Thing, World
from ff_model.arrays import Floats

TABLE = ((0.25, -0.25), (0.6, 0.25))
WIDEST_TURN = math.radians(50)
_APART = 0.14
_IDLE = {"mug": "puck", "eraser": "cube"}


class Task(NamedTuple):
    """`things` maps names to kinds. The first is the one that the hand goes to first."""

    things: Mapping[str, str]
    teach: Callable[[Teacher], None]
    done: Callable[[World], bool]

    def lay_out(self, rng: np.random.Generator) -> dict[str, Thing]:
        """Anywhere on the table and turned, with room for what slides."""
        kinds = {**self.things, **_IDLE}
        while True:
            places, yaws = (
                rng.uniform(*TABLE, (len(kinds), 2)),
                rng.uniform(-1, 1, len(kinds)) * WIDEST_TURN,
            )
            first, slide = next(iter(kinds.values())), places[:0]
            if first == "drawer":
                slide = np.linspace(places[0], places[0] - 0.14 * _heading(yaws[0]), 5)
            elif first == "puck":
                places[1] = places[0] + rng.uniform(_APART, 0.22) * _heading(
                    rng.uniform(-1, 1) * WIDEST_TURN
                )
                slide = np.linspace(1.4 * places[0] - 0.4 * places[1], places[1], 8)
            clear = all(
                norm(slide - place, axis=1).min(initial=1) > 0.1 for place in places[-len(_IDLE) :]
            )
            if clear and all(math.dist(*pair) >= _APART for pair in combinations(places, 2)):
                poses = zip(kinds.items(), places.tolist(), yaws.tolist(), strict=True)
                return {name: Thing(kind, x, y, yaw) for (name, kind), (x, y), yaw in poses}


def _heading(yaw: float) -> Floats:
    return np.array([math.cos(yaw), math.sin(yaw)])


def rests(world: World, name: str, on: str, height: float, within: float) -> bool:
    x, y, z = world.place(name) - world.place(on)
    return bool(math.hypot(x, y) < within and abs(z - height) < 0.008)


def _in_bowl(world: World) -> bool:
    return rests(world, "cube", "bowl", CUBE / 2, 0.055)


def _stacked(world: World, name: str = "cube") -> bool:
    return rests(world, name, "block", CUBE, CUBE / 2) and world.hand[4] > CUBE + 0.01


def _lift(teacher: Teacher) -> None:
    teacher.grasp("cube")
    teacher.rise()


def _two(teacher: Teacher) -> None:
    teacher.put("cube", "bowl", CUBE)
    teacher.put("die", "block", CUBE)
    teacher.go_home()


def _open_drawer(teacher: Teacher) -> None:
    world = teacher.world
    teacher.grasp("drawer", sides=1)
    teacher.go(world.hand[:3] - np.append(0.12 * _heading(world.yaw("drawer")), 0), careful=True)
    teacher.grip(OPEN)
    teacher.rise()


TASKS = {
    "lift": Task({"cube": "cube"}, _lift, lambda world: bool(world.place("cube")[2] > 0.08)),
    "bowl": Task({"cube": "cube", "bowl": "bowl"}, lambda t: t.put("cube", "bowl", CUBE), _in_bowl),
    "stack": Task(
        {"cube": "cube", "block": "cube"}, lambda t: t.put("cube", "block", CUBE), _stacked
    ),
    "two": Task(
        {"cube": "cube", "bowl": "bowl", "die": "cube", "block": "cube"},
        _two,
        lambda world: _in_bowl(world) and _stacked(world, "die"),
    ),
    "push": Task(
        {"puck": "puck", "goal": "spot"},
        lambda teacher: teacher.push("puck", "goal"),
        lambda world: rests(world, "puck", "goal", 0.012, 0.03),
    ),
    "drawer": Task(
        {"drawer": "drawer"},
        _open_drawer,
        lambda world: bool(world.data.joint("drawer").qpos[0] > 0.09),
    ),
}
