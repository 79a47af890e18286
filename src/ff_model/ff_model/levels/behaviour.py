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


def scripts_of(lessons: Sequence[Demonstration]) -> dict[str, Script]:
    """What each name's behaviour is to do."""
    return {lesson.name: Script.of(lesson) for lesson in lessons if lesson.name}
