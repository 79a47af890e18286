"""Stand-ins for the parts of the model, by which to see what each part is worth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from ff_model.arrays import Floats
from ff_model.control.generation import Generator
from ff_model.control.move_controller import MoveController
from ff_model.data.recording import bridge_gaps, rows_at
from ff_model.levels.schedule import Schedule
from ff_model.model import Model
from ff_model.policy import Policy
from ff_model.relations.placing import aside, onto
from ff_model.relations.repertoire import Move
from ff_model.relations.routine import Routine
from ff_model.relations.shown import shown_moves
from ff_model.relations.situation import Situation
from ff_model.skills.library import SkillLibrary
from ff_model.task.comparison import AnalysedTake


class _Succession:
    """In place of a routine's RNN: a table of the thing that is moved after each, or first.

    Like the routine, it skips a move that is done, or whose thing is not there.
    """

    def __init__(self, routine: Routine, orders: Sequence[Sequence[str]]) -> None:
        self.things = routine.things
        self._steps = {thing: step for step in routine.steps for thing in step.things}
        pairs = Counter(pair for order in orders for pair in pairwise(["", *order, ""]))
        self._next = dict(pair for pair, _ in reversed(pairs.most_common()))

    def plan(
        self, situation: Situation, made: Sequence[Move], held: str, avoided: Sequence[Floats]
    ) -> list[Move]:
        moves, thing = list[Move](), made[-1].thing if made else ""
        for _ in self._steps:
            if not (thing := self._next[thing]):
                break
            step = self._steps[thing]
            if thing in situation.poses and not (
                step.target and situation.holds(thing, step.target)
            ):
                given = situation, step.operator, thing
                moves.append(onto(*given, step.target) if step.target else aside(*given, avoided))
                situation = situation.after(moves[-1])
        return moves


def without_higher_rnn(model: Model, table: bool) -> Model:
    """A model whose routines follow a first-order `table` of their takes, or else the longest."""
    routines = {}
    for name, routine in model.routines.items():
        takes = (AnalysedTake.of(model.body, own, model.rate) for own in model.takes_of(name, True))
        orders = [[move.thing for move in shown_moves(model.body, take)] for take in takes]
        orders.sort(key=len, reverse=True)
        routines[name] = cast(Routine, _Succession(routine, orders if table else orders[:1]))
    return (
        replace(model, trained_moves=replace(model.moves, routines=routines)) if routines else model
    )


class _StoredPaths(Generator):
    """In place of the lower RNN: it reads each step of a policy's plan from the expectations."""

    def __init__(self, model: SkillLibrary, policy: Policy) -> None:
        super().__init__(model)
        self._expectations, self._policy = model.expectations, policy

    def _unroll(self, ahead: Schedule) -> Floats:
        expectations, plan = self._expectations, self._policy.memory.plan()
        assert plan is not None
        indices = expectations.indices(expectations.names[plan.behaviour])
        steps = indices[(self.cursor + np.arange(len(ahead))) % len(indices)]
        changes = expectations.changes[steps]
        return expectations.states[steps] + np.pad(
            changes, [(0, 0), (0, len(self.state) - changes.shape[1])]
        )


def _with_stored_paths(model: SkillLibrary) -> Any:
    """A copy that expects each lesson as it was recorded, and not as the lower RNN generates it."""
    stored, expectations = replace(model), model.expectations
    states, changes = expectations.states.copy(), expectations.changes.copy()
    for name in model.behaviours:
        if lesson := model.lesson_of(name):
            indices = expectations.indices(name)
            steps = np.linspace(0, len(lesson.values) - 1, len(indices) + 1)
            path = rows_at(bridge_gaps(lesson.values), steps)
            states[indices, : path.shape[1]], changes[indices] = path[:-1], np.diff(path, axis=0)
    vars(stored)["expectations"] = replace(expectations, states=states, changes=changes)
    return stored


class StoredPathPolicy(Policy):
    """A policy that plays the lessons back where the lower RNN would generate them."""

    def __init__(self, model: SkillLibrary, *arguments: Any, **named: Any) -> None:
        if moves := model.trained_moves:
            model = replace(
                model, trained_moves=replace(moves, skills=_with_stored_paths(moves.skills))
            )
        super().__init__(_with_stored_paths(model), *arguments, **named)

    def reset(self, *arguments: Any, **named: Any) -> None:
        super().reset(*arguments, **named)
        if isinstance(self.controller, MoveController):
            self.controller.controller.generator = _StoredPaths(self.model.moves.skills, self)
        else:
            self.controller.generator = _StoredPaths(self.model, self)


class UnregressedPolicy(Policy):
    """A policy whose prediction error never changes its plan."""

    def reset(self, *arguments: Any, **named: Any) -> None:
        super().reset(arguments[0], (), *arguments[2:], **named)
