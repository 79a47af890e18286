"""A trained model, and what it can do off-line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.data.scaling import Scaling
from ff_model.errors import InputError, listing
from ff_model.levels import higher, lower
from ff_model.levels.demonstration import Demonstration, paper_error, typical
from ff_model.levels.schedule import Chunk, Primitives, ProgramRef, Schedule
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation import grouping
from ff_model.segmentation.segmenter import Segment, Segmenter
from ff_model.settings import Settings
from ff_model.tani import training_rule


@dataclass(frozen=True)
class Behaviour:
    """A sequence of chunks, which the higher level unfolds from `passages`.

    `manners` has a row for each chunk, and `start` is the scaled state in which it begins.
    `error` is the mean squared difference between its rollout and its lesson, on the paper's
    scale of 0 to 1. It is NaN for a behaviour that was composed.
    """

    passages: tuple[higher.Passage, ...]
    manners: Floats
    start: Floats
    error: float = math.nan

    @property
    def length(self) -> int:
        return len(self.manners)


class Script(NamedTuple):
    """What a behaviour is to do."""

    chunks: list[Chunk]
    manners: Floats
    start: Floats

    @classmethod
    def of(cls, lesson: Demonstration) -> "Script":
        return cls(lesson.chunks, lesson.manners, lesson.bridged[0])


@dataclass(frozen=True)
class Model:
    """Both levels, and all that is needed to use them. See `Recording` for `joints` and `rig`.

    A model of the paper's recipe has no segmenter. `curve` is the lower level's error on the
    paper's scale, at even intervals of its first training.
    """

    rate: float
    channels: tuple[str, ...]
    joints: tuple[str, ...]
    rig: str
    settings: Settings
    scaling: Scaling
    segmenter: Segmenter | None
    primitives: Primitives
    lower: JordanWeights
    lessons: tuple[Demonstration, ...]
    behaviours: dict[str, Behaviour]
    curve: Floats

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
        return self.primitives.schedule(self.plan(name), self.behaviour(name).manners)

    def generate(self, name: str) -> Recording:
        """The closed-loop rollout of a behaviour through both levels. A program's steps are NaN."""
        schedule = self.schedule(name)
        rollout = self.roll_out(name, schedule, self.behaviour(name).start)
        rollout.values[1:][schedule.pace == 0] = np.nan
        return rollout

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
        schedule.bias[:], schedule.pace[:] = bias, 1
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
        kept = self.segmenter.non_idle_steps(take) if self.segmenter else np.arange(len(take))
        same = (each for each in self.lessons if each.values.shape == (len(kept), take.shape[1]))
        known = (e for e in same if np.allclose(e.values, take[kept], atol=1e-4, equal_nan=True))
        if lesson := next(known, None):
            segments = list(lesson.segments)
        elif self.segmenter:
            strokes = self.segmenter.strokes(take)
            segments = strokes.labelled(self.segmenter.label(strokes.descriptors))
        else:
            (bias,), _ = training_rule.regress(self.lower, [take], self.settings)
            segments = training_rule.runs(grouping.nearest(bias, self.primitives.codes))
        return [Segment(int(kept[start]), int(kept[end]), p) for start, end, p in segments]

    def with_behaviours(self, scripts: Mapping[str, Script], rng: np.random.Generator) -> "Model":
        """A copy that has these behaviours too. The others' networks are not touched."""
        plans = [script.chunks for script in scripts.values()]
        fitted = higher.fit(plans, self.primitives, self.settings, rng)
        added = {
            name: Behaviour(passages, script.manners, script.start)
            for (name, script), passages in zip(scripts.items(), fitted, strict=True)
        }
        return replace(self, behaviours=self.behaviours | added).scored(list(added))

    def scored(self, names: Sequence[str]) -> "Model":
        """A copy in which these behaviours' errors are measured anew."""
        behaviours, lessons = dict(self.behaviours), typical(self.lessons)
        for name in set(names) & set(lessons):
            generated = self.scaling.scale(self.generate(name).values)
            error = paper_error(generated, lessons[name].values)
            behaviours[name] = replace(behaviours[name], error=error)
        return replace(self, behaviours=behaviours)


def require_usable(recording: Recording, rate: float) -> None:
    """Raise InputError unless a recording has this rate, and enough steps to hold a motion."""
    if not np.isclose(recording.rate, rate):
        raise InputError(f"{recording} is sampled at {recording.rate:g} Hz, not {rate:g} Hz.")
    if len(recording.values) < 4:
        raise InputError(f"{recording} is too short: it has fewer than 4 steps at {rate:g} Hz.")
