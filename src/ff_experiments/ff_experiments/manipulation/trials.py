"""Trying a behaviour on a simulated arm, in fresh placements and under random disturbances."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ff_description.scene import Scene
from ff_experiments.study import stream_trials
from ff_experiments.tasks.offline_arm import OfflineArm, Step
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.model import Model
from ff_model.policy import Policy
from ff_sim.imperfections import PERFECT, Imperfections
from ff_sim.simulator import Simulator

Poses = Mapping[str, Floats]
"""Each thing's true (4, 4) pose."""

Disturbance = Callable[[Simulator, str, np.random.Generator], Iterator[None]]
"""Given the first thing that is handled, it watches the simulator, and is resumed at each step."""

# A trial may take this many times as long as the behaviour, which leaves time for every retry.
_LONGEST = 10
_SETTLE_SECONDS = 1.0
# A worker keeps one arm for this many trials, since building one takes longer than a trial.
_BATCH = 5


class Bench(NamedTuple):
    """Where trials run: a robot's name or file, a scene, and the rig's faults."""

    robot: str
    scene: Scene
    imperfections: Imperfections = PERFECT


class Trial(NamedTuple):
    """Where the things began and ended, and the policy's reason if it said that it had failed.

    A `Recorder`'s trial that did not fail has its `episode`.
    """

    first: Poses
    last: Poses
    failure: str
    seconds: float
    episode: Any = None


def seed_of(seed: int, number: int) -> int:
    """The seed of one trial of a study, which shares none with a study of another seed."""
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])


def attempts(
    model: Model, behaviour: str, bench: Bench, seeds: Sequence[int], run: Callable[..., Trial]
) -> Iterator[Trial]:
    """One trial for each seed, on all cores. `run` is `attempt`, or is called like it."""
    batches = [
        (model, behaviour, bench, seeds[i : i + _BATCH], run) for i in range(0, len(seeds), _BATCH)
    ]
    return (trial for batch in stream_trials(_batch, batches, "Trials") for trial in batch)


def _batch(
    model: Model, behaviour: str, bench: Bench, seeds: Sequence[int], run: Callable[..., Trial]
) -> list[Trial]:
    arm = OfflineArm(bench.imperfections, robot=bench.robot, scene=bench.scene)
    return [run(arm, model, behaviour, seed) for seed in seeds]


def attempt(
    arm: OfflineArm,
    model: Model,
    behaviour: str,
    seed: int,
    disturbance: Disturbance | None = None,
    observer: Callable[[Step, Policy], None] = lambda *_: None,
) -> Trial:
    """Scatter the things, perform, and let all come to rest. `observer` sees each step."""
    rng, skill = np.random.default_rng(seed), model.skill(behaviour)
    arm.channels, arm.rate, policy = model.channels, model.rate, arm.policy(model)
    arm.reset(arm.scene.scatter(rng), seed)
    policy.reset(behaviour, force=True)
    thing = skill.task.name_of(skill.task.outcomes[0].handling.thing)
    watcher = disturbance(arm.simulator, thing, rng) if disturbance else iter(())

    def watch(step: Step, policy: Policy) -> None:
        observer(step, policy)
        next(watcher, None)

    return run(arm, policy, _LONGEST * skill.steps, watch)


def run(
    arm: OfflineArm,
    policy: Policy,
    steps: int,
    observer: Callable[[Step, Policy], None] = lambda *_: None,
) -> Trial:
    """Run a policy that was reset for at most some steps, and let all come to rest."""
    first, failure = arm.simulator.poses, "It did not end."
    try:
        for step in islice(arm.perform(policy), steps):
            observer(step, policy)
        failure *= policy.status != "succeeded"
    except InputError as error:
        failure = str(error)
    seconds = arm.simulator.time
    for _ in range(round(_SETTLE_SECONDS * arm.rate)):
        arm.advance()
    return Trial(first, arm.simulator.poses, failure, seconds)


def moved(simulator: Simulator, thing: str, rng: np.random.Generator) -> Iterator[None]:
    """At a random point of the reach, put the thing at another free place, 3 to 8 cm away."""
    place = simulator.poses[thing][:3, 3]
    due = rng.uniform(0.3, 0.9) * math.dist(simulator.hand[:3, 3], place)
    while math.dist(simulator.hand[:3, 3], place) > due:
        yield
    scene, poses = simulator.scene, simulator.poses
    while True:
        there = scene.scatter(rng)[thing][:3, 3]
        room = [scene.thing(n).distance(poses[n], there) for n in poses if n != thing]
        room.append(math.dist(simulator.hand[:3, 3], there))
        if 0.03 < math.dist(place, there) < 0.08 and min(room) > 2 * scene.thing(thing).radius:
            simulator.place(thing, there[:2], rng.uniform(-math.pi, math.pi))
            return


def knocked(simulator: Simulator, thing: str, rng: np.random.Generator) -> Iterator[None]:
    """Knock the thing from the gripper in a random direction, once it has gone 3 to 10 cm."""
    place, due = simulator.poses[thing][:3, 3], rng.uniform(0.03, 0.1)
    while math.dist(simulator.poses[thing][:3, 3], place) < due:
        yield
    bearing = rng.uniform(0, math.tau)
    simulator.knock(
        thing, rng.uniform(0.1, 0.3) * np.array([math.cos(bearing), math.sin(bearing), -1])
    )
