"""When the hand moves a thing: from the first touch, through the release, until it rests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.task.grips import GripChange, grip_changes, opening, reversals
from ff_model.task.paths import Paths, Pose
from ff_model.task.settings import TASK

# A thing that has made this share of its way is under way, so a grasp must have come before.
_UNDER_WAY = 0.3


@dataclass(frozen=True)
class Handling:
    """One time that the hand moves a thing.

    Attributes:
        thing: Its index among the things.
        start: The step at which the hand begins to move it.
        release: The step at which the hand lets go.
        end: The step from which it rests.
        before: Its pose at `start`.
        after: Its pose at `end`.
        travel: The furthest that it gets from where it was.
        lifted: Whether it leaves the table.
        grasp: The closing of the gripper that holds it, if any.
        seized: The step at which the hand has arrived at it.
    """

    thing: int
    start: int
    release: int
    end: int
    before: Pose
    after: Pose
    travel: float
    lifted: bool
    grasp: GripChange | None
    seized: int

    @property
    def shift(self) -> Floats:
        """From where the thing was to where it was left."""
        return self.after.place - self.before.place

    @property
    def carried(self) -> bool:
        """Whether it went through the air in the gripper."""
        return self.lifted and self.grasp is not None

    @property
    def pushed(self) -> bool:
        """Whether it slid across the table with nothing to hold it."""
        return not (self.grasp or self.lifted) and bool(norm(self.shift[:2]) > 0.8 * self.travel)

    def fell(self, paths: Paths) -> bool:
        """Whether the thing ended far from where the hand let go of it."""
        held = self.before.place - paths.hand[self.seized]
        return bool(
            norm(self.after.place - paths.hand[self.release] - held) > TASK.slip * paths.size
        )


def find_handlings(paths: Paths) -> list[Handling]:
    """A take's handlings in order. Bumps, and things that move by themselves, are left out."""
    changes = grip_changes(paths)
    found = [
        handling
        for thing in range(len(paths.places))
        for span in _spans(paths, thing, changes)
        if (handling := _handling(paths, thing, *span, changes))
    ]
    if held := [each for each in found if each.grasp]:
        # Fingers that open may nudge a thing, which is no grasp of it.
        closing = max(held, key=lambda each: each.travel).grasp
        found = [
            replace(each, grasp=None) if _is_opposite(each.grasp, closing) else each
            for each in found
        ]
    longest = max((each.travel for each in found), default=0.0)
    found = [each for each in found if each.carried or each.travel >= TASK.bump * longest]

    def gap(each: Handling) -> float:
        return float(norm(paths.hand[each.start] - each.before.place))

    # What lies in a carried bowl sets off with it, and is not handled itself.
    together = round(TASK.settle_seconds * paths.rate)
    found = [
        each
        for each in found
        if not any(abs(o.start - each.start) <= together and gap(o) < gap(each) for o in found)
    ]
    ordered = sorted(found, key=lambda each: each.start)
    # A tool is what the gripper holds; the thing that it moves is only pushed.
    return [
        replace(each, grasp=None) if each.grasp in [o.grasp for o in ordered[:i]] else each
        for i, each in enumerate(ordered)
    ]


def _is_opposite(one: GripChange | None, other: GripChange | None) -> bool:
    return bool(one and other and one.sign != other.sign)


def _gone(paths: Paths, thing: int, origin: int, steps: slice) -> Floats:
    """How far a thing is from its pose at `origin`. A turn of `least_turn` counts as two bands."""
    gone = norm(paths.places[thing, steps] - paths.places[thing, origin], axis=1)
    if (turns := paths.turns[thing]) is None:
        return gone
    turned = rotations.angle(turns[origin], turns[steps]) / TASK.least_turn
    return np.maximum(gone, 2 * paths.band(thing) * turned)


def _moves(paths: Paths, thing: int) -> Iterator[int]:
    """Each step at which a thing has moved by more than its noise band since the last such step."""
    step, count, look_ahead = 0, len(paths.hand), 64
    origin = 0
    while step < count:
        away = _gone(paths, thing, origin, slice(step, step + look_ahead)) > paths.band(thing)
        if away.any():
            origin = step = step + int(away.argmax())
            yield step
        else:
            step += look_ahead


def _spans(paths: Paths, thing: int, changes: list[GripChange]) -> list[tuple[int, int]]:
    """The first and last move of each stretch in which the hand stays with the thing."""
    gaps = norm(paths.hand - paths.places[thing], axis=1)
    spans: list[tuple[int, int]] = []
    settle, moves = TASK.settle_seconds * paths.rate, list(_moves(paths, thing))
    # What moves from the first step on is settling, or is a part of the arm.
    rested = np.flatnonzero(np.diff(moves, prepend=0) > settle)
    for move in moves[rested[0] :] if len(rested) else []:
        first, last = spans[-1] if spans else (move, -len(gaps))
        between = gaps[max(0, last) : move + 1]
        regrasped = len({each.sign for each in changes if first < each.start < move}) > 1 and any(
            last <= each.end <= move for each in changes
        )
        stays = (
            np.ptp(between) < max(TASK.near * paths.size, between.min(initial=np.inf))
            and not regrasped
        )
        stroke = not regrasped and move - last <= TASK.pause_seconds * paths.rate
        if spans and (stays or stroke or move - last <= settle):
            spans[-1] = first, move
        else:
            spans.append((move, move))
    return spans


def _handling(
    paths: Paths, thing: int, first: int, last: int, changes: list[GripChange]
) -> Handling | None:
    """The handling of a thing whose moves span these steps, unless the hand did not cause them."""
    start, under_way, end = _motion(paths, thing, first, last)
    gaps, band = norm(paths.hand - paths.places[thing], axis=1), paths.band(thing)
    earlier = [each for each in changes if each.start < under_way]
    grasp = earlier[-1] if earlier and _is_grasp(paths, earlier[-1], gaps, under_way) else None
    if grasp:
        start = max(start, grasp.start)
        later = reversals(changes, grasp)
        slight = opening(paths, grasp, last - TASK.settle_seconds * paths.rate)
        if slight and not (later and later[0].start <= slight.end):
            later = [slight]
        release = _release(paths, thing, later, last, end)
    else:
        touching = gaps[start : end + 1] < gaps[under_way] + 2 * band + 0.3 * gaps[under_way]
        release = start + int(np.flatnonzero(touching)[-1])
    end = max(end, release)
    travel = float(_gone(paths, thing, start, slice(start, end + 1)).max())
    apart = gaps[under_way] > gaps.min() + TASK.near * paths.size
    if travel < 2 * band or release <= start or apart:
        return None
    before, after = paths.pose(thing, start), paths.pose(thing, end)
    rise = _rise(paths, thing, start, release, end)
    lifted = bool(rise > max(2 * band, (0.1 if grasp else 0.3) * travel))
    # The gripper may begin to close long before the thing moves.
    earliest = grasp.start if grasp else start
    closing = norm(paths.hand - before.place, axis=1)[earliest : under_way + 1]
    seized = earliest + int(np.argmax(closing <= closing.min() + band / 4))
    return Handling(thing, start, release, end, before, after, travel, lifted, grasp, seized)


def _motion(paths: Paths, thing: int, first: int, last: int) -> tuple[int, int, int]:
    """The steps at which a thing sets off, is clearly under way, and comes to rest."""
    band, settle = paths.band(thing), round(TASK.settle_seconds * paths.rate)
    origin, rest = max(0, first - settle), min(len(paths.hand) - 1, last + settle)
    resting = _gone(paths, thing, origin, slice(origin, first)) <= band / 2
    start = origin + int(np.flatnonzero(resting)[-1])
    end = last + int(np.argmax(_gone(paths, thing, rest, slice(last, rest + 1)) <= band / 2))
    gone = _gone(paths, thing, start, slice(start, end + 1))
    return start, start + int(np.argmax(gone > _UNDER_WAY * gone.max())), end


def _is_grasp(paths: Paths, change: GripChange, gaps: Floats, under_way: int) -> bool:
    """Whether the gripper moved while the hand was at a thing, whose distances are `gaps`."""
    # Fingers take a while to close, so the command may come on the way down.
    closed = min(change.end + 2 * round(TASK.settle_seconds * paths.rate), under_way)
    return change.start > 0 and not gaps[closed] > gaps[under_way] + TASK.near * paths.size


def _rise(paths: Paths, thing: int, start: int, release: int, end: int) -> float:
    """How far a thing was raised. If the tracker gives no height, the hand's is used."""
    heights = paths.places[thing, :, 2]
    if np.ptp(heights):
        return heights[start : end + 1].max() - paths.pose(thing, start).place[2]
    return paths.hand[start : release + 1, 2].max() - paths.hand[start, 2]


def _release(paths: Paths, thing: int, later: list[GripChange], last: int, end: int) -> int:
    """When the gripper lets go of a thing, which moves until step `last` and rests from `end`."""
    # Fingers that only loosen for a moment, while the thing goes on, have not let go.
    pause = TASK.pause_seconds * paths.rate
    while len(later) > 1 and later[1].start < min(last, later[0].end + pause):
        later = later[2:]
    release = later[0].start if later else len(paths.hand) - 1
    # The release is also later if the thing goes on with the hand, as a lid that hangs from the
    # fingers does.
    after = slice(release, max(end, release) + 1)
    places = paths.places[thing, after]
    slipped, gone = (norm(np.ptp(way, axis=0)) for way in (places - paths.hand[after], places))
    return end if slipped < TASK.slip * paths.size < gone / 2 else release
