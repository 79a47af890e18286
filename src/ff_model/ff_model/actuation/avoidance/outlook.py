"""The taught motion ahead, in the scene as it is: where it is tight, and how to get round that."""

import math
from typing import NamedTuple

import numpy as np

from ff_description.collision.settings import COLLISION, PLANNER
from ff_model.actuation.avoidance.settings import AVOIDANCE
from ff_model.actuation.avoidance.surroundings import Surroundings
from ff_model.actuation.demand import Demand
from ff_model.arrays import Flags, Floats
from ff_model.following.settings import FOLLOWING
from ff_model.skills.strides import HandPose
from ff_model.task.grips import grip_changes
from ff_model.task.task import Task


class Waypoint(NamedTuple):
    """A step, the robot's posture at it, and the least gap on the way from the one before."""

    step: int
    posture: Floats
    room: float
    culprit: str

    @property
    def hits(self) -> bool:
        return self.room < -COLLISION.touch


class Detour(NamedTuple):
    """A stretch of the taught motion that a planned route replaces.

    Attributes:
        earliest: The first step at which the arm may leave the taught motion.
        begin: The step by which it must have come to rest.
        end: Where it takes that up again, or None if it cannot.
        culprit: What the taught motion would hit, or "" if it would only pass closely.
        final: Whether the arm stays at `end`, as the rest of the motion is blocked and idle.
    """

    earliest: int
    begin: int
    end: Waypoint | None
    culprit: str
    final: bool = False


def look_ahead(around: Surroundings, demand: Demand, posture: Floats, far: bool) -> list[Waypoint]:
    """The motion from this step, and if `far` as far as its frames are known.

    `posture` is the robot's (joints,) command, near which inverse kinematics begins.
    """
    skill, task, first = demand.skill, demand.skill.task, int(demand.steps[0])
    rate, last = task.paths.rate, skill.steps
    if task.keys and (key := task.keys[task.leg[first]].step) > first:
        last = key
    last = min(last, first + round(FOLLOWING.path_seconds * rate)) if far else first
    waypoints: list[Waypoint] = []
    for step in _spaced(around, first, last):
        row = skill.rollout[step] if waypoints else demand.targets[0]
        before, posture = posture, _posture(around, demand, row, step, posture)
        line = around.space.between(before, posture, PLANNER.step) if waypoints else [posture]
        around.pose_for(step)
        waypoints.append(Waypoint(step, posture, *min(around.room(each, step) for each in line)))
    return waypoints


def first_detour(ahead: list[Waypoint], task: Task) -> Detour | None:
    """The first stretch that must be gone round, or that can be and is tight."""
    free = _free_steps(task)
    for index, tight in enumerate(ahead):
        if tight.room >= AVOIDANCE.clearance:
            continue
        before = _run(ahead[index::-1], free)[1:]
        after = _run(ahead[index:], free)[1:]
        earliest = [tight, *before][-1].step
        begin = next((w for w in before if w.room == math.inf), [tight, *before][-1])
        end = next((w for w in after if w.room == math.inf), None)
        # With nothing left to do, the arm stops short rather than end against a thing.
        idle = is_idle(task, tight.step)
        least = AVOIDANCE.clearance if idle else -COLLISION.touch
        if end is None and after and after[-1].room >= least:
            end = after[-1]
        stretch = [w for w in ahead[index:] if w.step <= (end or [tight, *after][-1]).step]
        culprit = next((w.culprit for w in stretch if w.hits), "")
        if end is None and idle:
            return Detour(
                earliest, begin.step, begin._replace(step=len(free) - 1), culprit, final=True
            )
        if end or culprit:
            return Detour(earliest, begin.step, end, culprit)
    return None


def merging_point(ahead: list[Waypoint], task: Task) -> Waypoint:
    """Where an arm that comes from another behaviour joins this one."""
    last = ahead[0].step + AVOIDANCE.merging_seconds * task.paths.rate
    open_ones = [w for w in _run(ahead, _free_steps(task)) if w.step <= last and w.room == math.inf]
    return [ahead[0], *open_ones][-1]


def _spaced(around: Surroundings, first: int, last: int) -> list[int]:
    """The steps from `first` to `last` between which the motion is nearly straight."""
    skill = around.skill
    hand = around.space.chain.hand(skill.rollout[first : last + 1, around.columns])
    chords = np.linalg.norm(np.diff(hand, axis=0), axis=1) / AVOIDANCE.chord
    chords = np.maximum(chords, 1 / AVOIDANCE.chord_seconds / skill.task.paths.rate)
    _, offsets = np.unique(np.append(0, chords.cumsum()) // 1, return_index=True)
    return sorted({*(first + offsets).tolist(), last})


def _posture(around: Surroundings, demand: Demand, row: Floats, step: int, near: Floats) -> Floats:
    taught, body = row[around.columns], demand.skill.task.body
    if demand.follower is None or not demand.skill.follows_things:
        return taught
    place, turn = demand.follower.target(HandPose(*body.hand(row)), step)
    assert turn is not None
    posture, miss = body.solver.solve(place, turn, taught, near)
    if miss > COLLISION.touch:
        # From a distant posture, the search may end at a joint's limit.
        other, others_miss = body.solver.solve(place, turn, taught, taught)
        return other if others_miss < miss - COLLISION.touch else posture
    return posture


def _run(waypoints: list[Waypoint], free: Flags) -> list[Waypoint]:
    """The first waypoints, for as long as all steps between them are free."""
    first = waypoints[0].step
    return [w for w in waypoints if free[min(first, w.step) : max(first, w.step) + 1].all()]


def _free_steps(task: Task) -> Flags:
    """(steps,): whether the hand only travels. With no keys, the motion itself is the task."""
    free = np.full(len(task.paths.hand), bool(task.keys))
    changes = grip_changes(task.paths)
    for own in (each.handling for each in task.outcomes):
        if own.carried and own.grasp:
            steps = own.start, own.seized, own.grasp.start, own.grasp.end + 1
            free[min(steps) : max(steps) + 1] = False
            opening = [each.start for each in changes if own.grasp.end < each.start <= own.release]
            free[min([own.release, *opening]) : own.release + 1] = False
        else:
            free[min(own.start, own.seized) : own.release + 1] = False
    return free


def is_idle(task: Task, step: int) -> bool:
    """Whether all is done by a step, so that it does not matter where the hand goes."""
    return bool(task.outcomes and task.ends_freely and step > task.outcomes[-1].handling.release)
