"""The moves that a take shows: which thing went where, and how all the others lay."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.relations.repertoire import Manner
from ff_model.task.body import Body
from ff_model.task.comparison import AnalysedTake
from ff_model.task.handlings import Handling
from ff_model.task.paths import Pose
from ff_model.task.settings import TASK

Poses = dict[str, Pose]

# The hand is clear of a thing at this share of the height at which it carries that thing.
_CLEAR = 0.8


@dataclass(frozen=True)
class ShownMove:
    """One handling of a take.

    Attributes:
        take: The take.
        handling: The handling.
        thing: The name of what it moves.
        target: What that is left on or in, or "".
        before: The pose of every thing that is there, as the move begins.
    """

    take: AnalysedTake
    handling: Handling
    thing: str
    target: str
    before: Poses

    @property
    def manner(self) -> Manner:
        own = self.handling
        if own.carried and own.release < len(self.take.values) - 1:
            return Manner.CARRY
        return Manner.PUSH if own.pushed else Manner.WORK

    @property
    def after(self) -> Poses:
        """The poses as it ends."""
        return self.before | {self.thing: self.handling.after}

    @property
    def seconds(self) -> float:
        return (self.steps.stop - self.steps.start) / self.take.paths.rate

    @property
    def size(self) -> float:
        return self.take.paths.size

    @property
    def way(self) -> Floats:
        """Where its thing begins and ends, (2, 3)."""
        return np.array([self.handling.before.place, self.handling.after.place])

    def gap_to(self, name: str) -> float:
        """How far from another it leaves its thing, seen from above."""
        return float(norm(self.offset_from(name)[:2]))

    def offset_from(self, name: str) -> Floats:
        """Where it leaves its thing, from another, (3,)."""
        return self.handling.after.place - self.before[name].place

    @cached_property
    def steps(self) -> slice:
        """Its part of the take: from when the hand comes near, until it has drawn back."""
        hand, own, others = self.take.paths.hand, self.handling, self.take.handlings
        seized, near = min(own.seized, own.start), TASK.near * self.take.paths.size
        first = max((each.release for each in others if each.release <= seized), default=0)
        last = min((each.seized for each in others if each.seized > own.release), default=len(hand))
        if own.carried:
            heights = hand[own.start : own.release + 1, 2]
            near = min(near, _CLEAR * float(heights.max() - heights[[0, -1]].mean()))
        coming = norm(hand[first : seized + 1] - hand[seized], axis=1)[::-1]
        going = norm(hand[own.release : last + 1] - hand[own.release], axis=1)
        before, after = (int(np.minimum(way, near).argmax()) for way in (coming, going))
        return slice(seized - before, max(own.end, own.release + after) + 1)


def shown_moves(body: Body, take: AnalysedTake) -> list[ShownMove]:
    """A take's moves in order. A thing that is dropped and taken up again is moved once."""
    paths, names = take.paths, [thing.name for thing in body.roles.things]
    # A thing that is never seen, or lies far beyond where the hand goes, is not there.
    near = norm(paths.places - paths.hand, axis=2).min(axis=1) < paths.size
    there = np.flatnonzero(near & paths.seen.any(axis=1)).tolist()
    moved = {names[each.thing] for each in take.handlings}
    moves: list[ShownMove] = []
    for own in take.handlings:
        before = {names[i]: paths.pose(i, own.start) for i in there} | {
            names[own.thing]: own.before
        }
        target = _target(take, own, names[own.thing], before, moved)
        if moves and moves[-1].thing == names[own.thing] and _is_dropped(moves[-1]):
            moves.pop()
        moves.append(ShownMove(take, own, names[own.thing], target, before))
    return moves


def with_fists(takes: list[list[ShownMove]]) -> list[list[ShownMove]]:
    """The takes, with no grasp of a thing that stays on the table and is pushed at other times.

    The fingers then only closed in order to push.
    """
    pushed = {move.thing for moves in takes for move in moves if move.manner == Manner.PUSH}
    return [
        [
            replace(m, handling=replace(m.handling, grasp=None))
            if m.thing in pushed and not m.handling.lifted
            else m
            for m in moves
        ]
        for moves in takes
    ]


def _target(take: AnalysedTake, own: Handling, thing: str, poses: Poses, moved: set[str]) -> str:
    """The nearest thing that a handling leaves its thing on or in, or ""."""
    band, size, gaps = take.paths.band(own.thing), take.paths.size, {}
    for name in sorted(poses.keys() - {thing}):
        offset, was = (pose.place - poses[name].place for pose in (own.after, own.before))
        # Two things at one height lie side by side, unless one is a fixed spot or container.
        reach = (
            TASK.slip * size if offset[2] > band else TASK.touch / 2 * size * (name not in moved)
        )
        if norm(offset[:2]) < min(reach, float(norm(was[:2]))) and offset[2] > -TASK.slip * size:
            gaps[name] = float(norm(offset))
    return min(gaps, key=gaps.__getitem__, default="")


def _is_dropped(move: ShownMove) -> bool:
    return not move.target and (not move.handling.carried or move.handling.fell(move.take.paths))
