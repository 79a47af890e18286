"""The higher level on-line for a goal or a routine: it chooses each move from the situation."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from ff_model.arrays import Floats
from ff_model.control.signals import BottomUp, TopDown
from ff_model.errors import InputError, listing
from ff_model.following.settings import FOLLOWING
from ff_model.planning.lookout import Lookout
from ff_model.planning.settings import PLANNING
from ff_model.planning.working_memory import WorkingMemory, require_speed
from ff_model.relations.repertoire import Manner, Move
from ff_model.relations.sightings import Sightings, poses_in
from ff_model.relations.situation import Situation
from ff_model.rnn.regression import Rule
from ff_model.skills.library import SkillLibrary
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_description.scene import Scene


class Chooser(Protocol):
    """What decides on the moves: a `Goal` or a `Routine`."""

    @property
    def things(self) -> tuple[str, ...]:
        """The things without which it cannot begin."""

    def plan(
        self, situation: Situation, made: Sequence[Move], held: str, avoided: Sequence[Floats]
    ) -> list[Move]:
        """The moves that are left after those `made`. Raises InputError if there is no way.

        The first is of the thing that is `held`, if any. No free place is near the `avoided`.
        """


class Executive:
    """Makes the first move of a plan, and plans again whenever the world departs from that plan.

    It stands in for a `WorkingMemory`, and has one for the move in hand.

    Args:
        model: A trained model.
        chooser: Decides on the moves.
        behaviour: What messages call it.
        speed: Relative to the lessons.
        imagining: Whether to look at the things once, and assume that all goes as planned.
        scene: The shapes of the things, if they are known.

    Attributes:
        made: The moves so far.
        ahead: The one in hand, and those that are expected to follow.
        rule: Has no effect, as the paper's rule does not follow things.
    """

    def __init__(
        self,
        model: SkillLibrary,
        chooser: Chooser,
        behaviour: str,
        speed: float = 1.0,
        imagining: bool = False,
        scene: "Scene | None" = None,
    ) -> None:
        require_speed(speed)
        self.behaviour, self.finished = behaviour, False
        self.made: list[Move] = []
        self.ahead: list[Move] = []
        self.memory: WorkingMemory | None = None
        self.rule: Rule | None = None
        self._model, self._library, self._chooser = model, model.moves, chooser
        self._speed, self._imagining, self._max_speeds = speed, imagining, dict[str, float]()
        count = 1 if imagining else 1 + round(TASK.settle_seconds * model.rate)
        history = count + round(TASK.pause_seconds * model.rate)
        shapes = scene.things if scene else {}
        self._lookout = Lookout(self._library.repertoire, count, history, shapes)
        self._patience = 0 if imagining else count + FOLLOWING.unseen_seconds * model.rate
        self._avoided: list[Floats] = []
        self._begun: Counter[tuple[str, str]] = Counter()
        self._waited, self._paused, self._released, self._fault = 0, 0, False, ""
        self._assumed: Situation

    @property
    def summary(self) -> str:
        """What a finished goal did."""
        done = (
            f"after {len(self.made)} move{'s' * (len(self.made) != 1)}" if self.made else "already"
        )
        return f"The outcome of {self.behaviour!r} holds {done}."

    @property
    def progress(self) -> float:
        """The share of the expected time that has passed."""
        made, ahead = (sum(move.seconds for move in moves) for moves in (self.made, self.ahead))
        under_way = (
            self.memory.progress * self.ahead[0].seconds if self.memory and self.ahead else 0
        )
        return (made + under_way) / (made + ahead) if made + ahead else float(self.finished)

    def respect(self, max_speeds: Mapping[str, float]) -> None:
        """See `WorkingMemory`."""
        self._max_speeds = dict(max_speeds)

    def see(self, measured: Floats, others: Sightings) -> None:
        """Take a row of channels, and the things that the model has no channels for."""
        if not (self._imagining and self._lookout.poses):
            seen = poses_in(self._model.body, measured, others)
            self._lookout.see({name: p for name, p in seen.items() if name != self._handled})

    def plan(self) -> TopDown | None:
        """That of the move in hand or last made. There is none until the things have been seen."""
        plan = self.memory.plan() if self.memory else None
        return replace(plan, paused=True) if plan and self._paused and self.ahead else plan

    def update(self, evidence: BottomUp) -> None:
        """Take the lower level's report. Raises InputError with the reason if the goal must end."""
        self._pause()
        if self.memory is None or not self.ahead:
            self._between_moves()
            return
        memory, move = self.memory, self.ahead[0]
        astray = move.thing in self._lookout.disturbed | self._lookout.hidden
        if astray and evidence.setback and memory.cursor >= memory.outcome.handling.release:
            # Another try would reach for a thing that a person may have taken.
            self._end_move()
            return
        try:
            memory.update(evidence)
        except InputError as error:
            self._fault = f"Moving {move}: {error}"
            if self._imagining or move.target or evidence.setback is None:
                raise InputError(self._fault) from error
            self._avoided.append(move.end)
            self._decide(failed=True)
            return
        if not self._released and memory.cursor >= memory.outcome.handling.release:
            self._released = True
            self._lookout.assume(move.thing, self._assumed.after(move).poses[move.thing])
        if memory.finished:
            self._end_move()
        elif self._may_turn_aside(memory) and self._has_changed():
            self._decide()

    def _end_move(self) -> None:
        self.made.append(self.ahead[0])
        self.ahead, self._waited = [], 0
        self._pause()
        self._between_moves()

    @property
    def _concerned(self) -> set[str]:
        """The things that the goal or the plan names."""
        return {*self._chooser.things, *(move.thing for move in (*self.made, *self.ahead))}

    def _pause(self) -> None:
        """Wait while something else moves a thing of the plan, and do not chase a person's hand."""
        disturbed = self._lookout.disturbed & self._concerned
        free = not (self.memory and self.ahead) or self._may_turn_aside(self.memory)
        self._paused = self._paused + 1 if disturbed and free else 0
        if self._paused > PLANNING.disturbed_seconds * self._model.rate:
            raise InputError(f"Stopped: {min(disturbed)} does not come to rest.")

    @property
    def _handled(self) -> str:
        """The thing that the hand is moving, if any."""
        if not (self.memory and self.ahead):
            return ""
        own = self.memory.outcome.handling
        return self.ahead[0].thing if own.start < self.memory.cursor < own.release else ""

    def _may_turn_aside(self, memory: WorkingMemory) -> bool:
        """Whether the hand is on its way to the thing, or through the air with it."""
        task, outcome, step = memory.task, memory.outcome, memory.cursor
        carrying = outcome.handling.carried and task.weights[step % len(task.weights)] > 0
        if step > outcome.handling.start:
            return bool(carrying and step < task.latch_steps[outcome.place_key])
        return step < task.latch_steps[outcome.touch_key]

    def _has_changed(self) -> bool:
        lookout, before = self._lookout, self._assumed.poses
        tolerance = self._library.repertoire.tolerance
        return lookout.moving.isdisjoint(self._concerned) and any(
            name not in before or math.dist(pose.place, before[name].place) > tolerance
            for name, pose in lookout.poses.items()
        )

    def _between_moves(self) -> None:
        """Wait for a while until the things are seen and at rest, and then decide."""
        lookout, self._waited = self._lookout, 0 if self._paused else self._waited + 1
        unseen = [name for name in self._chooser.things if name not in lookout.poses]
        if (unseen or lookout.moving or not lookout.poses) and self._waited <= self._patience:
            return
        if unseen:
            raise InputError(f"{unseen[0]} has not been seen. It sees: {listing(lookout.poses)}.")
        self._decide()

    def _decide(self, failed: bool = False) -> None:
        held, last, situation = self._handled, self.ahead[:1], self._lookout.situation()
        if held and self._library.repertoire.operators[last[0].operator].manner == Manner.CARRY:
            others = {name: own for name, own in situation.supports.items() if name != held}
            situation = replace(situation, supports=others)
        else:
            held = ""
        self._assumed = situation
        moves = self._chooser.plan(situation, self.made, held, self._avoided)
        if last and moves and self._is_same(last[0], moves[0], failed):
            if failed:
                raise InputError(self._fault)
            self.ahead = [*last, *moves[1:]]
            return
        self.made += last * self._released
        self.ahead = moves
        if moves:
            self._begin(moves[0], bool(held))
        else:
            self._finish(situation)

    def _is_same(self, old: Move, new: Move, failed: bool) -> bool:
        """Whether a move may go on in place of a new one. Its place need only be still free."""
        if (old.thing, old.target) != (new.thing, new.target):
            return False
        repertoire = self._library.repertoire
        if math.dist(old.end, new.end) < repertoire.tolerance:
            return True
        return not failed and repertoire.operators[old.operator].manner != Manner.CARRY

    def _begin(self, move: Move, held: bool) -> None:
        self._begun[move.thing, move.target] += 1
        if self._begun[move.thing, move.target] > PLANNING.tries + len(self._chooser.things):
            raise InputError(self._fault or f"Stopped: moving {move} does not have its outcome.")
        self.memory = WorkingMemory.for_move(self._library, move, self._speed, held, self.memory)
        self.memory.respect(self._max_speeds)
        self._released = False

    def _finish(self, situation: Situation) -> None:
        """Success is claimed only for what is seen at rest, unless the lessons hid it too."""
        operators, hidden = self._library.repertoire.operators, self._lookout.hidden
        lost = [
            move.thing
            for move in self.made
            if move.thing in hidden
            and not (situation.loads[move.thing] or operators[move.operator].hides)
        ]
        lost += sorted(self._lookout.moving & self._concerned)
        self.finished = self._imagining or not lost
        if not self.finished and self._waited > PLANNING.held_seconds * self._model.rate:
            raise InputError(f"{lost[0]} cannot be seen at rest, so its place is not known.")
