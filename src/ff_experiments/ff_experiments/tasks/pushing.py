"""A push that is taught once, sloppily, and then asked for all over the table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_description.kinematics import InverseKinematics
from ff_description.scene import Scene
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_experiments.tasks.paper_task import LEFT, ScriptedPath, plan_lesson, sloppy
from ff_model.arrays import Floats
from ff_model.data.recording import Recording, bridge_gaps

GOOD_PUSH = 0.02
"""A push succeeds if it leaves the object this many metres from its goal, or fewer."""

# All that the camera sees. The arm reaches less.
_TABLE = ((0.08, -0.22), (0.37, 0.12))
# The object is put down beside the paddle at home, and not on it.
_CLEAR_OF_HOME = 0.065


class Placement(NamedTuple):
    """Where the object lies, and where it is moved once the hand is `share` of the way there."""

    first: Floats
    last: Floats
    share: float

    def is_due(self, hand: Floats, scene: Scene) -> bool:
        """Whether the hand has come near enough for the object to be moved."""
        return bool(norm(hand - self.first) < (1 - self.share) * norm(scene.home - self.first))

    def miss(self, found: Floats, scene: Scene) -> float:
        """How far the object ended from 100 mm to the left of where it was put."""
        return float(norm(found - self.last - np.subtract(LEFT, scene.thing().start)))


def lessons(scene: Scene, rng: np.random.Generator) -> Iterator[ScriptedPath]:
    """Sloppy takes of the push, in the table's centre, that do push the object to its goal."""
    centre = np.array(scene.thing().start)
    while True:
        lesson, arm = sloppy(plan_lesson("AO PO HO", scene, rng), rng), OfflineArm()
        arm.teach("push", lesson)
        if Placement(centre, centre, 0).miss(arm.object, scene) < GOOD_PUSH / 2:
            yield lesson


def placement(seed: int, moved: bool) -> Placement:
    """A random place where the push can be done, and if it is `moved` another, 3 to 6 cm away."""
    rng = np.random.default_rng(seed)
    while True:
        first, angle = rng.uniform(*_TABLE), rng.uniform(0, 2 * np.pi)
        last = first + moved * rng.uniform(0.03, 0.06) * np.array([np.cos(angle), np.sin(angle)])
        if _can_be_pushed(first) and (not moved or _can_be_pushed(last)):
            return Placement(first, last, rng.uniform(0.1, 0.5))


def shifted(take: Recording, place: Floats, arm: OfflineArm) -> Recording:
    """A take whose joints lead the hand along its path, shifted to an object at (2,) `place`."""
    chain, values = arm.chain, bridge_gaps(take.values)
    offset = np.append(place - values[0, -2:], 0)
    joints = values[:, : len(chain.names)]
    reach = InverseKinematics(chain).reach
    values[:, : len(chain.names)] = [reach(chain.hand(own) + offset, own) for own in joints]
    return replace(take, values=values)


def _can_be_pushed(place: Floats) -> bool:
    """Whether a tidy teacher, who begins right behind the object, can push it there."""
    arm = OfflineArm()
    if norm(place - arm.scene.home) < _CLEAR_OF_HOME:
        return False
    scene = replace(arm.scene, home=(place[0], place[1] - 0.05))
    take = arm.teach("", plan_lesson("PO", scene, np.random.default_rng(0), (place[0], place[1])))
    seen = np.isfinite(take.values[[0, -1], -2:]).all()
    return bool(seen and Placement(place, place, 0).miss(arm.object, scene) < GOOD_PUSH)
