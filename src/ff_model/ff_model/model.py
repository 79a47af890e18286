"""A trained model, and what it can do without an arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.levels import higher, lower
from ff_model.levels.behaviour import Behaviour, Script
from ff_model.levels.demonstration import Take
from ff_model.levels.schedule import Schedule
from ff_model.policy import imagine
from ff_model.segmentation.segmenter import Segment, Segmenter
from ff_model.skills.library import SkillLibrary


@dataclass(frozen=True, kw_only=True, repr=False)
class Model(SkillLibrary):
    """A trained model: its behaviours, and what is needed to extend, inspect and save it.

    Attributes:
        segmenter: Cuts a take into the model's primitives.
        rig: The text of the rig file with which the lessons' marks were tracked, if any.
        curve: The lower level's error on the paper's scale, at even intervals of its first
            training.
        supersedes: Fingerprints of the files that this model, or one that it was made from, was
            loaded from or saved as.
    """

    segmenter: Segmenter
    rig: str
    curve: Floats
    supersedes: frozenset[bytes] = field(default=frozenset(), compare=False)

    def generate(self, name: str) -> Recording:
        """The policy's motion in the taught scene, if all goes well. A program's steps are NaN."""
        return Recording(name, self.rate, self.channels, imagine(self, name).values, self.joints)

    def generate_under(self, bias: Sequence[float]) -> Recording:
        """The lower level's rollout under a constant bias, with a value from -1 to 1 a PB unit."""
        return self.roll_out("bias", *self.under(bias))

    def roll_out(self, name: str, schedule: Schedule, start: Floats) -> Recording:
        """The lower level's rollout from a scaled (channels,) start, in the recordings' units."""
        visible = lower.roll_out(self.lower, schedule, start)[:, : len(self.channels)]
        return self.unscaled(name, np.vstack([start, visible]))

    def unscaled(self, name: str, values: Floats) -> Recording:
        """A recording, in its own units, of scaled (steps, channels) values."""
        return Recording(name, self.rate, self.channels, self.scaling.unscale(values), self.joints)

    def segment(self, recording: Recording) -> list[Segment]:
        """Cut a recording into the model's primitives."""
        take = self.scaled(recording)
        for own in self.takes:
            if own.cuts and _same(own.values, take):
                return self.segments_of(own)
        kept = self.segmenter.non_idle_steps(take)
        lesson = next((e for e in self.lessons if _same(e.values, take[kept])), None)
        segments = lesson.segments if lesson else self.segmenter.segment(take)
        return [Segment(int(kept[start]), int(kept[end]), p) for start, end, p in segments]

    def segments_of(self, take: Take) -> list[Segment]:
        """The segments of one of the model's own takes. One that was set aside has none."""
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
    # One value tells most of a dataset's takes apart, at a fraction of the cost.
    if one.shape != other.shape or abs(one[len(one) // 2, 0] - other[len(one) // 2, 0]) > 1e-3:
        return False
    return np.allclose(one, other, atol=1e-4, equal_nan=True)
