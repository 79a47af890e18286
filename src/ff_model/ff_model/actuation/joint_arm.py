"""An arm that is told its joints. A motion that follows things goes through inverse kinematics."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ff_model.actuation.blending import CommandBlender
from ff_model.actuation.demand import ArmCommand, Demand, part_of
from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Flags, Floats
from ff_model.following.follower import Follower
from ff_model.skills.skill import Skill
from ff_model.skills.strides import HandPose
from ff_model.task.body import Body
from ff_model.task.frames import WORLD
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_model.actuation.avoidance.navigator import Navigator


class JointArm:
    """See `Arm` for the methods, and `CommandBlender` for `radian` and `watched`.

    `measured` is the first row of channels. `limits` has the joints' top speeds by column, in their
    units a second. A `navigator` plans every motion that was not taught, clear of what it knows.
    Without one, such a motion is a straight line.
    """

    def __init__(
        self,
        body: Body,
        measured: Floats,
        rate: float,
        radian: Floats,
        watched: Flags,
        limits: Mapping[int, float],
        navigator: "Navigator | None" = None,
    ) -> None:
        self._navigator = navigator
        self._body, self._joints, self._rate = body, np.array(body.roles.joints, int), rate
        bounds = np.array([[-np.inf], [np.inf]]).repeat(len(measured), axis=1)
        if body.robot:
            # A joint that is found beyond a limit need not jump back to it.
            found = measured[body.chain_columns]
            bounds[0, body.chain_columns] = np.minimum(body.robot.lower, found)
            bounds[1, body.chain_columns] = np.maximum(body.robot.upper, found)
        self._blender = CommandBlender(rate, radian, watched, bounds[:, self._joints])
        self._radian = radian
        self._limits = np.array([limits.get(c, np.inf) for c in body.chain_columns.tolist()]) / rate
        self._row, self.off = measured.copy(), 0.0
        # While it aims: the hand's last command, and the chain's joints for it.
        self._aimed: tuple[HandPose, Floats] | None = None
        self._change: Floats = np.zeros(len(self._joints))
        self._joining, self._arrived = True, True
        self._route: object = None
        # The commands of the period before the last.
        self._before = self._last = self._row
        self._checked: tuple[int, Floats] | None = None

    @property
    def hand(self) -> Floats:
        return self._body.hand(self._row)[0]

    @property
    def settled(self) -> bool:
        if self._navigator and self._navigator.has_finished:
            return True
        return (
            self._arrived
            and not self._joining
            and self._blender.distance < ACTUATION.settled_offset
        )

    def join(self) -> None:
        self._joining, self._checked = True, None

    def is_held(
        self, measured: Floats, hand: Floats, skill: Skill, follower: Follower | None, step: int
    ) -> bool:
        self._before, self._last = self._last, self._row
        self.off = math.dist(hand, self._aimed[0].place) if self._aimed else 0.0
        return self._blender.dragged(measured[self._joints])

    def speed_share(self, follower: Follower | None, step: int, starting: bool) -> float:
        if self._blender.distance >= (
            ACTUATION.settled_offset if starting else ACTUATION.waiting_offset
        ):
            return 0.0
        return self._navigator.speed_share if self._navigator else 1.0

    def out_of_reach(self, follower: Follower, step: int) -> str:
        task, frames, postures = follower.task, follower.frames, follower.skill.rollout
        index = int(task.leg[step])
        outcome = frames.outcome_of(index)
        last = outcome.place_key if outcome and frames.is_placed(outcome) else index
        ahead = list(zip(task.keys[index : last + 1], frames.frames[index:], strict=False))
        places = np.array([frame.apply(task.paths.hand[key.step]) for key, frame in ahead])
        # A push needs less precision than a grasp.
        tolerance = outcome.across if outcome and outcome.push else 2 * TASK.still * task.paths.size
        checked = self._checked
        if (
            checked
            and checked[0] == last
            and checked[1].shape == places.shape
            and np.abs(checked[1] - places).max() < tolerance / 2
        ):
            return ""
        self._checked = last, places
        for (key, frame), place in zip(ahead, places, strict=True):
            posture = postures[key.step, self._body.chain_columns]
            turn = self._body.hand(postures[key.step])[1]
            assert turn is not None
            _, miss = self._body.solver.solve(place, frame.turn @ turn, posture, posture)
            if miss > tolerance and key.thing != WORLD:
                what = f"{'the place for ' * key.from_own_start}{task.name_of(key.thing)}"
                return f"{what} is {self._body.length(miss)} out of reach"
        return ""

    def lead(self, demand: Demand) -> ArmCommand:
        # A step that the navigator does not admit makes it plan, so there is a second attempt.
        return (
            self._navigate(demand)
            or self._follow(demand)
            or self._navigate(demand)
            or self._lead_along(demand, self._row[None].repeat(3, axis=0), 0.0)
        )

    def _navigate(self, demand: Demand) -> ArmCommand | None:
        """Follow the navigator's route, if it has one."""
        if self._navigator is None:
            return None
        columns = self._navigator.around.columns
        velocity = (self._row - self._before)[columns] * self._rate
        dragged = bool(self._route) and self._blender.distance >= ACTUATION.settled_offset
        steered = self._navigator.steer(demand, self._row, velocity, dragged)
        if steered is None:
            return None
        rows = self._row[None].repeat(3, axis=0)
        rows[:, columns] = steered[0]
        return self._lead_along(demand, rows, steered[1])

    def _lead_along(self, demand: Demand, rows: Floats, share: float) -> ArmCommand:
        """Command (3, channels) joints that are not the taught ones."""
        joints, taught = self._joints, part_of(demand.targets, share)
        route = self._navigator and self._navigator.route
        if route is None or route is not self._route:
            # A new route begins at the last command, and so has the offset in it.
            self._blender.offset = np.zeros(len(joints))
        self._aimed, self._joining, self._route = None, True, route
        targets = np.array([taught] * 3)
        targets[:, joints] = self._blender.lead(rows[:, joints], ACTUATION.return_speed)
        return self._command(demand, targets, share, moves_hand=self._body.robot is not None)

    def _follow(self, demand: Demand) -> ArmCommand | None:
        """Follow the taught motion, unless the navigator objects."""
        joints, self._route = self._joints, None
        follows_things = demand.follower is not None and demand.skill.follows_things
        if self._joining or follows_things != (self._aimed is not None):
            self._take_up(demand, follows_things)
            if self._blender.distance >= ACTUATION.settled_offset:
                still = [0, 0, 0]
                demand = demand._replace(
                    rows=demand.rows[still],
                    targets=demand.targets[still],
                    steps=demand.steps[:1] * 3,
                )
        share, change = self._aim(demand) if follows_things else (1.0, np.zeros(len(joints)))
        taught = part_of(demand.targets, share)
        rows = np.array(
            [self._row, taught, taught + share * (demand.targets[2] - demand.targets[1])]
        )
        path = rows[:, joints] + [-self._blender.offset, change, 2 * change - self._change]
        if self._navigator:
            columns, following = self._navigator.around.columns, self._row.copy()
            following[joints] = path[1] + self._blender.offset
            if not self._navigator.admits(
                int(demand.steps[0]), self._row[columns], following[columns]
            ):
                return None
        top_speed = (
            demand.speed
            * (demand.skill.channel_strides[joints] / self._radian).max(initial=0)
            * self._rate
        )
        rows[:, joints] = self._blender.lead(path, top_speed)
        self._change = change
        return self._command(demand, rows, share, moves_hand=follows_things)

    def _command(self, demand: Demand, rows: Floats, share: float, moves_hand: bool) -> ArmCommand:
        """Note the (3, channels) targets, and forecast what they bring about."""
        joints, self._row = self._joints, rows[1].copy()
        taught, forecast = part_of(demand.targets, share), part_of(demand.rows, share)
        as_taught = forecast.copy()
        forecast[joints] += self._row[joints] - taught[joints]
        if moves_hand and self._body.roles.hand:
            self._move_hand_channels(forecast, as_taught)
        return ArmCommand(share * (demand.steps[1] > demand.steps[0]), rows, forecast)

    def _take_up(self, demand: Demand, follows_things: bool) -> None:
        """Turn the gap between the last command and the new run's first into a fading offset."""
        first, self._aimed, self._joining, self._arrived = (
            demand.targets[0].copy(),
            None,
            False,
            True,
        )
        if follows_things:
            command, columns = HandPose(*self._body.hand(self._row)), self._body.chain_columns
            first[columns] = self._solve(command, first, self._row[columns], 30)
            self._aimed = command, first[columns]
        self._change = (first - demand.targets[0])[self._joints]
        self._blender.offset = (self._row - first)[self._joints]

    def _aim(self, demand: Demand) -> tuple[float, Floats]:
        """The share of the motion that is made, and the joints' offsets from those taught."""
        robot, columns = self._body.robot, self._body.chain_columns
        assert robot is not None
        assert self._aimed is not None
        last, before = self._aimed
        command, share = demand.chase(last, demand.targets)
        self._arrived = share > 0
        solved = self._solve(
            command, part_of(demand.targets, share), before, ACTUATION.ik_iterations
        )
        # Elsewhere the same motion may ask more of a joint, so all of it slows down.
        quickest = demand.speed * (demand.skill.channel_strides[columns] / robot.radian).max()
        excess = float(
            np.max(np.abs(solved - before) / np.minimum(quickest * robot.radian, self._limits))
        )
        if excess > 1:
            command, share = last.towards(command, 1 / excess), share / excess
            solved = before + (solved - before) / excess
        self._aimed, change = (command, solved), np.zeros(demand.targets.shape[1])
        change[columns] = solved - part_of(demand.targets, share)[columns]
        return share, change[self._joints]

    def _solve(self, pose: HandPose, taught: Floats, start: Floats, iterations: int) -> Floats:
        assert pose.turn is not None
        posture = taught[self._body.chain_columns]
        return self._body.solver.solve(pose.place, pose.turn, posture, start, iterations)[0]

    def _move_hand_channels(self, forecast: Floats, taught: Floats) -> None:
        """Move the hand's channels in a forecast to where its joints put the hand."""
        body, pose = self._body, self._body.roles.hand
        assert pose is not None
        (now, before), turns = body.hand(np.array([forecast, taught]))
        own = body.rotation(taught, pose)
        turn = None if own is None or turns is None else turns[0] @ turns[1].T @ own
        body.write(forecast, pose, body.position(taught, pose) + now - before, turn)
