"""What a model keeps of a recording, so that it can be changed and extended without it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import bridge_gaps, rows_at
from ff_model.levels.schedule import Chunk
from ff_model.reprs import brief_fields
from ff_model.segmentation.segmenter import Segment

# Comparing every use with every other takes quadratic time, so more than this many are sampled.
_MANY_USES = 48


@dataclass(frozen=True)
class Demonstration:
    """A lesson: what the takes of one behaviour agree on, with long idle stretches shortened.

    Attributes:
        name: The behaviour's name. It is empty once the behaviour is removed.
        values: (steps, channels), scaled, and NaN where missing.
        segments: They cover the values from end to end.
        descriptors: A row for each segment, by which it was clustered.
        initial_contexts: (segments, context units), the lower level's context as each starts.
    """

    name: str
    values: Floats
    segments: tuple[Segment, ...]
    descriptors: Floats
    initial_contexts: Floats

    __repr__ = brief_fields

    @cached_property
    def bridged(self) -> Floats:
        """The values with their gaps filled."""
        return bridge_gaps(self.values)

    @property
    def chunks(self) -> list[Chunk]:
        return [Chunk(segment.primitive, segment.duration) for segment in self.segments]

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(segment.primitive for segment in self.segments)

    def without_contexts(self) -> "Demonstration":
        """A copy in which every initial context is zero."""
        return replace(self, initial_contexts=0 * self.initial_contexts)

    def timed_like(self, chunks: Sequence[Chunk]) -> Floats:
        """The values, with each segment stretched to the duration of a chunk."""
        pairs = zip(uses([self]), chunks, strict=True)
        return np.vstack([self.values[:1], *(u.stretched(c.duration)[1:] for u, c in pairs)])


class Take(NamedTuple):
    """One of several recordings of a behaviour, as a model keeps it.

    Attributes:
        name: The behaviour's name.
        label: What messages call this take.
        values: (steps, channels), scaled.
        cuts: Its step at each cut of the lesson, and at both ends. Empty if it does not match.
        aside: Why it was set aside, if it was.
        variant: Whether it is a take of a routine all the same, which only goes another way.
    """

    name: str
    label: str
    values: Floats
    cuts: tuple[int, ...]
    aside: str = ""
    variant: bool = False

    def __repr__(self) -> str:
        return brief_fields(self)


class SegmentInstance(NamedTuple):
    """One use of a primitive: a segment, with its lesson and its initial context."""

    lesson: Demonstration
    segment: Segment
    initial_context: Floats

    @property
    def start(self) -> Floats:
        return self.lesson.bridged[self.segment.start]

    @property
    def end(self) -> Floats:
        return self.lesson.bridged[self.segment.end]

    @property
    def targets(self) -> Floats:
        """The values after each of its steps."""
        return self.lesson.values[self.segment.start + 1 : self.segment.end + 1]

    def stretched(self, duration: int) -> Floats:
        """Its values at `duration` + 1 even times. One is missing if a neighbour is."""
        steps = np.linspace(self.segment.start, self.segment.end, duration + 1)
        return rows_at(self.lesson.values, steps)


def uses(
    lessons: Sequence[Demonstration], primitive: int | None = None
) -> Iterator[SegmentInstance]:
    """Every segment in order, or those of one primitive."""
    for lesson in lessons:
        for segment, initial_context in zip(lesson.segments, lesson.initial_contexts, strict=True):
            if primitive in (None, segment.primitive):
                yield SegmentInstance(lesson, segment, initial_context)


def some_uses(lessons: Sequence[Demonstration], primitive: int) -> list[SegmentInstance]:
    """The uses of a primitive, or an even sample of them if they are very many."""
    own = list(uses(lessons, primitive))
    return own[:: 1 + len(own) // _MANY_USES]


def best_fitting_uses(
    lessons: Sequence[Demonstration], order: Sequence[int]
) -> list[SegmentInstance]:
    """A use of each primitive in `order`, chosen so that each starts near the last one's end."""
    first, *others = (some_uses(lessons, p) for p in order)
    chains, costs = [[use] for use in first], np.zeros(len(first))
    for choices in others:
        ends, starts = [each[-1].end for each in chains], np.array([use.start for use in choices])
        totals = costs + np.abs(starts[:, None] - ends).max(axis=2) ** 2
        best = zip(totals.argmin(axis=1), choices, strict=True)
        chains, costs = [[*chains[i], use] for i, use in best], totals.min(axis=1)
    return chains[int(costs.argmin())]


def relabelled(lessons: Sequence[Demonstration], labels: Sequence[int]) -> list[Demonstration]:
    """The lessons with another primitive for each of their segments in turn."""
    each = iter(labels)
    return [
        replace(lesson, segments=tuple(s._replace(primitive=next(each)) for s in lesson.segments))
        for lesson in lessons
    ]


def paper_error(values: Floats, taught: Floats) -> float:
    """The mean squared error of scaled (steps, channels) values, on the paper's scale of 0 to 1.

    If the values end before the taught ones, their last row is repeated.
    """
    misses = values[np.minimum(np.arange(len(taught)), len(values) - 1)] - taught
    return float(np.nansum((misses / 2) ** 2) / max(1, np.isfinite(misses).sum()))
