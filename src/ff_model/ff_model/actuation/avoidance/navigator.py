"""Planned routes for a jointed arm: to where a taught motion begins, and round things."""

import math
from itertools import pairwise

import numpy as np

from ff_description.collision import BlockedError, Route, plan_path
from ff_description.collision.planner import in_the_way
from ff_description.collision.route import braked
from ff_description.collision.settings import PACE, PLANNER, Pace
from ff_model.actuation.avoidance.letting_go import LettingGo
from ff_model.actuation.avoidance.outlook import (
    Detour,
    Waypoint,
    first_detour,
    is_idle,
    look_ahead,
    merging_point,
)
from ff_model.actuation.avoidance.settings import AVOIDANCE
from ff_model.actuation.avoidance.surroundings import Surroundings
from ff_model.actuation.demand import Demand
from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Floats
from ff_model.following.follower import Follower
from ff_model.following.setback import Setback
from ff_model.following.settings import FOLLOWING
from ff_model.relations.sightings import Sightings
from ff_model.skills.skill import Skill


class Navigator:
    """Takes the arm over from the taught motion wherever that cannot be followed as it is.

    Args:
        around: What the arm must keep clear of.
        rate: Periods a second.
        speeds: (joints,), the robot's top speeds.
        imagining: Whether to refuse at once, and not wait for a thing to be taken away.

    Attributes:
        letting_go: Bounds the gripper as it releases a thing.
        route: What the arm follows in place of the taught motion, if anything.
        under_way: Whether that has moved the arm in this period, once the behaviour has begun.
        keeps_grip: Whether the gripper must wait in this period, as it has no room to open.
    """

    def __init__(self, around: Surroundings, rate: float, speeds: Floats, imagining: bool) -> None:
        self.around, self._space, self._rate = around, around.space, rate
        self.letting_go = LettingGo(around)
        self._taught, self._imagining, self._looked = True, imagining, False
        self._speed = float((speeds / around.space.chain.radian).min())
        self._patience = 0 if imagining else FOLLOWING.unseen_seconds * rate
        self.route: Route | None = None
        self._detour: Detour | None = None
        # `_astray`: the arm may be far from the motion. `_known`: the last step that was checked.
        self._astray, self._known, self._least = True, -1, 0.0
        self._clock, self._blocked, self._refused, self._waited = 0.0, "", "", 0
        self.under_way, self._switched, self._resumed = False, False, math.inf
        self.keeps_grip = False
        self._rows: Floats
        self._end: Waypoint

    @property
    def has_finished(self) -> bool:
        """Whether the arm rests where it ends the behaviour."""
        final = self._detour and self._detour.final and not self._blocked
        return bool(final and self.route and self._clock >= self.route.duration)

    @property
    def setback(self) -> Setback | None:
        """The failure, once the way has been blocked for too long."""
        reason = self._blocked or self._refused
        return Setback(reason) if reason and self._waited >= self._patience else None

    @property
    def speed_share(self) -> float:
        """The share of its speed that the taught motion has regained since a route came to rest."""
        part = min(1, (self._resumed + 1 / self._rate) / AVOIDANCE.resume_seconds)
        return 1.0 if self.route else part * part * (3 - 2 * part)

    def observe(
        self, measured: Floats, others: Sightings, follower: Follower | None, taught: bool
    ) -> None:
        """Begin a period. A `taught` motion is the behaviour's own, and so is known ahead."""
        # In a dry run, later rows are forecasts, which say nothing of the idle things.
        blind = self._imagining and self._looked
        self.around.observe(measured * np.nan if blind else measured, others, follower)
        self._taught, self._looked, self._resumed = taught, True, self._resumed + 1 / self._rate
        self.under_way = self.keeps_grip = False
        self._waited = self._waited + 1 if self._blocked or self._refused else 0

    def join(self, skill: Skill) -> None:
        """Another run begins."""
        self._switched = self._looked and skill is not self.around.skill
        self.around.take_up(skill)
        self.route, self._astray, self._known = None, True, -1

    def steer(
        self, demand: Demand, row: Floats, velocity: Floats, dragged: bool
    ) -> tuple[Floats, float] | None:
        """The robot's (3, joints) postures now and in two periods, and the share made.

        It is None while the taught motion may be followed. `row` has the last commands, `velocity`
        is the robot's, and a `dragged` arm waits.
        """
        step, posture = int(demand.steps[0]), row[self.around.columns]
        changed = self.around.has_changed(step)
        if self.route and not self._blocked and self._has_arrived(self.route, demand):
            self.route, self._detour, self._known = None, None, -1
            # A behaviour's start is at rest already.
            self._resumed = 0.0 if step else math.inf
        elif changed and self.route and (self._blocked or not self._is_open(self.route, posture)):
            self.route, self._astray = None, True
        if self.route is None:
            if changed or self._astray or self._known <= step < demand.skill.steps:
                self._look(demand, posture)
            detour = self._detour
            if detour and (self._is_due(detour, demand, velocity) or self._astray):
                self._set_out(detour, demand, row, velocity)
        if self.route is None:
            return None
        period = 0.0 if dragged else 1 / self._rate
        postures = np.array([self.route.at(self._clock + i * period) for i in range(3)])
        if not self._blocked:
            self._pose(self._end, posture)
        tight = self._blocked or self.around.room(postures[1], step)[0] < AVOIDANCE.clearance
        self.keeps_grip = bool(self._blocked or (tight and self._clock < self.route.duration))
        share = self._share(self.route, demand)
        self.under_way = step > 0 and not dragged and self._clock < self.route.duration
        self._clock += period
        return postures, share

    def admits(self, step: int, posture: Floats, following: Floats) -> bool:
        """Whether the taught motion may go from one posture to the next. If not, `steer` plans.

        This catches what looking ahead cannot know, such as the chase after a thing that was moved.
        """
        if not self._taught:
            return True
        self.around.pose_for(step)
        room, culprit = self.around.room(following, step)
        self._astray = room < self._least and room < self.around.room(posture, step)[0]
        self._refused = in_the_way(culprit) if self._astray else ""
        return not self._astray

    def _look(self, demand: Demand, posture: Floats) -> None:
        ahead = look_ahead(self.around, demand, posture, self._taught)
        now, astray = ahead[0], self._astray
        self._known = ahead[-1].step if self._taught else demand.skill.steps
        self._least = min([0, *(each.room for each in ahead if not each.hits)]) - PLANNER.slack
        self._detour = first_detour(ahead, demand.skill.task) if self._taught else None
        self._astray, self._blocked = False, ""
        gap = np.abs((now.posture - posture) / self._space.chain.radian).max()
        if astray and gap >= ACTUATION.settled_offset:
            if self._detour is None or (self._detour.end and self._detour.begin > now.step):
                end = merging_point(ahead, demand.skill.task) if self._switched else now
                self._detour = Detour(now.step, now.step, end, "")
            self._astray = True
        self._switched = False

    def _is_due(self, detour: Detour, demand: Demand, velocity: Floats) -> bool:
        """Whether the arm must begin to brake for a detour."""
        speed = np.abs(velocity / self._space.chain.radian).max()
        braking = (speed / PACE.acceleration + PACE.acceleration / PACE.jerk) / 2 * self._rate
        due = max(detour.earliest, detour.begin - demand.speed * (braking + 1))
        return detour.end is None or (demand.steps[0] >= due and not demand.grasping)

    def _set_out(self, detour: Detour, demand: Demand, row: Floats, velocity: Floats) -> None:
        """Plan a detour. If there is none and the taught motion will not do, come to rest."""
        chain, posture, pace = self._space.chain, row[self.around.columns], self._pace(demand)
        step, rest = int(demand.steps[0]), braked(chain, posture, velocity, pace)
        self.around.pose_for(step)
        least = min(AVOIDANCE.clearance, self.around.room(posture, step)[0]) - PLANNER.close_step
        way = self._space.between(posture, rest, PLANNER.step)
        outside = np.abs(rest.clip(chain.lower, chain.upper) - rest).any()
        if outside or min(self.around.room(each, step) for each in way)[0] < least:
            # There is no room to brake gently, so that is left to the driver's own limits.
            rest, velocity = posture, 0 * velocity
        stops = [posture, rest]
        try:
            if detour.end is None:
                raise BlockedError(detour.culprit)
            self._rows = np.vstack([row, demand.skill.rollout[step : detour.end.step]])
            stops += [*self._plan(rest, detour.end)[1:]]
        except BlockedError as error:
            if not (detour.culprit or self._astray):
                self._detour = None
                return
            if is_idle(demand.skill.task, step):
                self._end = Waypoint(demand.skill.steps, rest, math.inf, "")
                self._detour, self._rows = detour._replace(final=True), row[None]
            else:
                self._blocked = in_the_way(detour.culprit) if detour.culprit else str(error)
        self.route, self._clock = Route(chain, np.array(stops), pace, velocity), 0.0
        self._astray, self._refused = False, ""

    def _plan(self, start: Floats, end: Waypoint) -> Floats:
        self._end = end
        self._pose(end, start)
        return plan_path(self._space, start, end.posture, self.around.touched(end.step))

    def _pose(self, end: Waypoint, posture: Floats) -> None:
        """Give the hand its widest grip on the way to a waypoint, and what it holds."""
        self.around.pose_for(end.step, self._rows)
        if not self._space.held:
            self._space.hold_what_is_gripped(posture)

    def _is_open(self, route: Route, posture: Floats) -> bool:
        """Whether the rest of a route still touches nothing that it was not meant to."""
        space, end = self._space, self._end
        self._pose(end, posture)
        meant = space.pairs_with(self.around.touched(end.step))
        gaps = np.minimum(space.gaps(posture), np.where(meant, space.gaps(end.posture), np.inf))
        least = np.minimum(gaps - PLANNER.close_step, 0)
        lines = pairwise([posture, *route.stops[route.leg_at(self._clock) + 1 :]])
        postures = (each for line in lines for each in space.between(*line, PLANNER.step))
        return all(space.allows(each, least) for each in postures)

    def _has_arrived(self, route: Route, demand: Demand) -> bool:
        on_time = demand.steps[0] >= self._end.step - 1e-6
        return self._clock >= route.duration and on_time and not self.has_finished

    def _share(self, route: Route, demand: Demand) -> float:
        """The steps that a route leaves out are spread over its time."""
        now, then = demand.steps[:2]
        if self._blocked or then <= now:
            return 0.0
        periods = max(1, math.ceil((route.duration - self._clock) * self._rate))
        return float(np.clip((self._end.step - now) / periods / (then - now), 0, 1))

    def _pace(self, demand: Demand) -> Pace:
        """No faster than the takes moved."""
        skill, factor = demand.skill, demand.speed * self._rate
        taught = (skill.channel_strides[self.around.columns] / self._space.chain.radian).max()
        speed = min(max(factor * taught, AVOIDANCE.least_speed), self._speed, PACE.speed)
        if skill.task.body.robot and factor * taught > AVOIDANCE.least_speed:
            hand_speed = min(PACE.hand_speed, factor * skill.strides.length)
            return PACE._replace(speed=speed, hand_speed=hand_speed)
        return PACE._replace(speed=speed)
