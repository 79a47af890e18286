"""The lower level on-line for moves: it runs an operator's motion on whichever things are named."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.control.controller import Binding, Controller, Motion
from ff_model.control.recognition import Recalled, surprise_of
from ff_model.control.signals import BottomUp, TopDown
from ff_model.data.rotations import IDENTITY
from ff_model.following.hand_path import highest_near
from ff_model.relations.repertoire import Manner, Move
from ff_model.relations.sightings import Sightings, poses_in
from ff_model.skills.library import SkillLibrary
from ff_model.skills.skill import Skill
from ff_model.task import slots
from ff_model.task.paths import Pose
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_description.scene import Scene


class MoveController:
    """Like `Controller`, whose arguments it takes, for plans that have a `move`."""

    def __init__(
        self,
        model: SkillLibrary,
        max_speeds: Mapping[str, float] | None = None,
        grippers: Sequence[str] = (),
        imagining: bool = False,
        scene: "Scene | None" = None,
        robot: Chain | None = None,
    ) -> None:
        self._model, self._library, self._imagining = model, model.moves, imagining
        skills = self._library.skills
        self.controller = Controller(skills, None, max_speeds, grippers, imagining, scene, robot)
        self._theirs = [i for i, name in enumerate(skills.channels) if name in model.channels]
        self._ours = [model.channels.index(skills.channels[i]) for i in self._theirs]
        self._skill = self._library.skill(0)
        self._poses: dict[str, Pose] = {}
        self._skills: dict[tuple[object, ...], Skill] = {}
        self._run, self._ceiling = 0, -np.inf
        self._forecast = np.full(len(model.channels), np.nan)
        self._rest: Floats | None = None

    def step(
        self, measured: Floats, plan: TopDown | None, others: Sightings | None = None
    ) -> tuple[BottomUp, Motion]:
        """One period, as `Controller.step`. The arm holds still until there is a plan."""
        body = self._model.body
        seen = {} if self._imagining and self._poses else poses_in(body, measured, others or {})
        self._poses |= seen
        if plan is None or (move := plan.move) is None:
            self._rest = measured if self._rest is None else self._rest
            still = Motion(np.arange(3) / self._model.rate, np.array([self._rest] * 3), measured)
            return BottomUp(Recalled(0, 0, 0.0), 0.0), still
        if plan.run != self._run:
            # What is hidden now is taken to lie where it was last known to.
            self._run, seen = plan.run, self._poses
            self._take_up(move, plan.join, body.hand(measured)[0])
        if plan.paused:
            seen = {}  # The hand must not follow a thing that a person is moving.
        binding = Binding(
            self._skill, slots.row_of(seen.get(move.thing), self._place(move, seen)), self._ceiling
        )
        avoided = self._poses if body.roles.joints else {}
        obstacles = {name: self._numbers(pose) for name, pose in avoided.items()}
        evidence, motion = self.controller.step(self._to_theirs(measured), plan, obstacles, binding)
        follower = self.controller.follower
        if follower and (pose := follower.beliefs[slots.THING].pose):
            self._poses[move.thing] = pose._replace(turn=self._poses[move.thing].turn)
        targets, forecast = np.array([measured] * 3), measured.copy()
        targets[:, self._ours] = motion.targets[:, self._theirs]
        forecast[self._ours] = motion.forecast[self._theirs]
        for thing in (each for each in body.roles.things if each.name in self._poses):
            body.write(forecast, thing, self._poses[thing.name].place, None)
        # The operators' networks may have more PB units than the model's, or fewer.
        biases = np.zeros((1, self._model.primitives.codes.shape[1]))
        biases[:, : evidence.biases.shape[1]] = evidence.biases[-1:, : biases.shape[1]].sum(axis=0)
        surprise, self._forecast = surprise_of(self._model, measured, self._forecast), forecast
        return replace(evidence, surprise=surprise, biases=biases), Motion(
            motion.times, targets, forecast
        )

    def commands(self, targets: Floats, measured: Floats) -> Floats:
        """A row of targets on the scales of the takes' commands."""
        sent = targets.copy()
        own = self._skill.scales.commands(self._to_theirs(targets), self._to_theirs(measured))
        sent[self._ours] = own[self._theirs]
        return sent

    def _to_theirs(self, row: Floats) -> Floats:
        """A row of the model's channels, as one of the operators' own."""
        theirs = np.full(len(self._library.skills.channels), np.nan)
        theirs[self._theirs] = row[self._ours]
        return theirs

    def _numbers(self, pose: Pose) -> list[float]:
        body = self._model.body
        place = (pose.place - body.origin)[: 2 if pose.place[2] == body.floor else 3].tolist()
        return place if pose.turn is IDENTITY else [*place, *slots.quaternion_of(pose.turn)]

    def _take_up(self, move: Move, step: int, hand: Floats) -> None:
        key = move.operator, move.thing, move.target, move.touches
        if key not in self._skills:
            skill = self._library.skill(move.operator)
            self._skills[key] = replace(skill, task=slots.named(skill.task, *key[1:]))
        self._skill, poses = self._skills[key], self._poses
        repertoire, task = self._library.repertoire, self._skill.task
        operator, end = repertoire.operators[move.operator], self._place(move, poses)
        self._ceiling = -np.inf
        if operator.manner == Manner.CARRY and end and move.thing in poses:
            near, own = TASK.near * repertoire.size, task.outcomes[-1].handling
            way = np.array([hand, poses[move.thing].place, end.place])
            lying = [
                pose.place for name, pose in poses.items() if name != move.thing or step < own.start
            ]
            lifted = task.paths.hand[own.start : own.release, 2].max() - own.before.place[2]
            self._ceiling = highest_near(way, np.reshape(lying, (-1, 3)), near) + min(near, lifted)

    def _place(self, move: Move, seen: Mapping[str, Pose]) -> Pose | None:
        """Where the thing is to end, turned as its target is."""
        if move.target:
            target = seen.get(move.target)
            return target and Pose(target.place + move.end, target.turn)
        operator, task = self._library.repertoire.operators[move.operator], self._skill.task
        if operator.manner == Manner.WORK and move.thing in self._poses:
            return Pose(move.end, self._poses[move.thing].turn)
        return Pose(move.end, task.paths.pose(slots.PLACE, 0).turn)
