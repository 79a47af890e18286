"""A behaviour as the two levels hold it, and the script from which it is learned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ff_model.arrays import Floats
from ff_model.levels import higher
from ff_model.levels.demonstration import Demonstration
from ff_model.levels.schedule import Chunk
from ff_model.reprs import brief_fields


@dataclass(frozen=True)
class Behaviour:
    """A sequence of chunks that the higher level has learned.

    Attributes:
        passages: What the higher level generates the chunks from.
        initial_contexts: (chunks, context units), the lower level's context as each starts.
        start: (channels,), the scaled state in which it begins.
        error: The mean squared difference between its rollout and its lesson, on the paper's scale
            of 0 to 1. It is NaN for a behaviour that was composed.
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
    """What a behaviour is to learn. See `Behaviour` for the arrays."""

    chunks: list[Chunk]
    initial_contexts: Floats
    start: Floats

    @classmethod
    def of(cls, lesson: Demonstration) -> "Script":
        return cls(lesson.chunks, lesson.initial_contexts, lesson.bridged[0])


def scripts_of(lessons: Sequence[Demonstration]) -> dict[str, Script]:
    """The script of each lesson that has a name."""
    return {lesson.name: Script.of(lesson) for lesson in lessons if lesson.name}
