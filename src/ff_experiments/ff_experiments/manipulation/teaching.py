"""The sloppy teacher at a simulated arm: it puts one thing on or into another."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ff_description.scene import Scene
from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.world import OPEN, RATE
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.recording import Recording
from ff_sim.guiding import hand_yaw
from ff_sim.simulator import PERIOD

# A thing that lies higher than this above what would support it is still held, or leans.
_RESTING = 0.004


class Put(NamedTuple):
    """The task of putting a thing on or into another."""

    thing: str
    onto: str

    def is_done(self, scene: Scene, poses: Mapping[str, Floats]) -> bool:
        """Whether, in (4, 4) poses, the other stands and the thing rests within its outline."""
        place, below = poses[self.thing][:3, 3], poses[self.onto][:3, 3]
        inside = math.dist(place[:2], below[:2]) < scene.thing(self.onto).size[:2].min() / 2
        rises = place[2] - below[2] - self.height(scene), below[2] - scene.thing(self.onto).place[2]
        return bool(inside and np.abs(rises).max() < _RESTING)

    def height(self, scene: Scene) -> float:
        """The metres between their centres when it is done."""
        onto = scene.thing(self.onto)
        rested = scene.rested(self.thing, onto.start, 0.0, {self.onto: onto.pose})
        return float(rested[2, 3] - onto.place[2])


INTO_BOWL = Put("cube", "bowl")


class Lesson(NamedTuple):
    """A take, and what repeats it: the things' first poses, and the fields of a GuideHand."""

    take: Recording
    poses: Mapping[str, Floats]
    path: dict[str, list[float]]


def lessons(
    arm: OfflineArm, task: Put, name: str, rng: np.random.Generator, clearance: float = 0.0
) -> Iterator[Lesson]:
    """Takes of a limp arm, each in a fresh placement. Like a person, it keeps those that work."""
    while True:
        poses = arm.scene.scatter(rng)
        arm.reset(poses, int(rng.integers(2**31)))
        guided = GuidedArm(arm, task.thing, clearance)
        teacher = Teacher(guided, rng)
        teacher.wait(0, 2)
        teacher.grip(OPEN)
        teacher.put(task.thing, task.onto, task.height(arm.scene))
        teacher.go(teacher.path[0][:3], teacher.path[0][3])
        teacher.wait(0.3, 2)
        if task.is_done(arm.scene, arm.simulator.poses):
            yield Lesson(guided.take(teacher, name), poses, guided.path)


class GuidedArm:
    """An OfflineArm as the teacher sees it: see `Guided`. The hand is where it holds the thing.

    While the gripper is open, a fixed jaw stays `clearance` metres off the thing.
    """

    def __init__(self, arm: OfflineArm, thing: str, clearance: float = 0.0) -> None:
        assert arm.chain.gripper is not None
        self._arm, self._gripper = arm, arm.chain.gripper
        self.cube = float(arm.scene.thing(thing).size[1])
        self._off_centre = float(self._gripper.centre(self.cube))
        self._clearance = float(self._gripper.centre(self.cube + 2 * clearance)) - self._off_centre
        self._target, self._row = self.hand, arm.advance()
        self.path: dict[str, list[float]] = {key: [] for key in ("times", *"xyz", "yaw", "opening")}

    @property
    def hand(self) -> Floats:
        simulator = self._arm.simulator
        place = simulator.hand[:3] @ [0, self._off_centre, 0, 1]
        width = self._gripper.width(simulator.positions[-1])
        return np.array([*place, hand_yaw(simulator.hand), width])

    def place(self, name: str) -> Floats:
        return self._arm.simulator.poses[name][:3, 3]

    def yaw(self, name: str) -> float:
        return rotations.yaw(self._arm.simulator.poses[name])

    def is_round(self, name: str) -> bool:
        return not self._arm.scene.thing(name).symmetry

    def step(self, target: Floats) -> None:
        ticks = np.linspace(self._target, target, 1 + round(1 / RATE / PERIOD))[1:]
        self._target, self._row = target, self._arm.advance(map(self._pull, ticks))
        place, yaw, grip = self._pull(target)
        values = (len(self.path["times"]) / RATE, *place, yaw, self._gripper.opening(grip))
        for own, value in zip(self.path.values(), values, strict=True):
            own.append(float(value))

    def observe(self) -> dict[str, float]:
        return dict(zip(self._arm.channels, self._row.tolist(), strict=True))

    def take(self, teacher: Teacher, name: str) -> Recording:
        """What a teacher has shown with this arm."""
        arm = self._arm
        return replace(teacher.recording(name, limp=True), joints=arm.names, robot=arm.chain)

    def _pull(self, target: Floats) -> tuple[Floats, float, float]:
        """The arguments of `Simulator.guide` for a (5,) hand."""
        closing = rotations.about_z(target[3])[:, 1]
        closing *= np.sign(closing @ self._arm.simulator.hand[:3, 1])
        # A person opens the fingers by as much as the thing needs.
        width = target[4] / OPEN * 2 * self.cube if target[4] else -math.inf
        grip = float(self._gripper.position(width))
        aside = self._off_centre + self._clearance * np.clip(2 * target[4] / OPEN - 1, 0, 1)
        return target[:3] - aside * closing, float(target[3]), grip
