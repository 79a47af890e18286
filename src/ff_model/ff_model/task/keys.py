"""Finding a take's keys: the steps where the hand must be exact, each relative to a thing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats, Integers
from ff_model.task.frames import WORLD, Key, KeyKind
from ff_model.task.handlings import Handling
from ff_model.task.paths import Paths, distance
from ff_model.task.settings import TASK

# A path makes a detour if that lengthens it by this share of the direct way, and of
# `Paths.size`.
_DETOUR = 0.25


def find_keys(paths: Paths, handlings: Sequence[Handling], visits: bool = True) -> list[Key]:
    """The keys in order, from the START to the last step. The list is empty if no thing matters.

    With `visits`, the places to which the hand goes without moving anything are keys too.
    """
    keys = [Key(0, KeyKind.START)]
    for each in handlings:
        keys.append(Key(each.start, KeyKind.TOUCH, each.thing, each.before, handling=each))
        keys.append(place_key(paths, each, _destination(paths, each)))
    keys.sort(key=lambda key: key.step)
    if visits:
        keys += [_end(paths, keys)] if keys[-1].step < len(paths.hand) - 1 else []
        keys += [found for pair in pairwise(keys) for found in _visits(paths, handlings, *pair)]
        keys.sort(key=lambda key: key.step)
    if len(keys) > 2 and keys[-1].kind is KeyKind.VISIT and _stays_by(paths, *keys[-2:]):
        keys.pop()
    return keys if any(key.thing != WORLD for key in keys) else []


def place_key(paths: Paths, handling: Handling, thing: int) -> Key:
    """The end of a handling, in the frame of a thing or of the WORLD."""
    pose = None if thing == WORLD else paths.pose(thing, handling.end)
    pose = handling.before if thing == handling.thing else pose
    return Key(handling.release, KeyKind.PLACE, thing, pose, handling=handling)


def visit_key(paths: Paths, step: int, thing: int) -> Key:
    """A step at which the hand is at a thing, or at a place in the WORLD."""
    return Key(step, KeyKind.VISIT, thing, None if thing == WORLD else paths.pose(thing, step))


def resting_things(paths: Paths, first: int, last: int) -> list[int]:
    """The things that were ever seen, and do not go along with the hand between two steps."""
    ways = norm(np.ptp(paths.places[:, first : last + 1], axis=1), axis=1)
    hand = norm(np.ptp(paths.hand[first : last + 1], axis=0))
    return np.flatnonzero(paths.seen.any(axis=1) & (ways <= hand / 2)).tolist()


def _destination(paths: Paths, handling: Handling) -> int:
    """The thing in whose frame a handling ends: the nearest one that it was brought to.

    Without one, a thing that is set down elsewhere goes to a fixed place in the WORLD, and any
    other moves relative to where it lay.
    """
    gaps, set_down = {}, handling.carried and handling.release < len(paths.hand) - 1
    share = TASK.brought[handling.carried + (handling.carried and not set_down)]
    for thing in set(resting_things(paths, handling.start, handling.release)) - {handling.thing}:
        place = paths.places[thing, handling.release]
        before, after = (distance(own.place - place) for own in (handling.before, handling.after))
        # A thing that is taken elsewhere afterwards was a goal only if this was left right at it.
        leaves = norm(paths.places[thing, -1] - place) > TASK.slip * paths.size < after
        if after < share * before and not leaves:
            gaps[thing] = float(after)
    if gaps:
        return min(gaps, key=gaps.__getitem__)
    elsewhere = norm(handling.shift[:2]) > TASK.visit * handling.travel
    return WORLD if set_down and elsewhere else handling.thing


def _end(paths: Paths, keys: Sequence[Key]) -> Key:
    """The key of the last step. It is at a thing unless the hand returned to its start."""
    first, last, hand = keys[-1].step, len(paths.hand) - 1, paths.hand
    gaps = {WORLD: float(distance(hand[last] - hand[0]))}
    for thing in resting_things(paths, first, last):
        own = distance(hand[first:] - paths.places[thing, last])
        if own[-1] < TASK.visit * own.max():
            gaps[thing] = float(own[-1])
    return visit_key(paths, last, min(gaps, key=gaps.__getitem__))


def _stays_by(paths: Paths, key: Key, end: Key) -> bool:
    """Whether the hand only draws back from the last key, and goes nowhere else."""
    last, hand = paths.hand[end.step], paths.hand
    near = norm((last - hand[key.step])[:2]) < TASK.near * paths.size
    return bool(end.thing == WORLD and near and norm(last - hand[0]) > norm(last - hand[key.step]))


def _visits(paths: Paths, handlings: Sequence[Handling], last: Key, key: Key) -> Iterator[Key]:
    """The places between two keys to which the hand goes out of its way."""
    if key.step - last.step < 2 or any(
        h.start <= last.step < h.release and not h.carried for h in handlings
    ):
        return
    found = _visit(paths, last.step, key.step) or _turning_point(paths, last.step, key.step)
    if found is not None and last.step < found.step < key.step:
        yield from _visits(paths, handlings, last, found)
        yield found
        yield from _visits(paths, handlings, found, key)


def _visit(paths: Paths, first: int, last: int) -> Key | None:
    """The clearest time that the hand comes to a thing from further away, and leaves it again."""
    path, found, nearness = paths.hand[first : last + 1], None, TASK.visit
    for thing in resting_things(paths, first, last):
        gaps = distance(path - paths.places[thing, first : last + 1])
        before, after = _furthest_so_far(gaps), len(gaps) - 1 - _furthest_so_far(gaps[::-1])[::-1]
        around = np.minimum(gaps[before], gaps[after])
        # Merely passing a thing is no visit: the hand must turn off or dip for it.
        detours, direct = _detours(path[before], path, path[after])
        heights = path[:, 2]
        highest = [np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]]
        aside = np.maximum(detours, 2 * (np.minimum(*highest) - heights))
        meant = (aside > _DETOUR * np.maximum(direct, paths.size)) & (
            around > TASK.near * paths.size
        )
        ratios = np.where(meant, gaps / (around + 1e-12), 1)
        if ratios.min() < nearness:
            found = visit_key(paths, first + int(ratios.argmin()), thing)
            nearness = float(ratios.min())
    return found


def _turning_point(paths: Paths, first: int, last: int) -> Key | None:
    """The point of a detour. Short ones, as to get behind a thing to push it, are no keys."""
    path = paths.hand[first : last + 1]
    detours, direct = _detours(path[0], path, path[-1])
    far = np.minimum(*(norm((path - end)[:, :2], axis=1) for end in path[[0, -1]]))
    scores = detours * (far > 2 * TASK.near * paths.size) * (detours > 2 * _DETOUR * direct)
    return visit_key(paths, first + int(scores.argmax()), WORLD) if scores.any() else None


def _detours(start: Floats, by: Floats, end: Floats) -> tuple[Floats, Floats]:
    """Seen from above, how much longer the way is by some places, and the direct way."""
    there, on, direct = (norm(way[..., :2], axis=-1) for way in (by - start, end - by, end - start))
    return there + on - direct, direct


def _furthest_so_far(gaps: Floats) -> Integers:
    return np.maximum.accumulate(np.arange(len(gaps)) * (gaps >= np.maximum.accumulate(gaps)))
