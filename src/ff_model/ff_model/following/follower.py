"""One lap of a task in the scene as it is: it turns the taught motion into the hand's target."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ff_model.arrays import Floats
from ff_model.following.approach import Approach
from ff_model.following.conditions import Conditions
from ff_model.following.framing import LiveFrames
from ff_model.following.hand_path import KeepOut, raised
from ff_model.following.setback import Setback
from ff_model.following.settings import FOLLOWING
from ff_model.following.steering import Steering
from ff_model.following.tracking import Belief
from ff_model.skills.skill import Skill
from ff_model.skills.strides import HandPose
from ff_model.task.frames import WORLD, Key, KeyKind
from ff_model.task.paths import Pose
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_description.scene import Thing


class Follower:
    """Follows the things through one lap. Steps count from the behaviour's start.

    Args:
        skill: The behaviour.
        imagining: Whether to look at each thing once, and assume that all goes well.
        shapes: The things whose shapes are known, by name.

    Attributes:
        touching: Whether the hand is handling a thing.
        carrying: Whether it is carrying one.
        keep_out: What the free hand must go round, if anything.
        ceiling: The height up to which the hand must rise between the ends of a handling.
        speed_share: The greatest share of its speed at which the motion may go on.
    """

    def __init__(self, skill: Skill, imagining: bool, shapes: Mapping[str, "Thing"]) -> None:
        self.skill, self.task, self._imagining = skill, skill.task.among(shapes), imagining
        things = {key.thing for key in self.task.keys} - {WORLD}
        sides = {self.task.name_of(i): count for i, count in enumerate(self.task.sides)}
        sides |= {name: shape.symmetry for name, shape in shapes.items()}
        self.beliefs = {
            thing: Belief(self.task, thing, sides.get(self.task.name_of(thing), 1))
            for thing in sorted(things)
        }
        self.frames = LiveFrames(self.task, self.beliefs, skill.follows_things)
        self.conditions = Conditions(self.frames)
        robot = self.task.body.robot
        self._can_swivel = robot is None or len(robot.names) >= FOLLOWING.joints_to_swivel
        self._steering = Steering(self.frames, self._can_swivel)
        self.touching, self.carrying, self.speed_share = False, False, 1.0
        self.keep_out: KeepOut | None = None
        self.ceiling = -math.inf
        self._centre: Floats = np.zeros(3)
        self._dither: Floats = np.zeros(3)
        self._approach: Approach | None = None

    def join(self, step: int) -> None:
        """Take the task up at a step, as at its start or for another try."""
        tactics, self._approach = self.conditions.tactics, None
        self.frames.look_again(step, tactics.aligns_early)
        self.conditions.go_back(step)
        self._dither = tactics.dither(self.task.paths.size)
        self._steering = Steering(self.frames, self._can_swivel)

    def set_out(self, hand: Floats) -> None:
        """Shift the motion's start to the hand's place, (3,), but not lower than was taught."""
        shift = hand - self.task.body.hand(self.skill.rollout[0])[0] - self.skill.corrections[0]
        if self.skill.follows_things and np.isfinite(shift).all():
            self.frames.begin(np.append(shift[:2], max(0, shift[2])))
            self._approach = Approach.of(self.task, hand.copy())

    def observe(self, measured: Floats, hand: Floats, step: int) -> Setback | None:
        """Take a row of channels, and the hand's place in it. Returns what has gone wrong."""
        for belief in self.beliefs.values():
            if belief.pose is None or not self._imagining:
                belief.observe(measured)
            else:
                belief.sighting = None
        self.frames.take_over(step)
        self.frames.follow(step)
        self._carry_along(step)
        active = self.conditions.in_hand(step)
        self.touching = bool(active) or any(o.handling.release == step for o in self.task.outcomes)
        self.carrying = carrying = any(each.handling.carried for each in active)
        self.speed_share = self.conditions.tactics.carrying_speed_share if carrying else 1.0
        if self.skill.follows_things:
            self._find_keep_out(step)
            self._steering.update(step, hand, active[-1] if active else None)
        return self.conditions.needs(step) if self._imagining else self.conditions.check(step, hand)

    def _carry_along(self, step: int) -> None:
        """A handled thing is moving. If the hand hides it, it is assumed to be where planned."""
        for outcome in self.task.outcomes:
            own = outcome.handling
            belief = self.beliefs[own.thing]
            if own.start < step <= own.release and belief.pose:
                belief.moving = True
                if belief.sighting is None:
                    if step == own.release:
                        frame, place = self.frames.frames[outcome.place_key], own.after.place
                    else:
                        frame, place = self.frames.at(step), self.task.paths.places[own.thing, step]
                    belief.assume(Pose(frame.apply(place), frame.turn @ own.after.turn))

    def await_things(self, measured: Floats, step: int) -> Setback | None:
        """Like `observe`, for a motion that stays as taught but waits until its things are seen."""
        for belief in self.beliefs.values():
            belief.observe(measured)
        return self.conditions.await_things(step)

    def target(self, taught: HandPose, step: float) -> HandPose:
        """Where the hand must be at a step, from where it is in the taught scene."""
        corrected = taught.place + self.skill.corrections[int(step)]
        place: Floats = self.frames.at(step).apply(corrected) + self._steering.shift + self._dither
        if self._approach and step < self._approach.end:
            place = self._approach.drawn_in(place, self.frames.frames[1])
        if place[2] < self.ceiling:
            keys, hand = self.task.keys, self.task.paths.hand
            ends = [
                f.apply(hand[k.step])
                for k, f in zip(keys, self.frames.frames, strict=True)
                if k.handling
            ]
            place = raised(place, ends, self.ceiling, TASK.touch / 2 * self.task.paths.size)
        if self.keep_out is not None:
            place = self.keep_out.outside(place, math.dist(corrected[:2], self._centre[:2]))
        return HandPose(
            place, None if taught.turn is None else self.frames.turn_at(step) @ taught.turn
        )

    def forecast(self, row: Floats, step: int) -> None:
        """Move the things of a predicted row into the scene as it is."""
        body, paths = self.task.body, self.task.paths
        for thing, belief in self.beliefs.items():
            if belief.pose is None or not self.skill.follows_things:
                continue
            columns = body.roles.things[thing]
            own = [o.handling for o in self.task.outcomes if o.handling.thing == thing]
            if any(each.start < step <= each.release for each in own):
                place = self.frames.at(step).apply(body.position(row, columns))
            else:
                left = [each.after.place for each in own if each.release < step]
                first = own[0].before.place if own else paths.places[thing, step]
                taught = left[-1] if left else first
                place = body.position(row, columns) + belief.pose.place - taught
            body.write(
                row, columns, place, belief.pose.turn if not own or step <= own[0].start else None
            )

    def _find_keep_out(self, step: int) -> None:
        """The cylinder is round the thing that the hand is coming to, or has just left."""
        task, index, weight = self.task, int(self.task.leg[step]), self.frames.weight(step)
        met = [(i, _met(task.keys[i], ahead=task.keys[i].step > step)) for i in (index, index - 1)]
        found = [(i, centre) for i, centre in met if centre is not None and not self.touching]
        self.keep_out = None
        if found:
            index, self._centre = found[-1] if weight < 0.5 else found[0]
            hand, frame = task.paths.hand[task.keys[index].step], self.frames.frames[index]
            radius = min(
                FOLLOWING.clearance * math.dist(hand[:2], self._centre[:2]),
                2 * TASK.near * task.paths.size,
            )
            self.keep_out = KeepOut(
                frame.apply(self._centre), radius, hand[2] + frame.shift[2] + radius / 2, weight < 1
            )


def _met(key: Key, ahead: bool) -> Floats | None:
    """Where the lesson had the thing that the free hand meets at a key, or leaves there."""
    if key.handling and key.handling.grasp:
        return None
    if key.kind is KeyKind.PLACE:
        return None if ahead or key.handling is None else key.handling.after.place
    return key.pose.place if key.pose and (ahead or key.kind is KeyKind.VISIT) else None
