"""Teaching a task, and trying the policy on it in fresh placements."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_experiments.tabletop.catalogue import TASKS
from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.world import OPEN, RATE, Sensing, World, target_of
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.policy import RUNNING, Policy

_LONGEST_SECONDS = 240


class Setup(NamedTuple):
    """An arm and its camera."""

    limp: bool = False
    lag: float = 0.08
    sensing: Sensing = Sensing()

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "Setup":
        """Limp or teleoperated, with quick or slow servos, and a camera that is good or less so."""
        sensing = Sensing(rng.uniform(0, 0.002), rng.uniform(0, 0.03), rng.random() < 0.3)
        return cls(rng.random() < 0.5, rng.uniform(0.04, 0.2), sensing)


class Trial(NamedTuple):
    """Whether the task was really `done`, and what the policy said."""

    done: bool
    status: str
    reason: str
    seconds: float


def new_world(task: str, setup: Setup, rng: np.random.Generator) -> World:
    return World(TASKS[task].lay_out(rng), setup.sensing, setup.lag, rng)


def teach(task: str, setup: Setup, count: int, rng: np.random.Generator) -> list[Recording]:
    """Record `count` successful takes of one of TASKS, each in another placement."""

    def takes() -> Iterator[Recording]:
        while True:
            world = new_world(task, setup, rng)
            teacher = Teacher(world, rng)
            teacher.wait(0, 3)
            TASKS[task].teach(teacher)
            teacher.wait(0.3, 3)
            if TASKS[task].done(world):
                yield teacher.recording(task, setup.limp)

    return list(islice(takes(), count))


def attempt(
    policy: Policy,
    task: str,
    world: World,
    disturb: Callable[[Floats], Floats] = lambda target: target,
) -> Trial:
    """Perform one of TASKS. See `run`."""
    policy.reset(task)
    return run(policy, world, TASKS[task].done, disturb)


def run(
    policy: Policy,
    world: World,
    is_done: Callable[[World], bool],
    disturb: Callable[[Floats], Floats] = lambda target: target,
) -> Trial:
    """Run a policy until it ends. `disturb` sees each target, and returns the one to obey."""
    steps = 0
    while policy.status == RUNNING and steps < _LONGEST_SECONDS * RATE:
        world.step(disturb(target_of(policy.step(world.observe()))))
        steps += 1
    return Trial(is_done(world), policy.status, policy.reason, steps / RATE)


def disturbance(kind: str, world: World, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A function for `attempt` that disturbs the first thing once, at a random point.

    `kind` is "moved" (by 3 to 7 cm, in mid-reach), "dropped" (the gripper opens in mid-carry), or
    "" for no disturbance.
    """
    name = next(iter(world.things))
    start, angle = world.place(name), rng.uniform(0, 2 * np.pi)
    gap = rng.uniform(0.15, 0.8) * norm(start - world.hand[:3])
    by, carried = (
        rng.uniform(0.03, 0.07) * np.array([np.cos(angle), np.sin(angle)]),
        rng.uniform(0.03, 0.1),
    )
    due, slack = bool(kind), 0

    def disturb(target: Floats) -> Floats:
        nonlocal due, slack
        if due and kind == "moved" and norm(start - world.hand[:3]) < gap:
            due = False
            world.shift(name, by)
        if due and kind == "dropped" and norm(world.place(name) - start) > carried:
            due, slack = False, 6
        slack = max(0, slack - 1)
        return np.append(target[:4], OPEN) if slack else target

    return disturb
