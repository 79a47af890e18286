"""A trained model, and what it can do off-line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data.recording import Recording, bridge_gaps, rows_at
from ff_model.data.scaling import Scaling
from ff_model.errors import InputError, listing
from ff_model.levels import higher, lower
from ff_model.levels.demonstration import Demonstration, Take, best_fitting_uses
from ff_model.levels.schedule import Chunk, Primitives, ProgramRef, Schedule
from ff_model.reprs import brief, brief_fields
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation import grouping
from ff_model.segmentation.segmenter import ClusterSegmenter, Segment
from ff_model.settings import Settings
from ff_model.tani import training_rule
from ff_model.task.body import Body

if TYPE_CHECKING:
    from ff_model.control.expectations import Expectations
    from ff_model.control.skill import Skill


@dataclass(frozen=True)
class Behaviour:
    """A sequence of chunks, which the higher level unfolds from `passages`.

    `initial_contexts` has a row for each chunk, and `start` is the scaled state in which it begins.
    `error` is the mean squared difference between its rollout and its lesson, on the paper's
    scale of 0 to 1. It is NaN for a behaviour that was composed.
    """

    passages: tuple[higher.Passage, ...]
    initial_contexts: Floats
    start: Floats
    error: float = math.nan

    __repr__ = brief_fields

    @property
    def length(self) -> int:
        return len(self.initial_contexts)


class Script(NamedTuple):
    """What a behaviour is to do."""

    chunks: list[Chunk]
    initial_contexts: Floats
    start: Floats

    @classmethod
    def of(cls, lesson: Demonstration) -> "Script":
        return cls(lesson.chunks, lesson.initial_contexts, lesson.bridged[0])


@dataclass(frozen=True)
class Model:
    """Both levels, and all that is needed to use them. See `Recording` for `joints` and `rig`.

    `lessons` has what the networks learned: one for each taught behaviour, and, without a name, the
    parts of removed ones that others are made of. `takes` has the recordings of behaviours that had
    several. A model of the paper's recipe has no segmenter. `curve` is the lower level's error on
    the paper's scale, at even intervals of its first training. `supersedes` marks the files that
    this model, or one that it was made from, was loaded from or saved as.
    """

    rate: float
    channels: tuple[str, ...]
    joints: tuple[str, ...]
    rig: str
    settings: Settings
    scaling: Scaling
    segmenter: ClusterSegmenter | None
    primitives: Primitives
    lower: JordanWeights
    lessons: tuple[Demonstration, ...]
    behaviours: dict[str, Behaviour]
    curve: Floats
    takes: tuple[Take, ...] = ()
    robot: Chain | None = None
    supersedes: frozenset[bytes] = field(default=frozenset(), compare=False)

    def __repr__(self) -> str:
        names = {"behaviours": tuple(self.behaviours), "primitives": self.primitives.names}
        return brief(self, **names, channels=self.channels, rate=self.rate)

    def __getstate__(self) -> dict[str, Any]:
        """What was worked out for performing is not sent to other processes."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def body(self) -> Body:
        """The channels' roles, and the arm that they describe."""
        taught = self.scaling.unscale(np.vstack([lesson.values for lesson in self.lessons]))
        return Body.of(self.channels, self.joints, self.robot, taught)

    @cached_property
    def expectations(self) -> "Expectations":
        """Every behaviour's rollout in the taught scene."""
        from ff_model.control.expectations import Expectations

        return Expectations.of(self)

    @cached_property
    def _skills(self) -> dict[str, "Skill"]:
        return {}

    def skill(self, name: str) -> "Skill":
        """A behaviour's frames, conditions and speeds."""
        from ff_model.control.skill import Skill

        if name not in self._skills:
            self.behaviour(name)
            rollout = self.scaling.unscale(self.expectations.rollout(name))
            self._skills[name] = Skill.of(self, name, rollout)
        return self._skills[name]

    def for_joints(self, joints: Sequence[str]) -> "Model":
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

    def takes_of(self, name: str) -> list[Floats]:
        """In the recordings' units, the takes that a behaviour's lesson was made of, if several."""
        return [
            self.scaling.unscale(t.values) for t in self.takes if t.name == name and not t.aside
        ]

    def reference(self, name: str, rollout: Floats) -> Floats:
        """What really happens at each step of a behaviour's rollout, in the recordings' units.

        A composed behaviour has no lesson, so its things move as in the uses that it is made of.
        """
        if lesson := self.lesson_of(name):
            steps = np.linspace(0, len(lesson.values) - 1, len(rollout))
            return self.scaling.unscale(rows_at(lesson.values, steps))
        plan, things = (
            self.plan(name),
            [c for thing in self.body.roles.things for c in thing.columns],
        )
        taught = iter(
            best_fitting_uses(self.lessons, [p for p, _ in plan if p not in self.programs])
        )
        changes = [np.zeros((1, len(self.channels)))]
        for primitive, duration in plan:
            still = np.zeros((duration + 1, len(self.channels)))
            own = (
                still
                if primitive in self.programs
                else bridge_gaps(next(taught).stretched(duration))
            )
            changes.append(np.diff(own, axis=0))
        values = rollout.copy()
        values[:, things] = (
            rollout[0] + np.cumsum(np.vstack(changes), axis=0) * self.scaling.half_range
        )[:, things]
        return values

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

    def schedule(self, name: str) -> Schedule:
        """A behaviour's plan, step by step."""
        return self.primitives.schedule(self.plan(name), self.behaviour(name).initial_contexts)

    def generate(self, name: str) -> Recording:
        """What the policy does in the taught scene, if all goes well. A program's steps are NaN."""
        from ff_model.policy import imagine

        return Recording(name, self.rate, self.channels, imagine(self, name).values, self.joints)

    def generate_under(self, bias: Sequence[float]) -> Recording:
        """The lower level's rollout under a constant bias, which may be graded."""
        return self.roll_out("bias", *self.under(bias))

    def under(self, bias: Sequence[float]) -> tuple[Schedule, Floats]:
        """One run under a bias, and its scaled start. Both blend those of the nearest codes."""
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

    def roll_out(self, name: str, schedule: Schedule, start: Floats) -> Recording:
        """The lower level's rollout from a scaled start, in the recordings' units."""
        visible = lower.roll_out(self.lower, schedule, start)[:, : len(self.channels)]
        return self.unscaled(name, np.vstack([start, visible]))

    def scaled(self, recording: Recording) -> Floats:
        """A recording's values as the networks see them. Raises InputError if it does not fit."""
        require_usable(recording, self.rate)
        values = recording.select(self.channels).values
        if np.isnan(values).all():
            raise InputError(f"{recording} has no value in the model's channels.")
        return self.scaling.scale(values)

    def unscaled(self, name: str, values: Floats) -> Recording:
        """A recording of scaled values."""
        return Recording(name, self.rate, self.channels, self.scaling.unscale(values), self.joints)

    def segment(self, recording: Recording) -> list[Segment]:
        """Cut a recording into the model's primitives."""
        take = self.scaled(recording)
        for own in self.takes:
            if own.cuts and _same(own.values, take):
                return self.segments_of(own)
        kept = self.segmenter.non_idle_steps(take) if self.segmenter else np.arange(len(take))
        if lesson := next((e for e in self.lessons if _same(e.values, take[kept])), None):
            segments = list(lesson.segments)
        elif self.segmenter:
            unlabelled = self.segmenter.cut(take)
            segments = unlabelled.labelled(self.segmenter.label(unlabelled.descriptors))
        else:
            (bias,), _ = training_rule.regress(self.lower, [take], self.settings)
            segments = training_rule.runs(grouping.nearest(bias, self.primitives.codes))
        return [Segment(int(kept[start]), int(kept[end]), p) for start, end, p in segments]

    def segments_of(self, take: Take) -> list[Segment]:
        """A take that the model keeps is cut where it matches its lesson's cuts, if it does."""
        lesson = self.lesson_of(take.name)
        if not take.cuts or lesson is None:
            return []
        cuts = pairwise([0, *take.cuts[1:-1], len(take.values) - 1])
        return [Segment(a, b, p) for (a, b), p in zip(cuts, lesson.order, strict=True) if a < b]

    def with_behaviours(self, scripts: Mapping[str, Script], rng: np.random.Generator) -> "Model":
        """A copy that has these behaviours too. The others' networks are not touched."""
        plans = [script.chunks for script in scripts.values()]
        fitted = higher.fit(plans, self.primitives, self.settings, rng)
        added = {
            name: Behaviour(passages, script.initial_contexts, script.start)
            for (name, script), passages in zip(scripts.items(), fitted, strict=True)
        }
        return replace(self, behaviours=self.behaviours | added).scored(list(added))

    def scored(self, names: Sequence[str]) -> "Model":
        """A copy in which these behaviours' errors are measured anew."""
        behaviours = dict(self.behaviours)
        for name in names:
            if (lesson := self.lesson_of(name)) is None:
                continue
            generated = self.roll_out(name, self.schedule(name), behaviours[name].start)
            error = lower.error(self.lower, self.scaling.scale(generated.values), lesson.values)
            behaviours[name] = replace(behaviours[name], error=error)
        return replace(self, behaviours=behaviours)


def _same(one: Floats, other: Floats) -> bool:
    return one.shape == other.shape and np.allclose(one, other, atol=1e-4, equal_nan=True)


def require_usable(recording: Recording, rate: float) -> None:
    """Raise InputError unless a recording has this rate, and enough steps to hold a motion."""
    if not np.isclose(recording.rate, rate):
        raise InputError(f"{recording} is sampled at {recording.rate:g} Hz, not {rate:g} Hz.")
    if len(recording.values) < 4:
        raise InputError(f"{recording} is too short: it has fewer than 4 steps at {rate:g} Hz.")
