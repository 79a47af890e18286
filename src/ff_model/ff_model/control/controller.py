"""The lower level on-line: it follows the plan in the scene as it is, and reports how that goes."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ff_description.chain import Chain
from ff_model.actuation.demand import Arm, ArmCommand, Demand
from ff_model.actuation.gripping import Grippers
from ff_model.actuation.hand_arm import HandArm
from ff_model.actuation.joint_arm import JointArm
from ff_model.actuation.trim import Trim
from ff_model.arrays import Floats
from ff_model.control.generation import Generator
from ff_model.control.recall import recall_for
from ff_model.control.recognition import ProgressFilter, Recalled, surprise_of
from ff_model.control.reinterpretation import Reinterpreter
from ff_model.control.settings import CONTROL
from ff_model.control.signals import BottomUp, TopDown
from ff_model.following.follower import Follower
from ff_model.following.path_guard import PathGuard
from ff_model.following.setback import Setback
from ff_model.relations.sightings import Sightings
from ff_model.skills.library import SkillLibrary
from ff_model.skills.skill import Skill

if TYPE_CHECKING:
    from ff_description.scene import Scene
    from ff_model.actuation.avoidance.navigator import Navigator

_UNRECOGNISED = Recalled(0, 0, 0.0)


class Motion(NamedTuple):
    """What the arm is to do, in the recordings' units.

    Attributes:
        times: (3,), the seconds from now at which the targets are due.
        targets: (3, channels). The middle row is the next period's.
        forecast: (channels,), what is expected to be sensed in the next period.
    """

    times: Floats
    targets: Floats
    forecast: Floats


class Binding(NamedTuple):
    """An operator's skill for one move, the row of its slots, and the follower's `ceiling`."""

    skill: Skill
    slots: Floats
    ceiling: float


class _Checks(NamedTuple):
    """Why the motion may have to wait in this period."""

    held: bool
    """The arm does not follow its commands."""

    grasping: bool
    """A gripper is still opening or closing."""

    unsure: bool
    """A condition of the task has failed, or is in doubt."""

    frozen: bool
    """The arm must not move at all, not even to catch up."""


class Controller:
    """The lower level on-line, for the plans of one goal.

    Args:
        model: A trained model.
        progress_filter: With one, it also recognises the motion, weighs the plan's rivals and
            forecasts the things.
        max_speeds: The arm's joints and their limits, in radians a second, if the arm gives them.
        grippers: Joints that a thing may block, which does not count as the arm being held.
        imagining: Whether to look at the things once, and assume that all goes as planned.
        scene: The shapes of the things, and the obstacles, if they are known.
        robot: The arm whose shapes are kept clear of them. By default, the one that was taught.
    """

    def __init__(
        self,
        model: SkillLibrary,
        progress_filter: ProgressFilter | None = None,
        max_speeds: Mapping[str, float] | None = None,
        grippers: Sequence[str] = (),
        imagining: bool = False,
        scene: "Scene | None" = None,
        robot: Chain | None = None,
    ) -> None:
        self._scene = scene
        self._model = model = model.for_joints(list(max_speeds or ()))
        self._progress_filter, self._imagining, self._blocked = progress_filter, imagining, grippers
        self._limits = {model.channels.index(n): v for n, v in (max_speeds or {}).items()}
        self._navigator = self._new_navigator(robot)
        self.generator = Generator(model)
        self._times = np.array([0, 0.5, 1.5]) / model.rate
        self._run, self._lap = 0, (-1, -1)
        self._reinterpreter = Reinterpreter(model) if progress_filter else None
        self._recall = recall_for(model, None)
        self.follower: Follower | None = None
        self._guard: PathGuard | None = None
        self._setback: Setback | None = None
        self._trim: Trim | None = None
        self._command: ArmCommand
        self._arm: Arm
        self._grippers: Grippers
        self.skill: Skill

    def step(
        self,
        measured: Floats,
        plan: TopDown,
        others: Sightings | None = None,
        binding: Binding | None = None,
    ) -> tuple[BottomUp, Motion]:
        """One period, from a row of channels in the recordings' units, NaN where not seen.

        `others` has x, y and perhaps z, qx, qy, qz, qw of things that the model lacks.
        Returns the evidence for the higher level, and the targets for the arm.
        """
        self._recall = recall_for(self._model, plan.rule, self._recall)
        if joining := plan.run != self._run:
            self._join(measured, plan, binding)
        at, step = max(0, self.generator.cursor - plan.first), self._step_of(plan)
        following = self._recall.follows_things and plan.is_taught
        follower = self.follower if following else None

        recalled, surprise, doubting = self._recognise(measured, plan, step, following)
        hand = self._hand(measured, follower)
        if follower and not doubting:
            self._follow(follower, binding.slots if binding else measured, hand, step, joining)
        if self._navigator:
            believer = None if binding else self.follower
            self._navigator.observe(measured, others or {}, believer, following)
            self._grippers.bounds = self._navigator.letting_go.bounds(measured, step)
        checks = self._check(measured, hand, step, follower, self._guard if following else None)

        waiting = doubting or checks.held or checks.grasping or checks.unsure
        speed = 0.0 if waiting else self._speed(plan, at, step, follower)
        biases = self._recall.generate(self.generator, measured, plan, at, speed)
        if checks.frozen:
            made = self._stand_still()
        else:
            made = self._lead(plan, step, speed, follower, checks.grasping)
        if self._navigator:
            self._setback = self._setback or self._navigator.setback

        evidence = BottomUp(
            recalled=recalled,
            surprise=surprise,
            run=self._run,
            cursor=self.generator.cursor,
            moving=bool(made > 0 or (self._navigator and self._navigator.under_way)),
            held=checks.held,
            settled=bool(not (checks.held or checks.unsure) and self._arm.settled),
            setback=self._setback,
            entry=self._reinterpreter.confirmed if self._reinterpreter else -1,
            biases=self._reinterpreter.biases(biases)
            if doubting and self._reinterpreter
            else biases,
            frames=follower.frames.frames if follower else (),
        )
        targets = self._command.targets
        if self._trim:
            touching = follower and follower.touching and not follower.carrying
            targets = self._trim.added_to(targets, measured, not (touching or checks.held))
        return evidence, Motion(self._times, targets, self._command.forecast)

    def commands(self, targets: Floats, measured: Floats) -> Floats:
        """A row of targets on the scales of the takes' commands."""
        return self.skill.scales.commands(targets, measured)

    def _recognise(
        self, measured: Floats, plan: TopDown, step: int, following: bool
    ) -> tuple[Recalled, float, bool]:
        """What the motion looks like, the surprise, and whether a rival explains it better."""
        if not (self._progress_filter and self._reinterpreter):
            return _UNRECOGNISED, 0.0, False
        sensed = self._model.scaling.scale(measured)
        recalled = self._progress_filter.step(sensed)
        doubting = following and self._reinterpreter.doubts(sensed, plan, step)
        return recalled, surprise_of(self._model, measured, self._command.forecast), doubting

    def _check(
        self,
        measured: Floats,
        hand: Floats,
        step: int,
        follower: Follower | None,
        guard: PathGuard | None,
    ) -> _Checks:
        """Look at the things, the arm and the grippers, and note any setback."""
        watcher = follower
        if self.follower and not self._recall.follows_things:
            # A motion that stays in the taught scene still waits until its things are seen.
            watcher = self.follower
            self._setback = self._setback or watcher.await_things(measured, step)
        if guard:
            self._setback = self._setback or guard.check(measured, step)
        blocked = bool(guard and guard.waiting)
        # An imagined arm trails its commands as the lesson's did, even while it waits for itself.
        found = self._command.targets[1] if self._imagining else measured
        held = self._arm.is_held(found, hand, self.skill, follower, step)
        grasping = not self._imagining and self._grippers.is_busy(measured, step, self._arm.off)
        if follower and self._setback is None and self._grippers.is_empty(step):
            self._setback = follower.conditions.lose(step)
        hopeless = self._setback is not None and self._setback.resume < 0
        return _Checks(
            held=bool(held),
            grasping=grasping,
            unsure=bool(blocked or self._setback or (watcher and watcher.conditions.waiting)),
            frozen=bool(blocked or hopeless or (watcher and watcher.conditions.blind)),
        )

    def _speed(self, plan: TopDown, at: int, step: int, follower: Follower | None) -> float:
        """How many of the plan's steps to take in this period, if nothing has to be waited for."""
        if plan.paused or at >= len(plan.indices):
            return 0.0
        share = self._arm.speed_share(follower, step, plan.schedule.phase[at] == 0)
        return plan.speed * (min(share, follower.speed_share) if follower else share)

    def _stand_still(self) -> float:
        """Repeat the last targets. Returns how many steps that makes."""
        self._command = self._command._replace(targets=self._command.targets[[1, 1, 1]])
        return 0.0

    def _hand(self, measured: Floats, follower: Follower | None) -> Floats:
        """Where the hand is, if that is needed. One that is not seen is where it was told to be."""
        body = self._model.body
        if follower is None and body.roles.joints:
            return np.zeros(3)
        hand = body.hand(measured)[0]
        return hand if math.isfinite(sum(hand.tolist())) else self._arm.hand

    def _follow(
        self, follower: Follower, measured: Floats, hand: Floats, step: int, joining: bool
    ) -> None:
        if joining and step == 0:
            follower.set_out(self._arm.hand)
        setback = follower.observe(measured, hand, step)
        if self.skill.follows_things and not (setback or follower.conditions.waiting):
            reason = self._arm.out_of_reach(follower, step)
            setback = Setback(reason) if reason else None
        self._setback = self._setback or setback

    def _lead(
        self, plan: TopDown, step: int, speed: float, follower: Follower | None, grasping: bool
    ) -> float:
        """Tell the arm and the grippers their next targets. Returns how many steps that makes."""
        skill, grippers = self.skill, self._grippers
        rows, steps = self.generator.predict(speed)
        targets = skill.scales.targets(rows)
        if speed and not self._imagining and grippers.is_behind(targets[0], step):
            rows, targets, steps = rows[[0, 0, 0]], targets[[0, 0, 0]], steps[:1] * 3
        ahead = [min(step + each, skill.steps) for each in steps]
        self._command = command = self._arm.lead(
            Demand(rows, targets, ahead, plan.speed, skill, follower, grasping)
        )
        made = (1 if command.share > CONTROL.whole_step_share else command.share) * (
            steps[1] - steps[0]
        )
        self.generator.advance(steps[0] + made)
        reached = min(step + int(steps[0] + made + 1e-9), skill.steps)
        grippers.lead(
            command.targets, reached, bool(self._navigator and self._navigator.keeps_grip)
        )
        if follower and not plan.move and (self._progress_filter or self._imagining):
            follower.forecast(command.forecast, reached)
        return made

    def _step_of(self, plan: TopDown) -> int:
        """The step of the behaviour. A run may go round it many times, and ends on its last."""
        cursor, length = self.generator.cursor, self.skill.steps
        ended = cursor >= plan.first + len(plan.indices)
        return length if ended and cursor % length == 0 < cursor else cursor % length

    def _join(self, measured: Floats, plan: TopDown, binding: Binding | None) -> None:
        model = self._model
        skill = binding.skill if binding else model.skill(model.expectations.names[plan.behaviour])
        self.skill = skill
        if not self._run:
            start = np.where(np.isnan(measured), skill.rollout[0], measured)
            self._arm = self._new_arm(start)
            self._grippers = Grippers(model.body.roles.grippers, start, model.rate)
            # A lesson's own commands already make up for its servos.
            if (robot := model.body.robot) and skill.grasps and not model.body.roles.commands:
                self._trim = Trim(model.body.chain_columns.tolist(), robot.radian, model.rate)
            self._command = ArmCommand(0.0, np.array([start] * 3), measured)
        if self._lap != (plan.behaviour, plan.lap):
            shapes = self._scene.things if self._scene else {}
            self.follower = Follower(skill, self._imagining, shapes) if skill.task.keys else None
            guarded = model.body.has_hand and model.body.roles.things and not skill.task.keys
            guarded = guarded and not (self._navigator and model.robot)
            self._guard = PathGuard(skill.task, self._imagining) if guarded else None
        self._run, self._lap, self._setback = plan.run, (plan.behaviour, plan.lap), None
        self.generator.join(plan.join, plan.start)
        self._arm.join()
        if self._navigator:
            self._navigator.join(skill)
        literal = self.follower and self.follower.conditions.tactics.literal
        deliberate = self._recall.follows_things and not (literal or self._imagining)
        self._grippers.join(skill, plan.speed, deliberate)
        if self.follower:
            self.follower.join(plan.join)
            # A navigator knows the shapes, and so rises only as far as it must.
            if binding and not (self._navigator and self._scene):
                self.follower.ceiling = binding.ceiling
        if self._reinterpreter:
            self._reinterpreter.forget()

    def _new_arm(self, start: Floats) -> Arm:
        model = self._model
        body, joints = model.body, model.body.roles.joints
        if body.roles.hand and not joints:
            return HandArm(self.skill, start, self._imagining)
        # A driver's joints are in radians. In other recordings, their range suggests the unit.
        widest = model.scaling.half_range[joints].max(initial=0)
        radian = (
            1.0 if self._limits or body.robot or widest < CONTROL.widest_joint_radians else widest
        )
        watched = np.array([model.channels[column] not in self._blocked for column in joints], bool)
        radians = np.full(len(joints), radian)
        return JointArm(body, start, model.rate, radians, watched, self._limits, self._navigator)

    def _new_navigator(self, robot: Chain | None) -> "Navigator | None":
        """There is one if the arm is told its joints, and its shapes are known."""
        model, body = self._model, self._model.body
        if not (robot and set(robot.names) <= {model.channels[i] for i in body.roles.joints}):
            robot = body.robot
        if not (robot and robot.shapes):
            return None
        from ff_model.actuation.avoidance.navigator import Navigator
        from ff_model.actuation.avoidance.surroundings import Surroundings

        around = Surroundings(body, robot, self._scene)
        speeds = np.array([self._limits.get(column, np.inf) for column in around.columns])
        return Navigator(around, model.rate, speeds, self._imagining)
