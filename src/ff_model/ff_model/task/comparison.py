"""Several takes of one task: which steps correspond, and in which frames they agree."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.task.body import Body
from ff_model.task.frames import AS_TAUGHT, WORLD, Frame, Key, KeyKind, aimed, blend_weights
from ff_model.task.handlings import Handling, find_handlings
from ff_model.task.keys import find_keys, place_key, resting_things, visit_key
from ff_model.task.paths import Paths, distance
from ff_model.task.settings import TASK


@dataclass(frozen=True)
class AnalysedTake:
    """One take's (steps, channels) values in the recording's units, its paths and its handlings."""

    values: Floats
    paths: Paths
    handlings: list[Handling]

    @classmethod
    def of(cls, body: Body, values: Floats, rate: float) -> "AnalysedTake":
        paths = Paths.of(body, values, rate)
        return cls(values, paths, find_handlings(paths))

    @property
    def order(self) -> tuple[int, ...]:
        """The things that it moves. Taking one up again, as after a fumble, does not count."""
        return tuple(thing for thing, _ in groupby(each.thing for each in self.handlings))

    def counterparts(self, reference: "AnalysedTake") -> list[Handling] | None:
        """This take's handling for each of the reference's, or None if it does something else."""
        if self.order != reference.order:
            return None
        found = []
        for own, theirs in zip(self._runs(), reference._runs(), strict=True):
            if len(own) < len(theirs):
                return None
            first, last = own[len(theirs) - 1], own[-1]
            joined = replace(first, release=last.release, end=last.end, after=last.after)
            found += [*own[: len(theirs) - 1], joined]
        return found

    def _runs(self) -> list[list[Handling]]:
        return [list(run) for _, run in groupby(self.handlings, lambda each: each.thing)]


@dataclass(frozen=True)
class Match:
    """How a take matches the reference: for each key, its own step and any handling of its own."""

    take: AnalysedTake
    steps: list[int]
    handlings: list[Handling | None]

    def frames(self, keys: Sequence[Key]) -> list[Frame]:
        """For each key, the frame from the reference's scene to this take's."""
        frames = [
            _frame(self.take, *each) for each in zip(keys, self.steps, self.handlings, strict=True)
        ]
        for touch, place in pairs(keys):
            handling = keys[touch].handling
            assert handling is not None
            frames[touch], frames[place] = aimed(handling, frames[touch], frames[place])
        return frames


def pairs(keys: Sequence[Key]) -> list[tuple[int, int]]:
    """The indices of each handling's TOUCH and PLACE."""
    places = {id(key.handling): i for i, key in enumerate(keys) if key.kind is KeyKind.PLACE}
    return [
        (i, places[id(key.handling)]) for i, key in enumerate(keys) if key.kind is KeyKind.TOUCH
    ]


def compare(
    body: Body, reference: AnalysedTake, takes: Sequence[AnalysedTake]
) -> tuple[list[Key], list[Match | None]]:
    """The reference's keys, in the frames that fit the takes best, and how each take matches.

    A take that moves other things, or moves them in another order, has no match.
    """
    things = body.roles.things
    keys = find_keys(reference.paths, reference.handlings, body.has_hand) if things else []
    matches = [_match(reference, keys, take) for take in takes]
    matched = [match for match in matches if match]
    for index in range(1, len(keys)):
        keys[index], steps = _best_frame(reference, keys, index, matched)
        for match, step in zip(matched, steps, strict=True):
            match.steps[index] = step
    for index in range(len(keys) - 1, 0, -1) if len(matched) > 2 else ():
        # The takes may share a whole stretch, so the rest of the way is searched again.
        while found := _shared_place(reference, keys, index, matched):
            keys.insert(index, found[0])
            for match, step in zip(matched, found[1], strict=True):
                match.steps.insert(index, step)
                match.handlings.insert(index, None)
            index += 1
    return keys, matches


def _match(reference: AnalysedTake, keys: Sequence[Key], take: AnalysedTake) -> Match | None:
    """A take matched by its handlings alone. Its steps at the other keys are 0 so far."""
    if (counterparts := take.counterparts(reference)) is None:
        return None
    by_id = dict(zip(map(id, reference.handlings), counterparts, strict=True))
    handlings = [by_id.get(id(key.handling)) for key in keys]
    steps = [
        (each.start if key.kind is KeyKind.TOUCH else each.release) if each else 0
        for key, each in zip(keys, handlings, strict=True)
    ]
    return Match(take, steps, handlings)


def _best_frame(
    reference: AnalysedTake, keys: Sequence[Key], index: int, matches: Sequence[Match]
) -> tuple[Key, list[int]]:
    """A key in its first frame, unless the takes agree far better in another, and their steps."""
    key, since = keys[index], keys[index - 1].step
    options = list(_options(reference.paths, key, since)) if len(matches) > 1 else [key]
    tried = [[_miss(reference, keys, index, option, m) for m in matches] for option in options]
    scatters = [math.sqrt(np.mean([miss**2 for miss, _ in own] or 0)) for own in tried]
    best, floor = int(np.argmin(scatters)), TASK.still * reference.paths.size
    chosen = best if scatters[0] > TASK.overrule * scatters[best] + floor else 0
    return options[chosen], [step for _, step in tried[chosen]]


def _shared_place(
    reference: AnalysedTake, keys: Sequence[Key], index: int, matches: Sequence[Match]
) -> tuple[Key, list[int]] | None:
    """A place before a key that all takes pass wherever their things lay, and their steps there.

    It shows what no channel does, such as a gap in a wall.
    """
    paths, (last, key) = reference.paths, keys[index - 1 : index + 1]
    if last.kind is KeyKind.START or (
        key.handling and key.kind is KeyKind.PLACE and not key.handling.grasp
    ):
        return None
    path = paths.hand[last.step : key.step + 1]
    weights = blend_weights(paths.hand, keys)[last.step : key.step + 1, None]
    squares, steps = np.zeros((2, len(path))), []
    for match in matches:
        first, (before, after) = match.steps[index - 1], match.frames(keys)[index - 1 : index + 1]
        own = match.take.paths.hand[first : max(first, match.steps[index]) + 1]
        followed = (1 - weights) * before.apply(path) + weights * after.apply(path)
        gaps = norm(np.array([path, followed])[:, :, None] - own, axis=3)
        squares += gaps.min(axis=2) ** 2
        steps.append(first + gaps[0].argmin(axis=1))
    fixed, moved = np.sqrt(squares / len(matches))
    between = (
        np.minimum(*(norm((path - end)[:, :2], axis=1) for end in path[[0, -1]]))
        > TASK.touch * paths.size
    )
    gains = between * (moved - TASK.overrule * fixed - 2 * TASK.still * paths.size)
    best = int(gains.argmax())
    if gains[best] <= 0:
        return None
    return visit_key(paths, last.step + best, WORLD), [int(each[best]) for each in steps]


def _options(paths: Paths, key: Key, since: int) -> Iterator[Key]:
    """The key as one take suggests it, and then in every other frame that it could have."""
    others = [key]
    if key.kind is KeyKind.PLACE and key.handling:
        resting = resting_things(paths, key.handling.start, key.step)
        things = dict.fromkeys([key.handling.thing, WORLD, *resting])
        others += [place_key(paths, key.handling, each) for each in things if each != key.thing]
    elif key.kind is KeyKind.VISIT:
        resting = resting_things(paths, since, key.step)
        others += [
            visit_key(paths, key.step, each) for each in (WORLD, *resting) if each != key.thing
        ]
    for other in others:
        yield other
        if other.thing != WORLD and paths.turns[other.thing] is not None:
            yield replace(other, turned=False)


def _frame(take: AnalysedTake, key: Key, step: int, own: Handling | None) -> Frame:
    if key.thing == WORLD:
        return AS_TAUGHT
    at_start = own is not None and key.thing == own.thing
    return key.frame(own.before if own and at_start else take.paths.pose(key.thing, step))


def _miss(
    reference: AnalysedTake, keys: Sequence[Key], index: int, key: Key, match: Match
) -> tuple[float, int]:
    """How far a take is from what the key predicts, and the take's step for it."""
    take, own, step = match.take, match.handlings[index], match.steps[index]
    ours, theirs = reference.paths, take.paths
    if own is None:
        step = _visit_step(reference, keys, index, key, match)
    frame = _frame(take, key, step, own)
    if own and key.handling and key.kind is KeyKind.PLACE:
        miss = norm(frame.apply(key.handling.after.place) - own.after.place)
    else:
        miss = norm(frame.apply(ours.hand[key.step]) - theirs.hand[step])
    if ours.hand_turn is not None and theirs.hand_turn is not None and key.thing != WORLD:
        twist = rotations.yaw(theirs.hand_turn[step] @ (frame.turn @ ours.hand_turn[key.step]).T)
        # A box is grasped by whichever side is nearest, so a quarter turn is no miss.
        twist = math.remainder(twist, math.pi / 2) if key.turned else twist
        turnable = key.kind is KeyKind.TOUCH and theirs.turns[key.thing] is not None
        miss = np.hypot(miss, turnable * twist * TASK.near * ours.size)
    return float(miss), step


def _visit_step(
    reference: AnalysedTake, keys: Sequence[Key], index: int, key: Key, match: Match
) -> int:
    """The first time, before its next handling, that a take comes about as near as it ever does."""
    paths = match.take.paths
    if key.step == len(reference.paths.hand) - 1:
        return len(paths.hand) - 1
    later = (s for s, own in zip(match.steps[index:], match.handlings[index:], strict=True) if own)
    first = match.steps[index - 1]
    last = max(first, next(later, len(paths.hand) - 1))
    target = _frame(match.take, key, (first + last) // 2, None).apply(
        reference.paths.hand[key.step]
    )
    gaps = distance(paths.hand[first : last + 1] - target)
    close = gaps < gaps.min() + TASK.slip * paths.size
    entered = int(close.argmax())
    left = entered + int(np.append(~close[entered:], True).argmax())
    return first + entered + int(gaps[entered:left].argmin())
