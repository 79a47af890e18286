"""From shown moves to kinds of things, and to operators with their conditions.

What no move was seen to do is taken to be impossible: lifting a thing that bears another, or
putting a second thing on one target.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.relations.repertoire import (
    NO_KIND,
    Kind,
    Manner,
    Operator,
    Point,
    Repertoire,
    frame_of,
)
from ff_model.relations.settings import RELATIONS
from ff_model.relations.shown import ShownMove
from ff_model.task.body import Body
from ff_model.task.settings import TASK

_MOST_PLACES = 60


class _Traits(NamedTuple):
    """A thing's height on the table, the grip that held it, and how far above it others lay."""

    height: float
    grip: float
    top: float


def induce(body: Body, moves: Sequence[ShownMove]) -> tuple[Repertoire, list[list[ShownMove]]]:
    """The repertoire of some moves, and the moves of each operator. It names no behaviour yet."""
    size = float(np.median([move.take.paths.size for move in moves]))
    band = max(move.take.paths.band(move.handling.thing) for move in moves)
    kinds = _kinds(body, moves, band, RELATIONS.tolerance * size)
    numbers = {name: number for number, kind in enumerate(kinds) for name in kind.members}
    grouped = defaultdict(list)
    for move in moves:
        grouped[move.manner, numbers[move.thing], numbers.get(move.target, NO_KIND)].append(move)
    operators = tuple(_operator(*key, own, size, band) for key, own in grouped.items())
    movable = {operator.thing for operator in operators}
    places = {
        tuple(np.round(pose.place[:2] / band)): point_of(pose.place)
        for move in moves
        for name, pose in [
            *move.before.items(),
            *[(move.thing, move.handling.after)] * (not move.target),
        ]
        if numbers[name] in movable and pose.place[2] < kinds[numbers[name]].height + band
    }
    some = list(places.values())[:: 1 + len(places) // _MOST_PLACES]
    return Repertoire(kinds, operators, tuple(some), size, band), list(grouped.values())


def _kinds(body: Body, moves: Sequence[ShownMove], band: float, shallow: float) -> tuple[Kind, ...]:
    """Things are of one kind unless the lessons tell them apart."""
    names = [
        *(m.thing for m in moves),
        *(m.target for m in moves),
        *(n for m in moves for n in m.before),
    ]
    kinds: list[dict[str, _Traits]] = []
    # A fixed thing that takes others in, as a bowl does, is unlike a solid one of its height.
    fixed = {m.target for m in moves} - {m.thing for m in moves}
    hollow = {
        m.target for m in moves if m.target in fixed - {""} and m.offset_from(m.target)[2] < shallow
    }
    for name in filter(None, dict.fromkeys(names)):
        own = _traits(body, moves, name, hollow)
        bounds = (band / 2, RELATIONS.same_grip, 2 * band)
        alike = (
            kind
            for kind in kinds
            if not np.any(np.abs(np.subtract(list(kind.values()), own)) > bounds)
            and all((other in hollow) == (name in hollow) for other in kind)
        )
        if (kind := next(alike, None)) is None:
            kinds.append(kind := {})
        kind[name] = own
    # What was never seen on the table is taken to rest as low as the lowest thing.
    lowest = min(pose.place[2] for move in moves for pose in move.before.values())
    heights = [_median([own.height for own in kind.values()]) for kind in kinds]
    return tuple(map(Kind, map(tuple, kinds), np.nan_to_num(heights, nan=lowest).tolist()))


def _traits(body: Body, moves: Sequence[ShownMove], name: str, hollow: set[str]) -> _Traits:
    paths, heights = moves[0].take.paths, []
    band = paths.band(moves[0].handling.thing)
    for poses in (poses for move in moves for poses in (move.before, move.after) if name in poses):
        # Only a thing that is neither on nor in another shows its height on the table.
        gaps = {n: poses[name].place - each.place for n, each in poses.items() if n != name}
        bearers = (gap for n, gap in gaps.items() if gap[2] > band or n in hollow)
        if not any(norm(gap[:2]) < TASK.slip * paths.size for gap in bearers):
            heights.append(poses[name].place[2])
    grips = []
    for move in (m for m in moves if m.thing == name and m.handling.grasp):
        measured = move.take.values[:, body.roles.grippers[0]]
        held = measured[move.handling.start : move.handling.release + 1]
        grips.append(
            np.nanmedian(held)
            / (np.nanmax(measured) - np.nanmin(measured) + np.nanmax(np.abs(measured)))
        )
    tops = [move.offset_from(name)[2] for move in moves if move.target == name]
    return _Traits(_median(heights), _median(grips), min(tops, default=np.nan))


def _median(values: Sequence[float]) -> float:
    """That of the values that are known, or NaN."""
    return float(np.median([each for each in values if math.isfinite(each)] or [np.nan]))


def _operator(
    manner: Manner, thing: int, target: int, moves: list[ShownMove], size: float, band: float
) -> Operator:
    twists = np.array([twists_of(move) for move in moves])
    sides = _sides(twists[:, 0]) * (manner != Manner.PUSH), _sides(twists[:, 1])
    widest = max((m.gap_to(m.target) for m in moves if m.target), default=0.0)
    shared, loaded, rooms = 0, 0, []
    for move in moves:
        across, up = _others(move, move.handling.before.place)
        loaded += bool(np.any((across < TASK.slip * size / 2) & (up > 2 * band)))
        across, up = _others(move, move.handling.after.place)
        rooms.append(across[np.abs(up) < band].min(initial=TASK.near * size))
        if move.target:
            across, up = _others(move, move.before[move.target].place)
            # Things in a bowl may lie lower than its own place.
            rise = move.offset_from(move.target)[2]
            inside = (up > min(0, rise) - band) & (up < rise + band) & (across <= widest + band)
            shared += bool(inside.any())
    # What was seen only rarely may be the tracker's error, or an accident.
    shares, lifts_load = bool(shared > len(moves) / 10), bool(loaded >= min(2, len(moves)))
    return Operator(
        behaviour="",
        manner=manner,
        thing=thing,
        target=target,
        ends=tuple(point_of(end_of(move, sides)) for move in moves),
        sides=sides,
        seconds=float(np.median([move.seconds for move in moves])),
        shares=shares,
        lifts_load=lifts_load,
        room=float(np.quantile(rooms, 0 if shares else 0.25)),
        hides=not all(m.take.paths.seen[m.handling.thing, m.steps.stop - 1] for m in moves),
    )


def _others(move: ShownMove, place: Floats) -> tuple[Floats, Floats]:
    """How far across, and how far up, each thing that a move does not concern is from a place."""
    others = [p.place for name, p in move.before.items() if name not in (move.thing, move.target)]
    gaps = np.reshape(others, (-1, 3)) - place
    return norm(gaps[:, :2], axis=1), gaps[:, 2]


def end_of(move: ShownMove, sides: tuple[int, int]) -> Floats:
    """Where a move leaves its thing, as `Operator.ends` has it."""
    own = move.handling
    if move.target:
        return frame_of(move.before[move.target].turn, sides[1]).T @ move.offset_from(move.target)
    if move.manner == Manner.CARRY:
        return own.after.place
    return frame_of(own.before.turn, sides[0]).T @ own.shift


def twists_of(move: ShownMove) -> tuple[float, float]:
    """The radians from the thing to the hand that meets it, and from the target as it lets go."""
    paths, own = move.take.paths, move.handling
    turns = paths.hand_turn

    def twist(name: str, step: int) -> float:
        if not name or move.before[name].turn is rotations.IDENTITY:
            return math.nan
        # The y axis is that along which fingers close, and stays level as the hand points down.
        x, y, _ = (0, 1, 0) if turns is None else turns[step, :, 1]
        return math.atan2(y, x) - rotations.yaw(move.before[name].turn)

    first = twist(move.thing, own.seized)
    if move.manner == Manner.WORK and not move.target:
        return first, first  # A drawer's end turns with the drawer.
    return first, twist(move.target, own.release)


def _sides(twists: Floats) -> int:
    """The fewest like sides with which the hand always met a thing in the same way, or 0."""
    for sides in (1, 2, 4):
        mean = np.exp(1j * sides * twists).mean()
        if abs(mean) > math.cos(sides * TASK.least_turn / 2):
            return sides
    return 0


def point_of(place: Floats) -> Point:
    """A (3,) place as plain numbers."""
    x, y, z = place.tolist()
    return x, y, z
