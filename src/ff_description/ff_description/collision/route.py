"""Timing a path: straight lines that come to rest at each corner, with limited jerk."""

import math
from itertools import pairwise

import numpy as np

from ff_description.chain import Chain, Floats
from ff_description.collision.settings import APPROACH_SHARE, PACE, Pace
from ff_description.motion import JerkLimitedMotion


class Route:
    """The motion through (stops, joints) postures, within a pace and the chain's own speeds.

    With a (joints,) `velocity`, the second stop must be where `braked` says.
    """

    def __init__(
        self, chain: Chain, stops: Floats, pace: Pace = PACE, velocity: Floats | None = None
    ) -> None:
        self.stops, self._legs = stops, []
        for number, (here, there) in enumerate(pairwise(stops)):
            speed = np.minimum(chain.max_speed, pace.speed * chain.radian)
            if seconds := _hand_seconds(chain, here, there, pace):
                speed *= min(1, np.abs((there - here) / speed).max() / seconds)
            moving = velocity if number == 0 and velocity is not None else np.zeros(len(here))
            leg = JerkLimitedMotion(
                here,
                there,
                speed=np.maximum(speed, np.abs(moving)),
                acceleration=pace.acceleration * chain.radian,
                jerk=pace.jerk * chain.radian,
                velocity=moving,
            )
            self._legs.append(leg)
        self._starts = np.cumsum([0, *(leg.duration for leg in self._legs)])
        self.duration = float(self._starts[-1])

    def at(self, seconds: float) -> Floats:
        """The (joints,) positions at a time since the start. After the end, they are the goal."""
        leg = self.leg_at(seconds)
        return self._legs[leg].at(seconds - self._starts[leg])

    def leg_at(self, seconds: float) -> int:
        """The index of the stop that the arm has last left."""
        return int(np.searchsorted(self._starts[1:-1], seconds, side="right"))

    def sampled(self, rate: float) -> Floats:
        """(steps, joints) positions from the start to the goal, at `rate` a second."""
        return np.array([self.at(i / rate) for i in range(math.ceil(self.duration * rate) + 1)])


def approach_pace(chain: Chain) -> Pace:
    """The slower pace of the way to a pose that the arm has not just come from."""
    speed = APPROACH_SHARE * float((chain.max_speed / chain.radian).max())
    return PACE._replace(speed=min(PACE.speed, speed))


def braked(chain: Chain, joints: Floats, velocity: Floats, pace: Pace = PACE) -> Floats:
    """The (joints,) posture in which an arm at a velocity comes to rest, along a straight line."""
    speed = np.abs(velocity / chain.radian).max()
    return joints + velocity * (speed / pace.acceleration + pace.acceleration / pace.jerk) / 2


def _hand_seconds(chain: Chain, here: Floats, there: Floats, pace: Pace) -> float:
    """How long a line takes, at the even speed at which the hand is never too fast."""
    chords = np.diff(chain.hand(np.linspace(here, there, 17)), axis=0)
    return len(chords) * float(np.linalg.norm(chords, axis=1).max()) / pace.hand_speed
