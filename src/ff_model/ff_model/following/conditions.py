"""What must hold before, during and after each handling, checked against what is seen."""

import math
from collections import deque

from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.following.framing import LiveFrames
from ff_model.following.setback import Setback
from ff_model.following.settings import FOLLOWING
from ff_model.following.tactics import Tactics
from ff_model.task.frames import WORLD, KeyKind
from ff_model.task.settings import TASK
from ff_model.task.task import Outcome


class Conditions:
    """Checks one lap of a task.

    Attributes:
        waiting: After `check`, whether the motion must pause.
        blind: After `check`, whether the arm must not move at all, as a thing has not been seen.
        tactics: Those of the present try.
    """

    def __init__(self, frames: LiveFrames) -> None:
        self.waiting = self.blind = False
        self._frames, self._task, self._beliefs = frames, frames.task, frames.beliefs
        self._rate = frames.task.paths.rate
        self._hands: deque[list[float]] = deque(
            maxlen=1 + round(FOLLOWING.lag_seconds * self._rate)
        )
        self._lasted = dict[str, int]()
        self.tactics, self._moved = Tactics(), False
        self._shortfall = math.inf
        self._met: list[float] | None = None
        self._heard: set[str] = set()
        self._skipped: set[int] = set()
        self._done: dict[int, Outcome] = {}

    def check(self, step: int, hand: Floats) -> Setback | None:
        """What has gone wrong at a step, if anything. `hand` is its measured place, (3,)."""
        self.waiting, self.blind, self._heard = False, False, set()
        self._hands.appendleft(hand.tolist())
        index = int(self._task.leg[step])
        active = self.in_hand(step)
        if (ahead := self._frames.outcome_of(index)) and ahead.handling.grasp:
            grasp = self._task.paths.hand[ahead.handling.seized]
            gap = math.dist(self._hands[0], self._frames.frames[ahead.touch_key].apply(grasp))
            self._shortfall = min(self._shortfall, gap)
        for outcome in active:
            if self._done.get(outcome.handling.thing) is not outcome:
                self._done[outcome.handling.thing], self._moved = outcome, False
                self._skipped.discard(outcome.touch_key)
        if step >= len(self._task.leg) - 1:
            setback = self._outcomes(step, last=True)
        elif active:
            setback = self._wait_for(index) or self._contact(step, active[0])
        else:
            setback = self._outcomes(step) or self._wait_for(index) or self._approach(step, index)
        self._lasted = {cause: self._lasted[cause] for cause in self._heard}
        return setback

    def await_things(self, step: int) -> Setback | None:
        """The only check under the paper's rule, which itself answers to a thing that is moved."""
        self.waiting = self.blind = False
        return self._wait_for(int(self._task.leg[step]), anywhere=True)

    def lose(self, step: int) -> Setback | None:
        """The setback for a gripper that seems empty. That can err, so later tries ignore it."""
        if self.tactics.failures >= FOLLOWING.tries_by_gripper or not self._frames.follows_things:
            return None
        outcome = next((each for each in self.in_hand(step) if each.handling.grasp), None)
        if outcome is None:
            return None
        name = self._task.name_of(outcome.handling.thing)
        return self._retry(outcome, f"{name} is not in the gripper", outcome.touch_key)

    def needs(self, step: int) -> Setback | None:
        """What keeps the motion from going on, reported at once. A dry run does not wait."""
        index = int(self._task.leg[step])
        reason = self._lack(index)
        return Setback(reason) if reason else self._past_fumble(index)

    def go_back(self, step: int) -> None:
        """Forget the handlings that are to be done again."""
        self._done = {t: o for t, o in self._done.items() if o.handling.start < step}
        self._lasted.clear()
        self._moved, self._met, self._shortfall = False, None, math.inf

    def in_hand(self, step: int) -> list[Outcome]:
        """The handlings that are going on at a step."""
        return [o for o in self._task.outcomes if o.handling.start <= step < o.handling.release]

    def _lasts(self, cause: str, seconds: float) -> bool:
        """Whether something has now been so in every step for this long."""
        self._heard.add(cause)
        self._lasted[cause] = self._lasted.get(cause, 0) + 1
        return self._lasted[cause] >= seconds * self._rate

    def _wait_for(self, index: int, anywhere: bool = False) -> Setback | None:
        if not (reason := self._lack(index, anywhere)):
            return None
        self.waiting = self.blind = True
        return Setback(reason) if self._lasts("lack", FOLLOWING.unseen_seconds) else None

    def _lack(self, index: int, anywhere: bool = False) -> str:
        """Why the things that the motion to a key depends on are not usable, or "".

        With `anywhere`, it is enough that they have been seen.
        """
        anywhere = anywhere or self._frames.follows_things
        task, outcome = self._task, self._frames.outcome_of(index)
        keys = [task.keys[index]]
        if outcome and outcome.handling.pushed:
            keys.append(task.keys[outcome.place_key])
        for key in (key for key in keys if key.thing != WORLD):
            pose, name = self._beliefs[key.thing].pose, task.name_of(key.thing)
            if pose is None:
                return f"{name} has not been seen"
            if not anywhere and key.pose and key.kind is not KeyKind.PLACE:
                away = float(norm(pose.place - key.pose.place))
                if away > task.slip(key.thing):
                    where = f"{task.body.length(away)} from where it was taught"
                    return f"{name} lies {where}, and this behaviour cannot follow it"
        return ""

    def _approach(self, step: int, index: int) -> Setback | None:
        task, frames = self._task, self._frames
        key, outcome = task.keys[index], frames.outcome_of(index)
        if key.thing == WORLD or not frames.follows_things or step >= key.step:
            return None
        belief = self._beliefs[key.thing]
        if skip := self._past_fumble(index):
            return skip
        if outcome and self._is_done_already(outcome):
            self._done[outcome.handling.thing] = outcome
            self._skipped.add(outcome.touch_key)
            later = task.rejoin_steps[outcome.place_key + 1 :]
            return Setback("", later[0] if later else len(task.leg) - 1)
        if outcome and index == outcome.touch_key and self._is_stuck(outcome):
            # Another approach would chase the thing for ever, so the release is repeated.
            reason = f"{task.name_of(key.thing)} does not come off the hand"
            return Setback(reason, task.rejoin_steps[outcome.place_key], self._miss(outcome))
        latched = step > task.latch_steps[index]
        self.waiting = belief.doubtful and not latched
        if frames.jump > task.slip(key.thing) / 2 and not (latched and belief.moving):
            back = task.step_at_distance(index, 2 * frames.jump, task.rejoin_steps[index])
            if back < step:
                # Once the frame is latched, the hand itself may have moved it, which is a failure.
                return Setback(f"{task.name_of(key.thing)} moved away" * latched, back)
        return None

    def _past_fumble(self, index: int) -> Setback | None:
        """The jump to the teacher's second grasp, if the one at this key was fumbled."""
        outcome, outcomes = self._frames.outcome_of(index), self._task.outcomes
        if not (outcome and outcome.fumbled and self._frames.follows_things):
            return None
        again = next(each for each in outcomes if each.touch_key > outcome.place_key)
        return Setback("", self._task.rejoin_steps[again.touch_key])

    def _is_stuck(self, outcome: Outcome) -> bool:
        """Whether a thing has moved along with a hand that is still only approaching it."""
        paths, handling = self._task.paths, outcome.handling
        seen, slip = self._beliefs[handling.thing].sighting, self._task.slip(handling.thing)
        held = math.dist(paths.hand[handling.seized], handling.before.place)
        if seen is None or not handling.grasp or math.dist(seen, self._hands[0]) > held + slip:
            self._met = None
            return False
        self._met = self._met or seen.tolist()
        return math.dist(seen, self._met) > 2 * slip

    def _is_done_already(self, outcome: Outcome) -> bool:
        handling, belief = outcome.handling, self._beliefs[outcome.handling.thing]
        if belief.sighting is None or belief.moving or not self._frames.is_fixed(outcome):
            return False
        # A thing that is put back where it was, as after pouring, always seems done, so it is
        # excluded.
        return outcome.miss(handling.after, handling.before) > 2 and self._miss(outcome) <= 1

    def _miss(self, outcome: Outcome) -> float:
        pose = self._beliefs[outcome.handling.thing].pose
        return outcome.miss(self._frames.goal_of(outcome), pose) if pose else math.inf

    def _contact(self, step: int, outcome: Outcome) -> Setback | None:
        """A thing is lost if it is neither where the takes had it in the hand, nor on its way."""
        task, handling = self._task, outcome.handling
        seen, paths = self._beliefs[handling.thing].sighting, task.paths
        if not self._frames.follows_things:
            return None
        frame, taught = self._frames.at(step), paths.places[handling.thing, step]
        if seen is None:
            # A hidden thing is taken to go along, so its goal is settled as if it were seen to.
            if math.dist(taught, handling.before.place) > task.slip(handling.thing) / 2:
                self._frames.commit(outcome)
            return None
        offset, slip = frame.turn @ (taught - paths.hand[step]), task.slip(handling.thing)
        # The camera may be late, so any recent place of the hand will do.
        place, held_at = seen.tolist(), (seen - offset).tolist()
        slipped = all(math.dist(held_at, hand) > slip for hand in self._hands)
        if not slipped or math.dist(place, frame.apply(taught)) <= slip:
            if not (slipped or self._moved):
                gone = math.dist(
                    place, self._frames.frames[outcome.touch_key].apply(handling.before.place)
                )
                self._moved = gone > slip
                if gone > slip / 2:
                    self._frames.commit(outcome)
            return None
        self.waiting = handling.carried
        if not self._lasts("lost", TASK.settle_seconds):
            return None
        how = "is not in the gripper" if handling.grasp else "did not go along with the hand"
        return self._retry(outcome, f"{task.name_of(handling.thing)} {how}", outcome.touch_key)

    def _outcomes(self, step: int, last: bool = False) -> Setback | None:
        """Check that each finished outcome still holds. At the `last` step it must also be seen."""
        task, settle = self._task, round(TASK.settle_seconds * self._rate)
        for outcome in sorted(self._done.values(), key=lambda each: each.touch_key):
            handling, name = outcome.handling, task.name_of(outcome.handling.thing)
            belief = self._beliefs[handling.thing]
            if not outcome.final or not (last or step >= handling.end + settle):
                continue
            if belief.sighting is None and last and task.paths.seen[handling.thing, -settle:].all():
                if not self._lasts("hidden", FOLLOWING.unseen_seconds):
                    self.waiting = True
                    return None
                return Setback(f"{name} cannot be seen, so it is not known where it ended")
            skipped = outcome.touch_key in self._skipped
            if self._miss(outcome) <= (FOLLOWING.hysteresis if skipped else 1):
                continue
            self.waiting = last
            if self._lasts(
                name, FOLLOWING.outcome_seconds if last or belief.moving else TASK.settle_seconds
            ):
                return self._missed(outcome, step)
            return None
        return None

    def _missed(self, outcome: Outcome, step: int) -> Setback:
        task, handling = self._task, outcome.handling
        pose, goal = self._beliefs[handling.thing].pose, self._frames.goal_of(outcome)
        assert pose is not None
        away = task.body.length(math.dist(pose.place, goal.place))
        reason = f"{task.name_of(handling.thing)} ended {away} from where it should be"
        if not self._frames.follows_things:
            return Setback(reason)
        offset = task.paths.places[handling.thing, step] - task.paths.hand[step]
        slipped = norm(pose.place - self._hands[0] - self._frames.at(step).turn @ offset)
        # If the thing is still held, only the approach to its goal is repeated.
        held = handling.carried and step <= handling.release and slipped < task.slip(handling.thing)
        return self._retry(outcome, reason, outcome.place_key if held else outcome.touch_key)

    def _retry(self, outcome: Outcome, reason: str, index: int) -> Setback:
        task, self.tactics = self._task, self.tactics.after(self._moved)
        if not self._moved and TASK.touch / 2 * task.paths.size < self._shortfall < math.inf:
            # A finger has landed on something unseen. Where the lesson grasped, there was room.
            taught = outcome.handling.before.place
            back = (taught - self._frames.frames[outcome.touch_key].apply(taught)) * [1, 1, 0]
            self.tactics = self.tactics._replace(sidestep=back / (norm(back) + 1e-12))
        far = task.step_at_distance(
            index, 2 * TASK.near * task.paths.size, task.keys[index - 1].step
        )
        step = (
            min(task.rejoin_steps[index], far)
            if self.tactics.aligns_early
            else task.rejoin_steps[index]
        )
        return Setback(reason, step, self._miss(outcome))
