"""Straightening a taught push, whose bends do not apply when the thing is pushed elsewhere."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.noise import smooth
from ff_model.task.frames import Frame
from ff_model.task.handlings import Handling
from ff_model.task.paths import Paths

_SMOOTHING_SECONDS = 0.15


@dataclass(frozen=True)
class Push:
    """A taught push. The arrays have a row for each step of the lesson.

    Attributes:
        handling: The push itself.
        places: (steps, 3), where the thing is.
        progress: (steps,), the share of its way that it has made.
        headings: (steps,), the direction in radians in which the hand pushes from where it is.
        landed: The step from which the hand is down at the height for pushing.
    """

    handling: Handling
    places: Floats
    progress: Floats
    headings: Floats
    landed: int

    @classmethod
    def of(cls, paths: Paths, handling: Handling) -> "Push":
        steps = np.arange(len(paths.hand)).clip(handling.start, handling.release)
        places, hand = paths.places[handling.thing], paths.hand
        flat, levers = (
            smooth(each[steps, :2], _SMOOTHING_SECONDS * paths.rate) @ [1, 1j]
            for each in (places, places - hand)
        )
        moves = np.diff(flat, prepend=flat[0])
        way = np.cumsum(np.maximum(0, np.abs(moves) - paths.noise[handling.thing] / 2))[steps]
        way = way - way[0]
        rolled = norm(handling.after.place - places[handling.release])
        # A hand may also push from above or pull by a hook, so its mean angle to the motion is
        # kept.
        askew = np.angle(np.sum(moves * levers.conj()))
        heights = hand[handling.start : handling.release + 1, 2]
        down = heights <= np.median(heights) + paths.band(handling.thing)
        progress, headings = way / (way[-1] + rolled + 1e-12), np.angle(levers)[steps] + askew
        return cls(handling, places, progress, headings, handling.start + int(down.argmax()))

    def frame(self, step: float, start: Floats, end: Floats) -> Frame:
        """The frame at a step, for the thing to go straight from one place to another."""
        whole, handling = int(step), self.handling
        later, part = min(whole + 1, len(self.places) - 1), step - whole
        progress = self.progress[whole] + part * (self.progress[later] - self.progress[whole])
        taught = self.places[whole] + part * (self.places[later] - self.places[whole])
        taught = handling.before.place if step <= handling.start else taught
        swing = math.remainder(self.headings[later] - self.headings[whole], math.tau)
        heading = (
            math.atan2(end[1] - start[1], end[0] - start[0]) - self.headings[whole] - part * swing
        )
        now = start + progress * (end - start)
        now[2] += taught[2] - handling.before.place[2] - progress * handling.shift[2]
        return Frame.about(rotations.about_z(heading), taught, now)
