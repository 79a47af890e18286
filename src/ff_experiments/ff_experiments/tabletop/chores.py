"""Tasks whose moves depend on how the things lie: they branch, loop, skip, or need a plan."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from ff_experiments.tabletop import play
from ff_experiments.tabletop.catalogue import TABLE, WIDEST_TURN, rests
from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.trials import Setup, Trial, run
from ff_experiments.tabletop.world import CUBE, Thing, World
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.policy import Policy

NAME = "chore"

_CUBES = ("red", "green", "blue")
# The metres that each kind of thing needs around its middle, for the fingers too.
_RADII = {"cube": 0.05, "puck": 0.05, "bowl": 0.09, "tray": 0.14}
_WIDE_TABLE = ((0.2, -0.33), (0.62, 0.33))


class Chore(NamedTuple):
    """How a chore is shown, and how one trial of a policy goes."""

    teach: Callable[[Setup, np.random.Generator], list[Recording]]
    attempt: Callable[[Policy, Setup, np.random.Generator], Trial]
    asks_for_goal: bool = False


def _scatter(kinds: dict[str, str], rng: np.random.Generator) -> dict[str, Thing]:
    things: dict[str, Thing] = {}
    for name, kind in sorted(kinds.items(), key=lambda each: -_RADII[each[1]]):
        while name not in things:
            x, y = rng.uniform(*_WIDE_TABLE).tolist()
            if all(
                math.dist((x, y), t[1:3]) > _RADII[kind] + _RADII[t.kind] for t in things.values()
            ):
                things[name] = Thing(kind, x, y, rng.uniform(-1, 1) * WIDEST_TURN)
    return {name: things[name] for name in kinds}


def _world(things: dict[str, Thing], setup: Setup, rng: np.random.Generator) -> World:
    return World(things, setup.sensing, setup.lag, rng)


def _take(
    new_world: Callable[[], World],
    show: Callable[[Teacher, World], None],
    is_done: Callable[[World], bool],
    setup: Setup,
    rng: np.random.Generator,
) -> Recording:
    """Like a person, the teacher keeps a take only if it worked."""
    while True:
        world = new_world()
        teacher = Teacher(world, rng)
        teacher.wait(0.5, 3)
        show(teacher, world)
        teacher.wait(0.3, 3)
        if is_done(world):
            return teacher.recording(NAME, setup.limp)


def _spot(rng: np.random.Generator) -> Floats:
    return rng.uniform(*TABLE)


def _blocked_world(blocked: bool, setup: Setup, rng: np.random.Generator) -> World:
    """A cube that is to go on a base, and a block that lies on that base or anywhere else."""
    things = _scatter({"cube": "cube", "base": "cube", "block": "cube", "mug": "puck"}, rng)
    if blocked:
        x, y = np.add(things["base"][1:3], rng.normal(0, 0.004, 2))
        things["block"] = things["block"]._replace(x=x, y=y, raised=CUBE)
    return _world(things, setup, rng)


def _is_on_base(world: World) -> bool:
    return rests(world, "cube", "base", CUBE, CUBE / 2)


def _teach_branch(setup: Setup, rng: np.random.Generator) -> list[Recording]:
    def show(teacher: Teacher, world: World) -> None:
        if world.place("block")[2] > CUBE:
            spot = play.free_spot(
                partial(_spot, rng), [*map(world.place, world.things)], 1.3 * CUBE
            )
            teacher.carry("block", np.append(spot, CUBE / 2), None, CUBE / 2)
        teacher.put("cube", "base", CUBE)

    worlds = (partial(_blocked_world, blocked, setup, rng) for blocked in (False, True))
    return [_take(each, show, _is_on_base, setup, rng) for each in worlds]


def _attempt_branch(policy: Policy, setup: Setup, rng: np.random.Generator) -> Trial:
    blocked = bool(rng.random() < 0.5)
    world = _blocked_world(blocked, setup, rng)
    block = world.place("block")
    policy.reset(NAME)
    return run(policy, world, lambda w: _is_on_base(w) and (blocked or _stayed(w, "block", block)))


def _stayed(world: World, name: str, place: Floats) -> bool:
    return math.dist(world.place(name), place) < CUBE / 2


def _tray_world(cubes: int, inside: int, setup: Setup, rng: np.random.Generator) -> World:
    """Some cubes, of which a person has put some in the tray already."""
    names = [f"cube{number}" for number in range(1, cubes + 1)]
    world = _world(
        _scatter({"tray": "tray", "mug": "puck"} | dict.fromkeys(names, "cube"), rng), setup, rng
    )
    for name in rng.choice(names, inside, replace=False).tolist():
        world.set_down(name, _spot_in_tray(world, rng))
    return world


def _spot_in_tray(world: World, rng: np.random.Generator) -> Floats:
    """The roomiest of a few spots, as a person would choose at a glance."""
    spots = world.place("tray")[:2] + rng.uniform(-0.045, 0.045, (4, 2))
    cubes = [world.place(name)[:2] for name in world.things if name.startswith("cube")]
    return max(spots, key=lambda spot: min(math.dist(spot, cube) for cube in cubes))


def _outside(world: World) -> list[str]:
    tray = world.place("tray")
    cubes = [name for name in world.things if name.startswith("cube")]
    return [
        n
        for n in cubes
        if math.dist(world.place(n)[:2], tray[:2]) > 0.11 or world.place(n)[2] > 3 * CUBE
    ]


def _teach_loop(setup: Setup, rng: np.random.Generator) -> list[Recording]:
    def show(teacher: Teacher, world: World) -> None:
        for name in rng.permutation(_outside(world)).tolist():
            teacher.carry(name, np.append(_spot_in_tray(world, rng), CUBE / 2), None, CUBE)

    worlds = (partial(_tray_world, cubes, 0, setup, rng) for cubes in (2, 3))
    return [_take(each, show, lambda world: not _outside(world), setup, rng) for each in worlds]


def _attempt_loop(policy: Policy, setup: Setup, rng: np.random.Generator) -> Trial:
    world = _tray_world(5, 0, setup, rng)
    mug = world.place("mug")
    policy.reset(NAME)
    return run(policy, world, lambda w: not _outside(w) and _stayed(w, "mug", mug))


def _attempt_skip(policy: Policy, setup: Setup, rng: np.random.Generator) -> Trial:
    """It fails if a cube that was in the tray already is lifted."""
    world, lifted = _tray_world(3, int(rng.integers(1, 3)), setup, rng), False
    inside = [f"cube{number}" for number in (1, 2, 3) if f"cube{number}" not in _outside(world)]

    def watch(target: Floats) -> Floats:
        nonlocal lifted
        lifted = lifted or any(world.place(name)[2] > 1.25 * CUBE for name in inside)
        return target

    policy.reset(NAME)
    return run(policy, world, lambda w: not (_outside(w) or lifted), watch)


def _heaped_world(cubes: Sequence[str], setup: Setup, rng: np.random.Generator) -> World:
    places = play.heaps(cubes, partial(_spot, rng), CUBE, rng)
    things = {
        name: Thing("cube", x, y, rng.uniform(-1, 1) * WIDEST_TURN, z - CUBE / 2)
        for name, (x, y, z) in places.items()
    }
    return _world(things, setup, rng)


def _teach_play(setup: Setup, rng: np.random.Generator) -> list[Recording]:
    teacher = Teacher(_heaped_world(_CUBES, setup, rng), rng)
    play.play(teacher, _CUBES, partial(_spot, rng))
    return [teacher.recording(NAME, setup.limp)]


def _attempt_tower(robbed: bool, policy: Policy, setup: Setup, rng: np.random.Generator) -> Trial:
    """A tower in any order, from any start that is not that tower."""
    goal = play.tower_goal(rng.permutation(_CUBES).tolist())

    def is_built(world: World) -> bool:
        return play.holds(goal, {name: world.place(name) for name in _CUBES}, CUBE)

    world = next(w for w in (_heaped_world(_CUBES, setup, rng) for _ in count()) if not is_built(w))
    thief = _rob(world, *next(iter(goal.items())), rng) if robbed else iter(())

    def watch(target: Floats) -> Floats:
        next(thief, None)
        return target

    policy.reset(goal=goal)
    return run(policy, world, is_built, watch)


def _rob(world: World, upper: str, lower: str, rng: np.random.Generator) -> Iterator[None]:
    """Some time after a cube is in its place, put it back on the table, unless it bears another."""

    def is_free() -> bool:
        place, others = (
            world.place(upper),
            [world.hand[:3], *map(world.place, set(_CUBES) - {upper, lower})],
        )
        return play.is_on(place, world.place(lower), CUBE) and all(
            math.dist(place, other) > 1.5 * CUBE for other in others
        )

    for _ in range(1 + rng.integers(40)):
        yield
        while not is_free():
            yield
    taken = [*map(world.place, _CUBES), world.hand]
    world.set_down(upper, play.free_spot(partial(_spot, rng), taken, CUBE))


CHORES = {
    "branch": Chore(_teach_branch, _attempt_branch),
    "loop": Chore(_teach_loop, _attempt_loop),
    "skip": Chore(_teach_loop, _attempt_skip),
    "tower": Chore(_teach_play, partial(_attempt_tower, False), True),
    "robbed_tower": Chore(_teach_play, partial(_attempt_tower, True), True),
}
