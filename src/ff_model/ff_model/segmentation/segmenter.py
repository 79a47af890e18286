"""What a model needs of a segmenter. A recipe in `ff_model.learning.recipes` fits one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ff_model.arrays import Floats, Integers


class Segment(NamedTuple):
    """One use of a primitive: the motion from step `start` to step `end`."""

    start: int
    end: int
    primitive: int

    @property
    def duration(self) -> int:
        return self.end - self.start


class Segmenter(Protocol):
    """Cuts a take into a model's primitives. A take is scaled (steps, channels), NaN in gaps."""

    def non_idle_steps(self, take: Floats) -> Integers:
        """The steps that are kept when long idle stretches are shortened."""

    def segment(self, take: Floats) -> list[Segment]:
        """The segments in order. Their ends are indices into `non_idle_steps(take)`."""

    def with_primitives(self, kept: Sequence[int]) -> "Segmenter":
        """A copy that knows only these primitives, given in ascending order, numbered from 0."""
