"""What a model keeps of a recording, so that it can be changed and extended without it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import bridge_gaps
from ff_model.levels.schedule import Chunk
from ff_model.segmentation.segmenter import Segment

_MANY_USES = 48


@dataclass(frozen=True)
class Demonstration:
    """A take of the behaviour `name`: scaled, NaN where missing, with long idle stretches cut.

    Each segment has a row in `descriptors`, and one in `manners`: the lower level's first context.
    The name is empty once the behaviour is removed.
    """

    name: str
    values: Floats
    segments: tuple[Segment, ...]
    descriptors: Floats
    manners: Floats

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

    def timed_like(self, chunks: Sequence[Chunk]) -> Floats:
        """The values, with each segment stretched to the duration of a chunk."""
        pairs = zip(uses([self]), chunks, strict=True)
        return np.vstack([self.values[:1], *(u.stretched(c.duration)[1:] for u, c in pairs)])


class SegmentInstance(NamedTuple):
    """One segment of a lesson."""

    lesson: Demonstration
    segment: Segment
    manner: Floats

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
        before, after = (self.lesson.values[f(steps).astype(int)] for f in (np.floor, np.ceil))
        return before + (steps % 1)[:, None] * (after - before)


def uses(
    lessons: Sequence[Demonstration], primitive: int | None = None
) -> Iterator[SegmentInstance]:
    """Every segment in order, or those of one primitive."""
    for lesson in lessons:
        for segment, manner in zip(lesson.segments, lesson.manners, strict=True):
            if primitive in (None, segment.primitive):
                yield SegmentInstance(lesson, segment, manner)


def some_uses(lessons: Sequence[Demonstration], primitive: int) -> list[SegmentInstance]:
    """The uses of a primitive, or an even sample of them if they are very many."""
    own = list(uses(lessons, primitive))
    return own[:: 1 + len(own) // _MANY_USES]


def typical(lessons: Sequence[Demonstration]) -> dict[str, Demonstration]:
    """For each name, its first take with the order of primitives that its takes show most."""
    votes = Counter((lesson.name, lesson.order) for lesson in lessons)
    chosen: dict[str, Demonstration] = {}
    for lesson in (lesson for lesson in lessons if lesson.name):
        best = chosen.setdefault(lesson.name, lesson)
        if votes[lesson.name, lesson.order] > votes[best.name, best.order]:
            chosen[lesson.name] = lesson
    return chosen


def paper_error(values: Floats, taught: Floats) -> float:
    """The mean squared error on the paper's scale of 0 to 1. Values that end early are held."""
    misses = values[np.minimum(np.arange(len(taught)), len(values) - 1)] - taught
    return float(np.nansum((misses / 2) ** 2) / max(1, np.isfinite(misses).sum()))
