"""What can be done with things, as plain data. Lengths are in the things' unit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.channels import words_of
from ff_model.relations.settings import RELATIONS
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_description.scene import Thing

NO_KIND = -1
"""The kind of a thing that is like none in the lessons, and of the target of a move with none."""

Point = tuple[float, float, float]


class Manner(StrEnum):
    """How a thing is moved. A drawer is worked, and so is what is lifted and not set down."""

    CARRY = "carry"
    PUSH = "push"
    WORK = "work"


@dataclass(frozen=True)
class Kind:
    """Things that rest at one `height`, and that are held alike and bear others alike."""

    members: tuple[str, ...]
    height: float


@dataclass(frozen=True)
class Operator:
    """What the shown moves of one kind of thing to one kind of target have in common.

    Attributes:
        behaviour: The one whose motion makes such a move.
        manner: How the thing is moved.
        thing: The number of its kind.
        target: That of the target's, or NO_KIND.
        ends: Where each shown move left it. That is seen from the target; with none, it is the
            place of what is carried, and the displacement of anything else.
        sides: By how many like sides the hand met the thing, and the target. With 0 it does not
            turn with it.
        seconds: How long a move typically takes.
        shares: Whether the target was seen to take a thing when it had one already.
        lifts_load: Whether the thing was seen to be moved with another on it.
        room: The distance that was mostly left to another thing at the same height.
        hides: Whether the thing could mostly not be seen after the move.
    """

    behaviour: str
    manner: Manner
    thing: int
    target: int
    ends: tuple[Point, ...]
    sides: tuple[int, int]
    seconds: float
    shares: bool
    lifts_load: bool
    room: float
    hides: bool

    @cached_property
    def points(self) -> Floats:
        """The `ends`, (moves, 3)."""
        return np.array(self.ends)

    @cached_property
    def end(self) -> Floats:
        """The typical end, (3,), at the height of the lowest where things were heaped."""
        points, end = self.points, np.median(self.points, axis=0)
        if (
            self.target != NO_KIND
            and math.hypot(*end[:2]) < 2 * np.hypot(*(points - end).T[:2]).max()
        ):
            # The teacher aimed at the target's middle, as far as the scatter lets one tell.
            end[:2] = 0
        return np.append(end[:2], points[:, 2].min()) if self.shares else end

    @cached_property
    def spread(self) -> float:
        """How far across from the typical end a move was seen to end."""
        return float(np.linalg.norm((self.points - self.end)[:, :2], axis=1).max())

    def offset(self, turn: Floats, end: Floats | None = None) -> Floats:
        """An end, or the typical one, in the table's axes when what it is seen from has a turn."""
        sides = self.sides[self.target != NO_KIND]
        return frame_of(turn, sides) @ (self.end if end is None else end)

    def layer(self, least: float) -> float:
        """How much higher a thing lies when it is heaped on another. Less than `least` is level."""
        rises = self.points[:, 2] - self.end[2]
        return float(rises[rises > least].min(initial=self.room))


def frame_of(turn: Floats, sides: int) -> Floats:
    """The rotation of offsets from a thing. Only one whose sides all differ has a front."""
    return rotations.about_z(rotations.yaw(turn)) if sides == 1 else rotations.IDENTITY


class Move(NamedTuple):
    """One use of an operator.

    Attributes:
        operator: Its number in the repertoire.
        thing: What is moved.
        target: What it goes on or into, or "".
        end: (3,), where it is left: as an offset from the target, or else as a place.
        way: (2, 3), the places where it is expected to begin and to end.
        seconds: How long it is expected to take.
        touches: Other things that the hand or the thing may touch, such as what it is taken from.
        inputs: What a routine's RNN was fed when it chose the move.
    """

    operator: int
    thing: str
    target: str
    end: Floats
    way: Floats
    seconds: float
    touches: tuple[str, ...] = ()
    inputs: Floats = np.zeros(0)

    def __str__(self) -> str:
        return f"{self.thing} to {self.target or ','.join(f'{v:.3g}' for v in self.end)}"


@dataclass(frozen=True)
class Repertoire:
    """A model's operators.

    Attributes:
        kinds: Those that were moved come first.
        operators: By number.
        places: Where things that can be moved were seen to lie on the table.
        size: That of a typical take.
        band: How far a resting thing may seem to move.
    """

    kinds: tuple[Kind, ...]
    operators: tuple[Operator, ...]
    places: tuple[Point, ...]
    size: float
    band: float

    @cached_property
    def tolerance(self) -> float:
        """How far from a place a thing may lie, and still be at it."""
        return max(RELATIONS.tolerance * self.size, self.band)

    @cached_property
    def _numbers(self) -> dict[tuple[int, int], int]:
        # Carrying is the surest manner, and so overwrites the others.
        ranked = sorted(enumerate(self.operators), key=lambda each: each[1].manner == Manner.CARRY)
        return {
            (o.thing, o.target): n for n, o in ranked if o.manner != Manner.WORK or o.target >= 0
        }

    def onto(self, thing: int, target: int) -> int | None:
        """The operator that takes a thing of one kind on or into one of another, if any."""
        return self._numbers.get((thing, target)) if target != NO_KIND else None

    def anywhere(self, thing: int) -> int | None:
        """The operator that takes a thing of a kind to any place on the table, if any."""
        own = [
            (o.manner != Manner.CARRY, o.target != NO_KIND, self.contains(o), number)
            for number, o in enumerate(self.operators)
            if o.thing == thing and o.manner != Manner.WORK
        ]
        return min(own)[-1] if own else None

    def is_near(self, place: Floats) -> bool:
        """Whether a (3,) place is within a take's size of one where a thing lay."""
        return not self.places or min(math.dist(place, each) for each in self.places) < self.size

    def contains(self, operator: Operator) -> bool:
        """Whether an operator's target takes things in, and does not bear one on its top."""
        shallow = operator.end[2] < self.tolerance and operator.target != operator.thing
        return bool(operator.shares or shallow)

    def reach(self, operator: Operator) -> float:
        """How far across from its typical end a thing may lie, and still be on its target."""
        if self.contains(operator):
            return TASK.spread * operator.spread + 2 * self.tolerance
        # A thing is about as wide as another of its kind is high. A flat mat may be any width.
        least = self.band if operator.target == operator.thing else 2 * self.tolerance
        return max(TASK.spread * operator.spread, float(operator.end[2]) / 2, least)

    def kind_of(self, name: str, height: float, shapes: Mapping[str, "Thing"]) -> int:
        """The kind of a thing that rests at a height.

        One that no lesson showed is of a kind that could lie so, on the table or stacked, and that
        has its shape if the `shapes` say. Among several, its name decides.
        """
        fitting = []
        for number, kind in enumerate(self.kinds):
            if name in kind.members:
                return number
            rises = [o.end[2] for o in self.operators if o.thing == number and o.target >= 0]
            levels = kind.height + np.outer([0, *rises], np.arange(8))
            alike = [shapes[m].size for m in kind.members if m in shapes and name in shapes]
            if np.abs(levels - height).min() < self.band and all(
                np.allclose(size, shapes[name].size, rtol=RELATIONS.same_grip) for size in alike
            ):
                named = max(len(words_of(name) & words_of(member)) for member in kind.members)
                fitting.append((-named, number))
        return min(fitting)[1] if fitting else NO_KIND
