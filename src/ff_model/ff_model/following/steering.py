"""Small corrections to the hand's target, from how the handled thing really goes."""

import math

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.bounds import shortened
from ff_model.following.framing import LiveFrames
from ff_model.following.settings import FOLLOWING
from ff_model.task.task import Outcome


class Steering:
    """Corrects the hand's target by `shift`, (3,), so that the handled thing keeps to its path.

    A hand that `can_swivel` stays behind what it pushes. Any other touches it with another side.
    """

    def __init__(self, frames: LiveFrames, can_swivel: bool) -> None:
        self.shift: Floats = np.zeros(3)
        self._frames, self._task, self._can_swivel = frames, frames.task, can_swivel
        self._share = min(1.0, 1 / (FOLLOWING.steering_seconds * frames.task.paths.rate))
        self._slipping = 0.0

    def update(self, step: int, hand: Floats, outcome: Outcome | None) -> None:
        """Take the measured hand, and the handling that is going on, if any."""
        ahead = outcome or self._frames.outcome_of(int(self._task.leg[step]))
        push = ahead.push if ahead else None
        if push and max(step, push.handling.start + 1) < push.landed:
            # The lesson grazed the thing on its way down, which could send it rolling, so the hand
            # comes down further back.
            paths, at = self._task.paths, push.landed
            lever = (paths.places[push.handling.thing, at] - paths.hand[at]) * [1, 1, 0]
            self.shift = -self._frames.at(at).turn @ lever / 2
            return
        if outcome is None:
            self._free(step)
            return
        handling = outcome.handling
        seen = self._frames.beliefs[handling.thing].sighting
        if seen is None or not (handling.carried or handling.pushed):
            return
        frame, paths = self._frames.at(step), self._task.paths
        lever = frame.turn @ (paths.places[handling.thing, step] - paths.hand[step])
        if handling.carried:
            # The thing must reach the goal, however it sits in the gripper.
            wanted = self._frames.weight(step) * (hand + lever - seen)
            self.shift = self.shift + self._share * (
                shortened(wanted, self._task.slip(handling.thing)) - self.shift
            )
        elif self._can_swivel:
            self.shift = self._behind(self._frames.way_of(outcome, step), seen, hand, lever)
        else:
            late = frame.apply(paths.places[handling.thing, step]) - seen
            along = lever * [1, 1, 0] / math.hypot(lever[0], lever[1], 1e-12)
            # A hand that cannot swivel corrects along the push if it touches with another side than
            # taught, and otherwise across it, where friction takes the thing along.
            change = (
                along * (late @ along)
                if self._is_sideways(outcome)
                else (late - along * (late @ along)) * [1, 1, 0] - self.shift / 2
            )
            self.shift = shortened(
                self.shift + self._share * change, self._task.slip(handling.thing)
            )

    def _free(self, step: int) -> None:
        task, index = self._task, int(self._task.leg[step])
        ahead = self._frames.outcome_of(index)
        if not self._can_swivel and ahead and index == ahead.touch_key and self._is_sideways(ahead):
            # It is not known how far that side of the hand sticks out, so it begins further off.
            start = ahead.handling.start
            lever = task.paths.places[ahead.handling.thing, start] - task.paths.hand[start]
            self.shift = -self._frames.frames[index].turn @ (lever * [1, 1, 0])
        elif self._frames.weight(step) > 0:
            # The hand draws back as it arrived, and the correction fades with that frame.
            self.shift = self.shift * (1 - self._share)

    def _is_sideways(self, outcome: Outcome) -> bool:
        turn = self._frames.frames[outcome.touch_key].turn
        return outcome.push is not None and abs(rotations.yaw(turn)) > FOLLOWING.widest_push_radians

    def _behind(self, way: Floats, seen: Floats, hand: Floats, lever: Floats) -> Floats:
        """Go sideways with the thing, and a little further, so that it turns back to its way."""
        points, reach = way[:, 0] + 1j * way[:, 1], math.hypot(lever[0], lever[1], 1e-12)
        nearest = points[np.abs(points - complex(seen[0], seen[1])).argmin()]
        around = points[np.abs(points - nearest) <= reach]
        heading = complex(around[-1] - around[0])
        left = np.array([-heading.imag, heading.real, 0]) / (abs(heading) + 1e-12)
        off = float(left[0] * (seen[0] - nearest.real) + left[1] * (seen[1] - nearest.imag))
        swing = min(
            FOLLOWING.widest_push_radians,
            max(
                -FOLLOWING.widest_push_radians, -math.atan2(off, FOLLOWING.push_look_ahead * reach)
            ),
        )
        # Between two fingers a thing goes where the hand does, and steering would mislead it.
        slip = abs(float(left @ (seen - hand - lever))) / (FOLLOWING.push_slip * reach)
        self._slipping = max(min(1, slip) ** 2, self._slipping * (1 - self._share / 2))
        return self._slipping * (off * left + lever - rotations.about_z(swing) @ lever)
