"""A simulated arm is played with, and is then asked for towers."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ff_description.scene import Scene, upright
from ff_experiments.manipulation import trials
from ff_experiments.manipulation.teaching import GuidedArm, Lesson
from ff_experiments.tabletop import play
from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.world import OPEN
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.arrays import Floats
from ff_model.model import Model

SCENE = "cubes"

# A tower takes four moves at most, so this leaves time for every retry.
_LONGEST_SECONDS = 240


def heaped(scene: Scene, rng: np.random.Generator) -> dict[str, Floats]:
    """A (4, 4) pose for each cube: anywhere in its region, or on another, and turned at random."""
    places = play.heaps(list(scene.things), partial(_spot, scene, rng), _edge(scene), rng)
    return {name: upright(place, rng.uniform(-np.pi, np.pi)) for name, place in places.items()}


def played(arm: OfflineArm, rng: np.random.Generator, seconds: float = play.SECONDS) -> Lesson:
    """One unbroken take of a limp arm, in which the teacher moves and stacks cubes with no aim."""
    poses, cubes = heaped(arm.scene, rng), list(arm.scene.things)
    arm.reset(poses, int(rng.integers(2**31)))
    guided = GuidedArm(arm, cubes[0], _edge(arm.scene) / 5)
    teacher = Teacher(guided, rng)
    teacher.grip(OPEN)
    play.play(teacher, cubes, partial(_spot, arm.scene, rng), seconds)
    return Lesson(guided.take(teacher, "play"), poses, guided.path)


def draw(scene: Scene, rng: np.random.Generator) -> tuple[dict[str, Floats], dict[str, str]]:
    """The cubes' poses, and the goal of a tower in any order that does not stand yet."""
    goal = play.tower_goal(rng.permutation(list(scene.things)).tolist())
    while stands(scene, goal, poses := heaped(scene, rng)):
        pass
    return poses, goal


def attempt(arm: OfflineArm, model: Model, seed: int) -> tuple[trials.Trial, dict[str, str]]:
    """One trial, and its goal."""
    (first, goal), policy = draw(arm.scene, np.random.default_rng(seed)), arm.policy(model)
    arm.reset(first, seed)
    policy.reset(goal=goal, force=True)
    return trials.run(arm, policy, round(_LONGEST_SECONDS * arm.rate)), goal


def stands(scene: Scene, goal: Mapping[str, str], poses: Mapping[str, Floats]) -> bool:
    """Whether a goal holds for (4, 4) poses."""
    return play.holds(goal, {name: pose[:3, 3] for name, pose in poses.items()}, _edge(scene))


def _edge(scene: Scene) -> float:
    return float(scene.thing().size[2])


def _spot(scene: Scene, rng: np.random.Generator) -> Floats:
    return scene.scatter(rng)[scene.thing().name][:2, 3]
