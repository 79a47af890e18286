"""Moving the hand's command towards its target, no faster than was taught, and round a thing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.skills.strides import HandPose, Strides

# A funnel is steep enough to come down right beside a stack of several things.
_STEEPNESS = 4


class KeepOut(NamedTuple):
    """An upright cylinder round a thing. The hand is clear of it above the height `top`.

    Only a target that is `crossing` from one frame to another may lead through it.
    """

    centre: Floats
    radius: float
    top: float
    crossing: bool

    def outside(self, place: Floats, taught: float) -> Floats:
        """A place, pushed out to the radius or to the distance that was `taught`, if less."""
        x, y = (place[:2] - self.centre[:2]).tolist()
        away, least = math.hypot(x, y), min(self.radius, taught)
        if place[2] > self.top or away >= least - 1e-9:
            return place
        return self._at(least, math.atan2(y, x), place[2])

    def detour(self, start: Floats, end: Floats, stride: float) -> Floats:
        """The place to head for next, to get from `start` to `end` without crossing it."""
        (x, y), (u, v) = ((each[:2] - self.centre[:2]).tolist() for each in (start, end))
        here, there, bearing = math.hypot(x, y), math.hypot(u, v), math.atan2(y, x)
        swing = math.remainder(math.atan2(v, u) - bearing, math.tau)
        # The further round the thing it must go, the more distance it keeps.
        berth = min(self.radius, there * (1 + 2 * abs(swing)))
        passing = min(here, there) * math.cos(swing / 2)
        if start[2] > self.top or abs(swing) * berth <= stride or passing >= berth:
            return end
        if here < berth - stride:
            return self._at(berth, bearing, start[2])
        radius = max(berth, here - stride)
        return self._at(radius, bearing + math.copysign(stride / radius, swing), start[2])

    def _at(self, radius: float, bearing: float, height: float) -> Floats:
        x, y = self.centre[:2].tolist()
        return np.array([x + radius * math.cos(bearing), y + radius * math.sin(bearing), height])


def highest_near(way: Floats, places: Floats, near: float) -> float:
    """The height of the highest of (n, 3) places that are near a way through (m, 3) points."""
    along = np.linspace(way[:-1], way[1:], 12).reshape(-1, 1, 3)
    close = np.linalg.norm((along - places)[..., :2], axis=2) < near
    return float(places[close.any(axis=0), 2].max(initial=-math.inf))


def raised(place: Floats, ends: Sequence[Floats], ceiling: float, funnel: float) -> Floats:
    """A place, raised to the `ceiling` but for a steep funnel of some radius above each end."""
    x, y, z = place.tolist()
    rims = (e[2] + _STEEPNESS * (math.hypot(x - e[0], y - e[1]) - funnel) for e in ends)
    return np.array([x, y, max(z, min(ceiling, *rims))])


def chase(
    command: HandPose, now: HandPose, then: HandPose, strides: Strides, keep_out: KeepOut | None
) -> tuple[HandPose, float]:
    """The next command, and the share of the way from the target `now` to `then` that it makes.

    That share is 0 while the last `command` is still catching up with `now`.
    """
    behind = strides.periods(command, now)
    if behind <= 1:
        whole = strides.periods(command, then)
        share = 1.0 if whole <= 1 else (1 - behind) / (whole - behind)
        aim = now.towards(then, share)
        if (
            keep_out is None
            or not keep_out.crossing
            or keep_out.detour(command.place, aim.place, strides.length) is aim.place
        ):
            return aim, share
        # The target swings round the thing within this step, so the hand must go round it first.
        now, behind = aim, share
    else:
        behind = 0.0
    place, (x, y, rise) = now.place, (now.place - command.place).tolist()
    if math.hypot(x, y) > strides.length:
        # It crosses at the greater of the two heights.
        place = np.append(command.place[:2], place[2]) if rise > strides.length else place
        place = np.append(place[:2], command.place[2]) if rise < 0 else place
    if keep_out is not None:
        place = keep_out.detour(command.place, place, strides.length)
    aim = HandPose(place, now.turn)
    return command.towards(aim, 1 / max(1.0, strides.periods(command, aim))), behind
