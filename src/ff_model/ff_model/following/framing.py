"""The frames of a task's keys in the scene as it now is."""

import math
from operator import is_

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.following.settings import FOLLOWING
from ff_model.following.tracking import Belief
from ff_model.task.frames import AS_TAUGHT, WORLD, Frame
from ff_model.task.paths import Pose
from ff_model.task.pushes import Push
from ff_model.task.task import Outcome, Task

# The shares of a straight push at which its path is sampled.
_ALONG = np.linspace(0, 1, 40)[:, None]


class LiveFrames:
    """Each key's frame follows its thing, and is *latched* once the hand is near enough to move it.

    Attributes:
        frames: One for each key.
        jump: How far the thing of the key ahead moved in this step, or has moved since the latch.
    """

    def __init__(self, task: Task, beliefs: dict[int, Belief], follows_things: bool) -> None:
        self.task, self.beliefs, self.follows_things = task, beliefs, follows_things
        self.frames = [AS_TAUGHT] * len(task.keys)
        self.jump = 0.0
        self._found: tuple[int, list[Pose | None]] = -1, []
        self._leg: list[int] = task.leg.tolist()
        self._weights: list[list[float]] = []
        self._lines: dict[int, tuple[Push, Floats, Floats]] = {}
        self._outcomes = {
            i: each for each in task.outcomes for i in (each.touch_key, each.place_key)
        }
        self._poses: dict[int, Pose] = {}
        self._origins: dict[int, Pose] = {}

    def outcome_of(self, index: int) -> Outcome | None:
        """The outcome whose handling begins or ends at a key."""
        return self._outcomes.get(index)

    def begin(self, shift: Floats) -> None:
        """Shift the start of the motion by a (3,) offset from where it was taught."""
        self.frames[0] = Frame(rotations.IDENTITY, shift)

    def take_over(self, step: int) -> None:
        """If a person began the handling of a step, its thing lay back along the taught way."""
        outcome = self.outcome_of(int(self.task.leg[step]))
        if outcome and outcome.touch_key not in self._poses and step > outcome.handling.start:
            own = outcome.handling
            if now := self.beliefs[own.thing].pose:
                gone = self.task.paths.places[own.thing, step] - own.before.place
                self._poses[outcome.touch_key] = Pose(now.place - gone, now.turn)

    def follow(self, step: int) -> None:
        """Bring the frames of the key ahead, and of the rest of its handling, up to date."""
        index = int(self.task.leg[step])
        self._track(step, index)
        self._update_frames(index)

    def _track(self, step: int, index: int) -> None:
        """Measure the `jump` of a key's thing, and take over its pose unless that is latched."""
        task = self.task
        key, outcome, self.jump = task.keys[index], self.outcome_of(index), 0.0
        now = None if key.thing == WORLD or key.from_own_start else self.beliefs[key.thing].pose
        if now is not None:
            before = self._poses.setdefault(index, now)
            self.jump = 0.0 if now is before else math.dist(now.place, before.place)
            pushing = outcome is not None and outcome.push is not None
            if step <= task.latch_steps[index] and not (pushing and self._is_flicker(index, now)):
                self._poses[index] = now

    def _is_flicker(self, index: int, now: Pose) -> bool:
        """Whether a pushed thing's `jump` is the tracker's error, which would swing the push about.

        The shorter the push, the wider it swings, and the arm may hide a part of the thing.
        """
        task, outcome = self.task, self._outcomes[index]
        thing = task.keys[index].thing
        left = math.dist(now.place, self.goal_of(outcome).place)
        if index == outcome.touch_key and left < task.slip(thing):
            return self.jump < task.slip(thing)
        return self.jump < task.paths.band(thing) and self.beliefs[thing].is_steady

    def _update_frames(self, index: int) -> None:
        """Find a key's frames anew, if a pose that they rest on has changed."""
        outcome = self.outcome_of(index)
        ends = (outcome.touch_key, outcome.place_key) if outcome else (index,)
        poses = [self._pose_of(each) for each in ends]
        if not self.follows_things or (
            self._found[0] == index and all(map(is_, poses, self._found[1]))
        ):
            return
        self._found = index, poses
        if outcome is None:
            self.frames[index] = self.frame_of(index)
            return
        touch, place = self.frame_of(outcome.touch_key), self.frame_of(outcome.place_key)
        self._lines.pop(outcome.place_key, None)
        if (push := outcome.push) is not None:
            handling = outcome.handling
            start, end = touch.apply(handling.before.place), place.apply(handling.after.place)
            # Only a push that goes elsewhere is straightened. A door keeps its taught arc.
            if math.dist(touch.apply(handling.after.place), end) > outcome.across:
                self._lines[outcome.place_key] = push, start, end
                touch, place = (
                    push.frame(at, start, end) for at in (handling.start, handling.release)
                )
        self.frames[outcome.touch_key], self.frames[outcome.place_key] = touch, place

    def way_of(self, outcome: Outcome, step: int) -> Floats:
        """The (points, 3) path along which a handled thing is to go."""
        handling = outcome.handling
        if outcome.place_key in self._lines:
            _, start, end = self._lines[outcome.place_key]
            return start + _ALONG * (end - start)
        return self.at(step).apply(
            self.task.paths.places[handling.thing, handling.start : handling.end + 1]
        )

    def look_again(self, step: int, aligns_early: bool) -> None:
        """Forget what was latched for the keys after a step.

        When `aligns_early`, each frame takes over as soon as the hand sets out for it.
        """
        index = int(self.task.leg[step])
        self._poses = {i: pose for i, pose in self._poses.items() if i < index}
        task, self._found = self.task, (-1, [])
        factor = FOLLOWING.early_blend_factor if aligns_early else 1
        weights = np.minimum(1, np.transpose([factor * task.weights, task.descents]))
        if step:
            # The hand is no longer coming from the key before.
            weights[task.leg == index] = 1
        self._weights = weights.tolist()

    def weight(self, step: int) -> float:
        """The weight of the frame of the key ahead."""
        return self._weights[step][0]

    def commit(self, outcome: Outcome) -> None:
        """Remember where a thing lay, now that it moves, so that another try has the same goal."""
        if outcome.touch_key in self._poses:
            self._origins.setdefault(outcome.touch_key, self._poses[outcome.touch_key])

    def is_fixed(self, outcome: Outcome) -> bool:
        """Whether it is settled where a thing is to go."""
        own = self.task.keys[outcome.place_key].from_own_start
        return outcome.touch_key in self._origins if own else self.is_placed(outcome)

    def is_placed(self, outcome: Outcome) -> bool:
        """Whether the frame in which a handling ends is known."""
        thing = self.task.keys[outcome.place_key].thing
        return thing == WORLD or self.beliefs[thing].pose is not None

    def frame_of(self, index: int, latched: bool = True) -> Frame:
        """A key's frame, before a push turns it. It is as taught while its thing is unknown."""
        pose = self._pose_of(index, latched)
        return self.task.keys[index].frame(pose) if pose else AS_TAUGHT

    def _pose_of(self, index: int, latched: bool = True) -> Pose | None:
        key, outcome = self.task.keys[index], self.outcome_of(index)
        if key.thing == WORLD:
            return None
        pose = self._poses.get(index) if latched else None
        if outcome and key.from_own_start:
            pose = self._origins.get(outcome.touch_key) or self._poses.get(outcome.touch_key)
        return pose or self.beliefs[key.thing].pose

    def goal_of(self, outcome: Outcome) -> Pose:
        """Where a handling is to leave its thing, by where the other things now are."""
        frame = (
            self.frame_of(outcome.place_key, latched=False) if self.follows_things else AS_TAUGHT
        )
        after = outcome.handling.after
        return Pose(frame.apply(after.place), frame.turn @ after.turn)

    def at(self, step: float) -> Frame:
        """The blend of two keys' frames at a step. For turning the hand, see `turn_at`."""
        index, weight, descent = self._blend(step)
        last, ahead = self.frames[index - 1], self.frames[index]
        if index in self._lines and step < self.task.keys[index].step:
            push, start, end = self._lines[index]
            return push.frame(step, start, end)
        if descent == 1 or last is ahead:
            return ahead
        turn = (
            last.turn if last.turn is ahead.turn else last.turn + weight * (ahead.turn - last.turn)
        )
        change = ahead.shift - last.shift
        shift = last.shift + weight * change
        if change[2] < 0 and ahead.turn[2, 2] == last.turn[2, 2] == 1:
            shift[2] = last.shift[2] + descent * change[2]
        return Frame(turn, shift)

    def turn_at(self, step: float) -> Floats:
        """The rotation of the hand from its taught one, at a step."""
        index, weight, _ = self._blend(step)
        last, ahead = self.frames[index - 1].turn, self.frames[index].turn
        return ahead if weight == 1 or last is ahead else rotations.part_way(last, ahead, weight)

    def _blend(self, step: float) -> tuple[int, float, float]:
        """The key ahead, and the weights of its frame and of its lower height."""
        whole = int(step)
        index, now = self._leg[whole], self._weights[whole]
        if step == whole:
            return index, now[0], now[1]
        later = self._weights[whole + 1] if self._leg[whole + 1] == index else (1, 1)
        part = step - whole
        return index, now[0] + part * (later[0] - now[0]), now[1] + part * (later[1] - now[1])
