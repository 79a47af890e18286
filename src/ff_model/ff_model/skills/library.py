"""The part of a model that performing needs. `ff_model.model.Model` adds the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data.recording import Recording, require_usable, rows_at
from ff_model.data.scaling import Scaling
from ff_model.errors import InputError, listing
from ff_model.levels import higher
from ff_model.levels.behaviour import Behaviour
from ff_model.levels.demonstration import Demonstration, SegmentInstance, Take, best_fitting_uses
from ff_model.levels.schedule import Chunk, Primitives, ProgramRef, Schedule
from ff_model.relations.induction import induce
from ff_model.relations.repertoire import NO_KIND, Repertoire
from ff_model.relations.routine import Routine
from ff_model.relations.settings import RELATIONS
from ff_model.relations.shown import shown_moves
from ff_model.reprs import brief
from ff_model.rnn.network import JordanWeights
from ff_model.settings import Settings
from ff_model.skills import composed
from ff_model.skills.expectations import Expectations, span_of_takes, span_of_uses
from ff_model.skills.skill import Skill
from ff_model.task.body import Body
from ff_model.task.frames import Key
from ff_model.task.settings import TASK
from ff_model.task.slots import with_slots


@dataclass(frozen=True, kw_only=True)
class SkillLibrary:
    """Both trained levels, and the behaviours that they hold.

    Attributes:
        rate: Steps a second.
        channels: The names of the columns of every array of values.
        joints: The channels that are known to be the arm's joints.
        settings: What it was trained with.
        scaling: From the recordings' units to the networks'.
        primitives: Their names, codes and typical durations.
        lower: The lower level's weights. The higher level's are in the behaviours.
        lessons: One for each taught behaviour. Those without a name are the parts of removed
            behaviours that others are made of.
        behaviours: By name.
        takes: The recordings of the behaviours that had several.
        robot: The arm's kinematics, if they are known.
        trained_moves: The operators and routines, if a take moves several things. See `moves`.
    """

    rate: float
    channels: tuple[str, ...]
    joints: tuple[str, ...]
    settings: Settings
    scaling: Scaling
    primitives: Primitives
    lower: JordanWeights
    lessons: tuple[Demonstration, ...]
    behaviours: dict[str, Behaviour]
    takes: tuple[Take, ...] = ()
    robot: Chain | None = None
    trained_moves: "MoveLibrary | None" = None

    def __repr__(self) -> str:
        names = {"behaviours": tuple(self.behaviours), "primitives": self.primitives.names}
        return brief(self, **names, channels=self.channels, rate=self.rate)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the cached properties out of a pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def body(self) -> Body:
        """The channels' roles, and the arm that they describe."""
        taught = self.scaling.unscale(np.vstack([lesson.values for lesson in self.lessons]))
        return Body.of(self.channels, self.joints, self.robot, taught)

    @cached_property
    def expectations(self) -> Expectations:
        """Every behaviour's rollout in the taught scene."""
        schedules, spans, restarts = {}, [], []
        arm = list(self.body.roles.controlled.values())
        for name, behaviour in self.behaviours.items():
            plan, lesson = self.plan(name), self.lesson_of(name)
            schedules[name] = self.primitives.schedule(plan, behaviour.initial_contexts)
            restarts.append({} if lesson else composed.restarts(self._parts(plan), arm))
            if lesson and lesson.order == tuple(chunk.primitive for chunk in plan):
                spans.append(span_of_takes(plan, lesson, self.takes))
            else:
                spans.append(span_of_uses(plan, self.lessons))
        starts = [behaviour.start for behaviour in self.behaviours.values()]
        return Expectations.of(self.lower, schedules, starts, spans, restarts)

    @cached_property
    def errors(self) -> Floats:
        """(channels,), the scaled RMS by which the rollouts miss the lessons, noise included."""
        misses = [
            self.scaling.scale(self._reference(name, rollout)) - rollout
            for name in self.behaviours
            if self.lesson_of(name) and len(rollout := self.expectations.rollout(name))
        ]
        return np.sqrt(
            np.mean(
                np.nan_to_num(np.vstack([0 * self.lessons[0].bridged[:1], *misses])) ** 2, axis=0
            )
        )

    @cached_property
    def _skills(self) -> dict[str, Skill]:
        return {}

    def skill(self, name: str) -> Skill:
        """A behaviour's frames, conditions and speeds."""
        if name not in self._skills:
            calls_program = any(chunk.primitive in self.programs for chunk in self.plan(name))
            follows = self.body.can_aim and self.settings.spec.follows_things and not calls_program
            rollout = self.scaling.unscale(self.expectations.rollout(name))
            lesson, takes = self._reference(name, rollout), self.takes_of(name)
            gaps = self.expectations.gaps[self.expectations.indices(name)]
            self._skills[name] = Skill.of(
                self.body, self.rate, lesson, takes, rollout, follows, gaps
            )
        return self._skills[name]

    @cached_property
    def moves(self) -> "MoveLibrary":
        """The operators. Without `trained_moves`, they are the behaviours that move one thing.

        Raises InputError if there is none.
        """
        if not self.takes_goals:
            raise InputError(
                "No lesson moves a thing that the arm can aim at, so it takes no goal."
            )
        if self.trained_moves:
            return self.trained_moves
        shown = [
            (replace(move, target=self.skill(name).task.target), name)
            for name in self._movers
            for match in self.skill(name).task.matches[: RELATIONS.most_takes]
            for move in shown_moves(self.body, match.take)[-1:]
        ]
        names = {id(move): name for move, name in shown}
        repertoire, groups = induce(self.body, [move for move, _ in shown])
        pairs = zip(repertoire.operators, groups, strict=True)
        operators = tuple(replace(each, behaviour=names[id(own[0])]) for each, own in pairs)
        return MoveLibrary(replace(repertoire, operators=operators), self, {}, whole=True)

    @property
    def takes_goals(self) -> bool:
        """Whether it has any operator."""
        return bool(self.trained_moves or self._movers)

    @cached_property
    def _movers(self) -> list[str]:
        skills = {name: self.skill(name) for name in self.behaviours if self.lesson_of(name)}
        aims = self.body.has_hand
        return [
            name
            for name, own in skills.items()
            if aims and own.follows_things and own.task.outcomes
        ]

    @property
    def routines(self) -> dict[str, Routine]:
        """The behaviours whose moves depend on the situation, by name."""
        return self.trained_moves.routines if self.trained_moves else {}

    def for_joints(self, joints: Sequence[str]) -> Self:
        """The model as it runs on an arm that says which of the channels are its joints."""
        same = (
            not joints
            or set(joints) == set(self.body.roles.controlled)
            or joints == list(self.joints)
        )
        return self if same else replace(self, joints=tuple(joints))

    @cached_property
    def _lessons_by_name(self) -> dict[str, Demonstration]:
        return {lesson.name: lesson for lesson in self.lessons}

    def lesson_of(self, name: str) -> Demonstration | None:
        """What a behaviour learned from, or None if it was composed."""
        return self._lessons_by_name.get(name)

    def takes_of(self, name: str, variants: bool = False) -> list[Floats]:
        """The takes that a lesson was merged from, in the recordings' units. Empty if only one.

        With `variants`, those that go another way through a routine are among them.
        """
        own = (
            t for t in self.takes if t.name == name and (not t.aside or (variants and t.variant))
        )
        return [self.scaling.unscale(take.values) for take in own]

    def taught_uses(self, order: Sequence[int]) -> list[SegmentInstance]:
        """The uses that a behaviour with these primitives is made of. Motor programs have none."""
        return best_fitting_uses(self.lessons, [p for p in order if p not in self.programs])

    @property
    def programs(self) -> dict[int, ProgramRef]:
        """The primitives that are motor programs, by index."""
        return self.primitives.programs

    def behaviour(self, name: str) -> Behaviour:
        """Raises InputError, with the names that there are, if there is no such behaviour."""
        if name not in self.behaviours:
            raise InputError(
                f"The model has no behaviour {name!r}. It has: {listing(self.behaviours)}."
            )
        return self.behaviours[name]

    def plan(self, name: str) -> list[Chunk]:
        """The higher level's closed-loop rollout of a behaviour."""
        passages = self.behaviour(name).passages
        return [chunk for each in passages for chunk in higher.unfold(each, self.primitives)]

    def closing_keys(self, name: str) -> list[tuple[int, int, Key | None]]:
        """Each chunk of a behaviour: its primitive, its end, and the key whose frame it ends in."""
        task, plan = self.skill(name).task, self.plan(name)
        return [
            (chunk.primitive, end, task.key_at(end - 1) if task.keys else None)
            for chunk, end in zip(plan, accumulate(each.duration for each in plan), strict=True)
        ]

    def schedule(self, name: str) -> Schedule:
        """A behaviour's plan, step by step."""
        return self.primitives.schedule(self.plan(name), self.behaviour(name).initial_contexts)

    def under(self, bias: Sequence[float]) -> tuple[Schedule, Floats]:
        """The schedule of one run under a constant bias, and its scaled (channels,) start.

        The duration and the start are blends of those of the primitives with the nearest codes.
        """
        codes = self.primitives.codes
        if len(bias) != codes.shape[1] or not np.all(np.abs(bias) <= 1):
            raise InputError(f"The model's bias has {codes.shape[1]} values, each from -1 to 1.")
        shares = 1 / (np.sum((codes - bias) ** 2, axis=1) + 1e-9) ** 2
        shares[list(self.programs)] = 0
        shares /= shares.sum()
        duration = round(float(shares @ self.primitives.durations))
        schedule = self.primitives.schedule([Chunk(int(shares.argmax()), duration)])
        schedule.bias[:], schedule.time_scale_factor[:] = bias, 1
        return schedule, shares @ self.primitives.starts

    def scaled(self, recording: Recording) -> Floats:
        """A recording's values as the networks see them. Raises InputError if it does not fit."""
        require_usable(recording, self.rate)
        values = recording.select(self.channels).values
        if np.isnan(values).all():
            raise InputError(f"{recording} has no value in the model's channels.")
        return self.scaling.scale(values)

    def speed_within(self, changes: Floats, max_speeds: Mapping[str, float]) -> float:
        """The highest relative speed at which scaled (steps, channels) changes pass no limit.

        `max_speeds` has the limits by channel, in the recordings' units a second.
        """
        columns = [self.channels.index(name) for name in max_speeds]
        speeds = np.abs(changes * self.scaling.half_range)[:, columns] * self.rate
        return 1 / float((speeds / list(max_speeds.values())).max(initial=1e-9))

    def _parts(self, plan: Sequence[Chunk]) -> composed.Parts:
        taught = iter(self.taught_uses([chunk.primitive for chunk in plan]))
        return [(steps, None if own in self.programs else next(taught)) for own, steps in plan]

    def _reference(self, name: str, rollout: Floats) -> Floats:
        """What was taught at each step of a behaviour's rollout, in the recordings' units.

        A composed behaviour has no lesson, so its things move as in the uses that it is made of.
        """
        if lesson := self.lesson_of(name):
            steps = np.linspace(0, len(lesson.values) - 1, len(rollout))
            return self.scaling.unscale(rows_at(lesson.values, steps))
        changes = composed.displacements(self._parts(self.plan(name)), len(self.channels))
        moved = rollout[0] + changes * self.scaling.half_range
        things = [column for thing in self.body.roles.things for column in thing.columns]
        values = rollout.copy()
        values[:, things] = moved[:, things]
        return values


@dataclass(frozen=True)
class MoveLibrary:
    """Operators, with the `skills` whose behaviours make their motions, and the routines.

    Those behaviours are `whole` lessons, or else were learned from the moves cut out of the takes.
    """

    repertoire: Repertoire
    skills: SkillLibrary
    routines: dict[str, Routine]
    whole: bool = False

    @cached_property
    def _skills(self) -> dict[int, Skill]:
        return {}

    def skill(self, number: int) -> Skill:
        """An operator's skill, with slots for its things."""
        if number not in self._skills:
            repertoire, operator = self.repertoire, self.repertoire.operators[number]
            skill = self.skills.skill(operator.behaviour)
            if not skill.task.outcomes:
                raise InputError(f"The takes of {operator.behaviour!r} are too unclear to repeat.")
            roomy = operator.target != NO_KIND and repertoire.contains(operator)
            tolerance = np.inf if roomy else repertoire.tolerance / TASK.spread
            self._skills[number] = replace(
                skill,
                task=with_slots(skill.task, operator.sides, self.whole, repertoire.size, tolerance),
            )
        return self._skills[number]
