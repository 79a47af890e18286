"""Frames: how the taught motion is moved when its things lie elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats, Integers
from ff_model.data import rotations
from ff_model.data.rotations import IDENTITY
from ff_model.task.handlings import Handling
from ff_model.task.paths import Pose, distance
from ff_model.task.settings import TASK

WORLD = -1
"""In place of a thing: the motion stays where it was taught."""

# A push goes straight, so its frames blend evenly over this part of the way.
_SLIDING_BLEND = (0.0, 0.85)


class Frame(NamedTuple):
    """A rigid motion from the taught scene to another: place = turn @ taught + shift."""

    turn: Floats
    shift: Floats

    @classmethod
    def about(cls, turn: Floats, taught: Floats, now: Floats) -> "Frame":
        """The frame with this turn that takes the place `taught` to `now`."""
        return cls(turn, now - (taught if turn is IDENTITY else turn @ taught))

    def inverse(self) -> "Frame":
        """The frame that leads back to the taught scene."""
        return Frame(self.turn.T, -self.shift @ self.turn)

    def apply(self, places: Floats) -> Floats:
        """Where (..., 3) taught places now are."""
        return places + self.shift if self.turn is IDENTITY else places @ self.turn.T + self.shift


AS_TAUGHT = Frame(IDENTITY, np.zeros(3))


class KeyKind(Enum):
    """What happens at a key."""

    START = "start"
    TOUCH = "touch"
    PLACE = "place"
    VISIT = "visit"


@dataclass(frozen=True)
class Key:
    """A step at which the hand must be just right.

    Attributes:
        step: In the lesson.
        kind: A handling begins at a TOUCH and ends at a PLACE. A VISIT moves nothing.
        thing: The thing in whose frame the key is, or WORLD. If that of a PLACE is the handled
            thing, the frame is where that lay before.
        pose: Where the lesson had that thing.
        turned: Whether the hand turns with it.
        handling: The one that begins or ends here, if any.
    """

    step: int
    kind: KeyKind
    thing: int = WORLD
    pose: Pose | None = None
    turned: bool = True
    handling: Handling | None = None

    @property
    def from_own_start(self) -> bool:
        """Whether a thing is left at some distance from where it was found."""
        return (
            self.kind is KeyKind.PLACE
            and self.handling is not None
            and self.thing == self.handling.thing
        )

    def frame(self, now: Pose) -> Frame:
        """The frame when the key's thing has this pose."""
        if self.pose is None:
            return AS_TAUGHT
        turns = self.turned and now.turn is not IDENTITY
        turn = rotations.turn_of_thing(self.pose.turn, now.turn) if turns else IDENTITY
        return Frame.about(turn, self.pose.place, now.place)


def aimed(handling: Handling, touch: Frame, place: Frame) -> tuple[Frame, Frame]:
    """A handling's two frames. A push turns both, so that it comes from behind the thing."""
    if not handling.pushed:
        return touch, place
    before, after = handling.before.place, handling.after.place
    start, end = touch.apply(before), place.apply(after)
    (x, y, _), (taught_x, taught_y, _) = (end - start).tolist(), handling.shift.tolist()
    turn = rotations.about_z(math.atan2(y, x) - math.atan2(taught_y, taught_x))
    return Frame.about(turn, before, start), Frame.about(turn, after, end)


def blend_weights(hand: Floats, keys: Sequence[Key], late: bool = False) -> Floats:
    """At each step of a (steps, 3) path, the weight of the next key's frame against the last's.

    With `late`, the weight rises only near the next key.
    """
    weights = np.ones(len(hand))
    for last, key in pairwise(keys):
        path = hand[last.step : key.step + 1]
        # Lifting off and setting down stay rigid, so progress is measured horizontally if the hand
        # travels at all.
        across = norm((path[-1] - path[0])[:2]) > TASK.visit * distance(np.ptp(path, axis=0))
        gone, left = (distance((path - end) * [1, 1, not across]) for end in path[[0, -1]])
        share = gone / (gone + left + 1e-12)
        if key.kind is KeyKind.PLACE and key.handling and key.handling.pushed:
            weight = np.interp(share, _SLIDING_BLEND, (0, 1))
        elif late:
            weight = np.interp(share, (TASK.blend[1], 1 - TASK.blend[0]), (0, 1))
        else:
            # Nothing is lifted off at the start, so the first frame takes over at once.
            part = np.interp(
                share, (TASK.blend[0] * (last.kind is not KeyKind.START), TASK.blend[1]), (0, 1)
            )
            weight = part * part * (3 - 2 * part)
        weights[last.step : key.step] = np.maximum.accumulate(weight)[:-1]
    return weights


def legs(keys: Sequence[Key], steps: int) -> Integers:
    """For each step, the index of the key that it leads to, or of the last key."""
    ahead = np.searchsorted([key.step for key in keys], np.arange(steps), side="right")
    return np.minimum(ahead, len(keys) - 1)


def blended(frames: Sequence[Frame], leg: Integers, weights: Floats) -> Frame:
    """Each step's frame, as (steps, 3, 3) and (steps, 3). A blend is not exactly rigid."""
    turns, shifts = (np.array(part) for part in zip(*frames, strict=True))
    last = np.maximum(leg - 1, 0)
    turn = turns[last] + weights[:, None, None] * (turns[leg] - turns[last])
    return Frame(turn, shifts[last] + weights[:, None] * (shifts[leg] - shifts[last]))
