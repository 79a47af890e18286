"""Finding the takes of one name that reach the same outcome by different moves."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.relations.routine import gaps_to
from ff_model.relations.settings import RELATIONS
from ff_model.relations.shown import ShownMove
from ff_model.task.settings import TASK

Moves = list[ShownMove]


class Variants(NamedTuple):
    """Takes that are one routine.

    Attributes:
        outcome: For each thing that is a part of it, its target, or "" for a fixed place.
        takes: Their moves, by their numbers.
        parked: The (3,) place of each thing that lay far from all moves in some take.
    """

    outcome: dict[str, str]
    takes: dict[int, Moves]
    parked: dict[str, Floats]


def variants(takes: Sequence[Moves]) -> Variants | None:
    """The takes that show one routine, or None if all go alike or they share no outcome."""
    takes, parked = _without_parked(takes)
    numbered = {i: moves for i, moves in enumerate(_into_containers(takes)) if moves}
    shown = list(numbered.values())
    targets = dict.fromkeys(move.target for moves in shown for move in moves)
    outcome = {
        thing: target
        for thing in dict.fromkeys(name for moves in shown for name in moves[0].before)
        for target in targets
        if _is_outcome(shown, thing, target)
    }
    kept = {i: moves for i, moves in numbered.items() if _reaches(shown, moves, outcome)}
    orders = {tuple(move.thing for move in moves) for moves in kept.values()}
    some = dict(list(kept.items())[:: 1 + len(kept) // RELATIONS.most_takes])
    return Variants(outcome, some, parked) if len(orders) > 1 else None


def _without_parked(takes: Sequence[Moves]) -> tuple[list[Moves], dict[str, Floats]]:
    """The takes without the things that lie far from all moves, and the places of those."""
    ends = np.reshape([move.way for moves in takes for move in moves], (-1, 3))
    far = RELATIONS.far * max((moves[0].size for moves in takes if moves), default=0)
    kept, parked = [], dict[str, Floats]()
    for moves in takes:
        places = {name: pose.place for move in moves[:1] for name, pose in move.before.items()}
        own = {n: at for n, at in places.items() if np.linalg.norm(ends - at, axis=1).min() > far}
        parked |= own
        kept.append(
            [replace(m, before={n: p for n, p in m.before.items() if n not in own}) for m in moves]
        )
    return kept, parked


def _into_containers(takes: Sequence[Moves]) -> list[Moves]:
    """The moves, of which those that end gathered at a thing that is never moved have it as target.

    One move alone does not show this, as it may end far from a bowl's middle, or on a heap.
    """
    moved = {move.thing for moves in takes for move in moves}
    arrivals = defaultdict(list)
    for move in (m for moves in takes for m in moves if not _is_stacked(takes, m, moved)):
        for name in sorted(move.before.keys() - moved):
            if move.gap_to(name) < min(TASK.near * move.size, _across(move, move.thing, name)):
                arrivals[name].append(move)
    choices = defaultdict(list)
    for name, own in arrivals.items():
        if 2 * len({id(move.take) for move in own}) <= len(takes):
            continue
        gaps = [move.gap_to(name) for move in own]
        for move, gap in zip(own, gaps, strict=True):
            if gap < max(TASK.slip * move.size, RELATIONS.scatter * np.median(gaps)):
                # What lies level with the moved thing may only be another one in the container.
                level = abs(move.offset_from(name)[2]) < TASK.still * move.size
                scatter = np.mean(gaps) * (1 + level)
                choices[id(move)].append((gap > TASK.touch / 2 * move.size, scatter, name))
    targets = {move: min(own)[-1] for move, own in choices.items()}
    return [[replace(m, target=targets.get(id(m), m.target)) for m in moves] for moves in takes]


def _is_stacked(takes: Sequence[Moves], move: ShownMove, moved: set[str]) -> bool:
    """Whether a thing is meant to lie on one that is moved too. In a heap it only happens to."""
    targets = [m.target for moves in takes for m in moves if m.thing == move.thing]
    same_things = all(moves[0].before.keys() == move.before.keys() for moves in takes if moves)
    return move.target in moved and same_things and targets.count(move.target) == len(targets) > 1


def _across(move: ShownMove, one: str, other: str) -> float:
    """How far apart two things lie as a move begins, seen from above."""
    return math.dist(move.before[one].place[:2], move.before[other].place[:2])


def _is_outcome(takes: Sequence[Moves], thing: str, target: str) -> bool:
    """Whether most takes leave a thing at a target, and not merely to have it out of the way."""
    having = [moves for moves in takes if thing in moves[0].before]
    held = [moves for moves in having if _leaves_at(takes, moves, thing, target)]
    if 2 * len(held) <= len(having):
        return False
    uses = [(moves, i) for moves in held for i, move in enumerate(moves) if move.thing == thing]
    if not uses and any(move.target == thing for moves in takes for move in moves):
        return False
    if any(_end_alike(moves[i], other[-1]) for moves, i in uses for other in takes):
        return True
    clears = 0 < len(uses) < len(takes) and all(_clears(moves[i:]) for moves, i in uses)
    if target:
        return not clears or len(uses) < len(held) == len(having)
    return not clears and len(held) > 1


def _end_alike(one: ShownMove, other: ShownMove) -> bool:
    """Whether two moves go to one target, or else to places near each other."""
    gap = math.dist(one.way[1], other.way[1])
    return one.target == other.target and bool(one.target or gap < TASK.slip * one.size)


def _clears(moves: Moves) -> bool:
    """Whether the first of some moves takes its thing off a later one's start, end or way."""
    first, *later = (move.way for move in moves)
    before, after = (np.min([gaps_to(place, way) for way in later], axis=0) for place in first)
    near = TASK.touch * moves[0].size
    return bool(np.any((before < near) & (near < after)))


def _leaves_at(takes: Sequence[Moves], moves: Moves, thing: str, target: str) -> bool:
    """Whether the take with these moves brings a thing to a target, or finds it there."""
    if own := [move for move in moves if move.thing == thing]:
        return own[-1].target == target
    first, others = moves[0], [m for each in takes for m in each if m.target == target]
    near, place = TASK.slip * first.size, first.before[thing].place
    if not target:
        ends = [m.way[1] for m in others if m.thing == thing]
        return any(math.dist(place, end) < near for end in ends)
    reach = max(near, TASK.spread * max(m.gap_to(target) for m in others))
    return thing != target and target in first.before and _across(first, thing, target) < reach


def _reaches(takes: Sequence[Moves], moves: Moves, outcome: Mapping[str, str]) -> bool:
    """Whether a take moves each thing once at most, and leaves none of the outcome undone."""
    if len({move.thing for move in moves}) < len(moves) or moves[-1].thing not in outcome:
        return False
    there = outcome.keys() & moves[0].before.keys()
    return all(_leaves_at(takes, moves, thing, outcome[thing]) for thing in there)
