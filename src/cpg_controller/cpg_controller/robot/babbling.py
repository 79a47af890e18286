"""Motor babbling: slow straight strokes of the free joints, each towards the least known place."""

from typing import NamedTuple

import numpy as np

from cpg_controller.robot.surface import Surface
from ff_model.arrays import Floats, interpolate
from ff_model.errors import InputError

SHORTEST_SECONDS, LONGEST_SECONDS = 15.0, 60.0
REACH = 1.5
"""No goal is further than this many radians from the surface's centre, in any free joint."""


class BabblingSettings(NamedTuple):
    """How babbling moves, chooses its goals, and reacts when the hand is lost from view."""

    speed: float = 0.5
    """Of the fastest joint, in rad/s. It is also at most half of the driver's limit."""
    ramp_seconds: float = 0.25
    """A stroke speeds up and slows down over this time, so that the arm does not jerk."""
    slack_seconds: float = 0.3
    """Spare time, so that the last stroke is back at the start by the deadline."""
    candidates: int = 40
    """Random goals, of which the least known is taken. The choice runs in the control loop."""
    points: int = 32
    """Poses along a stroke, between which the joints move in straight lines."""
    avoided_radius: float = 0.15
    """In radians. Strokes stay this far from a pose in which the hand was lost."""
    radians_per_metre: float = 20.0
    """Weighs a new place on the table against a new pose, so that the table gets covered."""
    lost_seconds: float = 0.25
    """The arm turns back after this long unseen. At 10 Hz, one dropped image is less."""
    blind_seconds: float = 8.0
    """Babbling gives up after this long unseen, in which it could have turned back."""


SETTINGS = BabblingSettings()


class Babbler:
    """Plans a stroke at a time. It turns back where the camera loses the hand, and stays away.

    It starts near the (joints,) `pose`, and is back there by `deadline`. All times are seconds on
    the arm's clock.
    """

    def __init__(self, surface: Surface, pose: Floats, deadline: float, seed: int) -> None:
        self._surface, self._deadline, self._rng = surface, deadline, np.random.default_rng(seed)
        self._speeds = np.minimum(
            SETTINGS.speed * surface.chain.radian, surface.chain.max_speed / 2
        )
        self._start = surface.nearest(pose)
        self._goals, self._hidden = self._start[None], self._start[None][:0]
        self._times, self._poses = np.array([-np.inf]), surface.poses(self._start[None])
        self._sightings: list[Floats] = []
        self._last_seen = -np.inf
        self._retreating = self._returning = False

    def poses(self, times: Floats) -> Floats:
        """The planned (times, joints) poses."""
        return interpolate(times, self._times, self._poses)

    def see(self, time: float, place: Floats) -> None:
        """Note the (2,) place, in metres, at which the camera saw the hand."""
        self._sightings.append(np.append(place, self._coordinates(time)))
        self._last_seen = time

    def advance(self, now: float) -> None:
        """Begin a new stroke if one is due. The last one is back at the start by the deadline."""
        if self._times[0] == -np.inf:
            self._last_seen = now
        if now - self._last_seen > SETTINGS.blind_seconds:
            raise InputError(f"The camera has not seen the hand for {SETTINGS.blind_seconds:g} s.")
        lost = now - self._last_seen > SETTINGS.lost_seconds
        if self._returning or (now < self._times[-1] and (self._retreating or not lost)):
            return
        here = self._coordinates(now)
        if lost:
            self._hidden = np.vstack([self._hidden, here])
            # Back the way it came and, if that did not help, to where babbling began.
            goal = self._start if self._retreating else self._coordinates(self._last_seen - 0.5)
            goal = self._way_back(here, goal)
        else:
            goal = self._least_known(here)
            self._goals = np.vstack([self._goals, goal])
        self._retreating = lost
        returning = max(self._stroke(end, self._start)[0][-1] for end in (here, goal))
        left = self._deadline - now - SETTINGS.ramp_seconds
        spare = left - returning - SETTINGS.ramp_seconds - SETTINGS.slack_seconds
        self._returning = spare < SETTINGS.slack_seconds
        if self._returning:
            goal, spare = self._way_back(here, self._start), left
        self._plan(*self._stroke(here, goal), now, spare)

    def finished(self, now: float) -> bool:
        """Whether the last stroke has ended."""
        return self._returning and now >= self._times[-1]

    def _coordinates(self, time: float) -> Floats:
        return self._surface.coordinates(self.poses(np.array([time]))[0])

    def _way_back(self, here: Floats, goal: Floats) -> Floats:
        """As far towards `goal` as is allowed, even through poses in which the hand was lost."""
        return self._farthest(here, goal[None], self._hidden[:0])[0]

    def _least_known(self, here: Floats) -> Floats:
        """A goal that is new to the joints and, by a rough linear guess, on the table."""
        lower, upper = np.clip(self._surface.bounds, -REACH, REACH)
        candidates = self._rng.uniform(lower, upper, (SETTINGS.candidates, len(here)))
        goals = self._farthest(here, candidates, self._hidden)
        seen = np.reshape(self._sightings, (-1, 2 + len(here)))
        known, features = np.vstack([self._goals, seen[:, 2:]]), np.eye(len(here))
        if len(self._goals) > len(here):
            centred = seen - seen.mean(axis=0)
            to_table = np.linalg.lstsq(centred[:, 2:], centred[:, :2], rcond=0.03)[0]
            features = np.hstack([features, SETTINGS.radians_per_metre * to_table])
        return goals[_distances(goals @ features, known @ features).argmax()]

    def _farthest(self, here: Floats, goals: Floats, avoided: Floats) -> Floats:
        """How far the way to each goal is open, without nearing any of `avoided`."""
        paths = np.linspace(here, goals, SETTINGS.points // 2, axis=1)
        nearness = _distances(paths, avoided)
        good = self._surface.allows(self._surface.poses(paths))
        good &= (nearness > SETTINGS.avoided_radius) | (nearness >= nearness[:, :1])
        steps = np.logical_and.accumulate(good[:, 1:], axis=1).sum(axis=1)
        return paths[np.arange(len(goals)), steps]

    def _stroke(self, start: Floats, goal: Floats) -> tuple[Floats, Floats]:
        """The times and the poses of a motion at full babbling speed."""
        poses = self._surface.poses(np.linspace(start, goal, SETTINGS.points))
        seconds = (np.abs(np.diff(poses, axis=0)) / self._speeds).max(axis=1)
        return np.append(0, seconds.cumsum()), poses

    def _plan(self, arrivals: Floats, poses: Floats, now: float, longest: float) -> None:
        cruise = np.clip(longest, 0, arrivals[-1])
        # The mean of a steady motion over a sliding window has a ramp at each end.
        times = np.linspace(0, cruise + SETTINGS.ramp_seconds, 4 * SETTINGS.points)
        window = np.linspace(0, SETTINGS.ramp_seconds, SETTINGS.points)
        progress = np.clip(times[:, None] - window, 0, cruise).mean(axis=1)
        self._times = now + times
        self._poses = interpolate(progress, arrivals, poses)


def _distances(points: Floats, others: Floats) -> Floats:
    """From each point to the nearest of the others."""
    squares = (points**2).sum(-1)[..., None] - 2 * points @ others.T + (others**2).sum(-1)
    return np.sqrt(np.maximum(0, squares.min(axis=-1, initial=np.inf)))
