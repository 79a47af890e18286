"""One take as the paths of the hand and the things, with gaps filled and spikes removed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from ff_model.arrays import Flags, Floats
from ff_model.data import rotations
from ff_model.data.noise import noise_of
from ff_model.data.recording import bridge_gaps
from ff_model.task.body import Body
from ff_model.task.settings import TASK

_SPIKE_STEPS = 5
_REST_STEPS = 8
# A gripper whose range is less than this share of its largest value only flexes.
_LEAST_GRIP_RANGE = 0.05


class Pose(NamedTuple):
    """A place, (3,), and a rotation, (3, 3). A thing that has none is never turned."""

    place: Floats
    turn: Floats


@dataclass(frozen=True)
class Paths:
    """Lengths are in the things' unit.

    Attributes:
        rate: Steps a second.
        size: The diagonal of the box that holds the hand's path.
        hand: (steps, 3).
        hand_turn: (steps, 3, 3), or None.
        grip: (steps,), the first gripper, from 0 to 1 while in use. Either end may be the open one.
        places: (things, steps, 3).
        turns: For each thing, (steps, 3, 3) or None.
        seen: (things, steps).
        noise: (things,), the standard deviation of each place along one axis.
    """

    rate: float
    size: float
    hand: Floats
    hand_turn: Floats | None
    grip: Floats
    places: Floats
    turns: list[Floats | None]
    seen: Flags
    noise: Floats

    @classmethod
    def of(cls, body: Body, values: Floats, rate: float) -> "Paths":
        """From (steps, channels) values in the recording's units, NaN where missing."""
        bridged, things = bridge_gaps(values), body.roles.things
        hand, hand_turn = body.hand(bridged)
        raw = np.array([body.position(values, thing) for thing in things])
        raw = raw.reshape(len(things), len(values), 3)
        size = float(np.linalg.norm(np.ptp(hand, axis=0)))
        noise = np.array([noise_of([own]).max() for own in raw])
        steady = scipy.ndimage.median_filter(bridged, (_SPIKE_STEPS, 1), mode="nearest")
        grip = _grip(body, bridged, rate)
        bands = np.maximum(TASK.sigmas * noise, TASK.still * size)
        places = np.array(
            [_filled(own, hand, grip, band) for own, band in zip(raw, bands, strict=True)]
        )
        grip = _as_used(grip, hand, places.reshape(raw.shape), size)
        turns = [body.rotation(steady, thing) for thing in things]
        seen = np.isfinite(raw).all(axis=2)
        return cls(rate, size, hand, hand_turn, grip, places.reshape(raw.shape), turns, seen, noise)

    def band(self, thing: int) -> float:
        """How far a thing may seem to move while it rests."""
        return max(TASK.sigmas * float(self.noise[thing]), TASK.still * self.size)

    def pose(self, thing: int, step: int) -> Pose:
        """A thing's pose at a step, averaged over the neighbouring steps at which it rests."""
        around = slice(max(0, step - _REST_STEPS), step + _REST_STEPS + 1)
        places, turns = self.places[thing], self.turns[thing]
        resting = np.linalg.norm(places[around] - places[step], axis=1) <= self.band(thing)
        place = np.median(places[around][resting], axis=0)
        return Pose(place, rotations.IDENTITY if turns is None else turns[step])


def distance(offsets: Floats) -> Floats:
    """The lengths of (..., 3) offsets, in which height counts less."""
    return np.linalg.norm(offsets * [1, 1, TASK.height_weight], axis=-1)


def _filled(places: Floats, hand: Floats, grip: Floats, band: float) -> Floats:
    """A thing's (steps, 3) places without gaps.

    While it is hidden, it is taken to rest until the hand is nearest, and then to go with the hand
    to where it is seen again.
    """
    known = np.flatnonzero(np.isfinite(places).all(axis=1))
    filled = np.zeros_like(places)
    if not len(known):
        return filled
    filled[known] = scipy.ndimage.median_filter(places[known], (_SPIKE_STEPS, 1), mode="nearest")
    filled[: known[0]], filled[known[-1] :] = filled[known[0]], filled[known[-1]]
    for gap in np.flatnonzero(np.diff(known) > 1):
        first, last = known[gap], known[gap + 1]
        start, end, path = filled[first].copy(), filled[last].copy(), hand[first : last + 1]
        if np.linalg.norm(end - start) <= band:
            filled[first:last] = start
            continue
        taken = int(distance(path[:-1] - start).argmin())
        left = taken + 1 + int(distance(path[taken + 1 :] - end).argmin())
        carried = path[taken : left + 1] - path[taken] + start
        carried += np.linspace(0, 1, len(carried))[:, None] * (end - carried[-1])
        filled[first : last + 1] = np.pad(carried, [(taken, len(path) - 1 - left), (0, 0)], "edge")
    last, size = known[-1], np.linalg.norm(np.ptp(hand, axis=0))
    # If it was last seen being carried, the gripper's next change lets go of it.
    changed = np.flatnonzero(np.abs(grip[:last] - grip[last]) > 2 * TASK.grip_change)
    if len(changed) and np.linalg.norm(filled[last] - filled[changed[-1]]) > TASK.touch * size:
        return filled
    # A thing that is never seen again is in the gripper, if that has closed where it lay.
    near = np.flatnonzero(distance(hand[last:] - filled[last]) < TASK.slip * size)
    closed = [last + i for i in near if abs(grip[last + i] - grip[last]) > 2 * TASK.grip_change]
    if closed and abs(grip[-1] - grip[closed[0]]) < 2 * TASK.grip_change:
        filled[closed[0] :] += hand[closed[0] :] - hand[closed[0]]
    return filled


def _as_used(grip: Floats, hand: Floats, places: Floats, size: float) -> Floats:
    """The grip, scaled to its range while the hand is at the thing that goes furthest.

    How wide the fingers stood at other times says nothing about a grasp.
    """
    if not len(places):
        return grip
    gaps = np.linalg.norm(places[np.ptp(places, axis=1).sum(axis=1).argmax()] - hand, axis=1)
    used = grip[gaps <= gaps.min() + TASK.touch * size]
    least = max(TASK.slight_opening, 3 * TASK.sigmas * noise_of([grip[:, None]])[0])
    return (grip - used.min()) / np.ptp(used) if np.ptp(used) > least else grip


def _grip(body: Body, values: Floats, rate: float) -> Floats:
    """The first gripper's command, or else its measurement. All zeros if it does not move."""
    for column in body.roles.grippers[:1]:
        grip = values[:, body.roles.commands.get(column, column)]
        least = max(
            3 * TASK.sigmas * noise_of([grip[:, None]])[0], _LEAST_GRIP_RANGE * np.abs(grip).max()
        )
        # A twitch of the fingers is neither a grasp nor a release.
        steps = 1 + 2 * round(TASK.settle_seconds * rate)
        grip = scipy.ndimage.median_filter(grip, steps, mode="nearest")
        if np.ptp(grip) > least:
            return (grip - grip.min()) / np.ptp(grip)
    return np.zeros(len(values))
