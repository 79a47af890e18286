"""An arm that is told its hand's pose."""

import math

import numpy as np

from ff_model.actuation.demand import ArmCommand, Demand, part_of
from ff_model.actuation.lag import LagCompensator, lag_of
from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Floats
from ff_model.following.follower import Follower
from ff_model.skills.skill import Skill
from ff_model.skills.strides import HandPose
from ff_model.task.settings import TASK
from ff_model.task.task import Task


class HandArm:
    """Leads the hand along the path that was measured in the lessons. See `Arm` for the methods."""

    def __init__(self, skill: Skill, measured: Floats, imagining: bool) -> None:
        self._body, self._imagining = skill.task.body, imagining
        self._compensator = LagCompensator(skill.strides.length, skill.servo_share)
        self._command = HandPose(*self._body.hand(measured))
        self._hand = self._command.place
        self.off, self._limit, self._arrived = 0.0, math.inf, False
        self._waited = 0

    @property
    def hand(self) -> Floats:
        return self._command.place

    @property
    def settled(self) -> bool:
        return self._arrived and self.off <= self._limit

    def join(self) -> None:
        self._arrived = False

    def is_held(
        self, measured: Floats, hand: Floats, skill: Skill, follower: Follower | None, step: int
    ) -> bool:
        task, touching = skill.task, bool(follower and follower.touching)
        self._hand, self.off = hand, math.dist(hand.tolist(), self._command.place.tolist())
        # Once the things are where they belong, it does not matter just where the hand rests.
        exact = step == skill.steps and not (task.outcomes and task.ends_freely)
        self._limit = (
            math.inf if touching else (TASK.outcome if exact else TASK.near) * task.paths.size
        )
        self._compensator.observe(
            hand, self._command.place, touching or exact, skill.strides.length
        )
        return self.off > self._limit

    def speed_share(self, follower: Follower | None, step: int, starting: bool) -> float:
        if follower and self._awaits_arrival(follower.task, step):
            return 0.0
        if follower is None or follower.conditions.tactics.literal:
            return 1.0
        return min(1.0, max(ACTUATION.least_speed_share, 2 - self.off / follower.task.leeway[step]))

    def _awaits_arrival(self, task: Task, step: int) -> bool:
        """Whether the hand is still short of the end of a handling, and gets time to reach it."""
        ending = any(outcome.handling.release == step for outcome in task.outcomes)
        self._waited = self._waited + 1 if ending else 0
        patient = 0 < self._waited <= ACTUATION.arrival_seconds * task.paths.rate
        return patient and self.off > TASK.still * task.paths.size

    def out_of_reach(self, follower: Follower, step: int) -> str:
        return ""

    def lead(self, demand: Demand) -> ArmCommand:
        body, last, skill, pose = self._body, self._command, demand.skill, self._body.roles.hand
        assert pose is not None
        self._command, share = demand.chase(last, demand.rows)
        self._arrived = share > 0
        told, effort, literal = self._command.place, None, False
        if skill.limp_hand:
            target = part_of(demand.targets, share)
        else:
            # A row's command was sent on seeing it, and so belongs with the next row's place.
            target, effort = demand.targets[0].copy(), self._effort(demand, share)
            literal = bool(demand.follower and demand.follower.conditions.tactics.literal)
        if not self._imagining:
            stride = demand.speed * skill.taught_stride
            carrying = bool(demand.follower and demand.follower.carrying)
            told = self._compensator.ahead(
                self._hand, last.place, told, effort, not literal, stride, carrying
            )
        forecast = part_of(demand.rows, share)
        body.write(target, pose, told, self._command.turn)
        body.write(forecast, pose, *self._command)
        return ArmCommand(share, np.array([target, target, target]), forecast)

    def _effort(self, demand: Demand, share: float) -> Floats:
        """What the lesson's command had beyond the lead that its motion needed."""
        pose, (step, later, _), follower = self._body.roles.hand, demand.steps, demand.follower
        assert pose is not None
        places = self._body.position(demand.rows, pose)
        lead = (1 + lag_of(demand.skill.servo_share)) / max(later - step, 1e-9)
        effort = (
            self._body.position(demand.targets[0], pose)
            - places[0]
            - lead * (places[1] - places[0])
        )
        if follower is not None:
            effort = follower.frames.at(step).turn @ effort
        # Against a thing the effort is a force, and is kept. In the air it scales with the speed.
        pressing = (
            follower and follower.touching and not demand.grasping
        ) or step == demand.skill.steps
        return effort if pressing else effort * (share * (later - step))
