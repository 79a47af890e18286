"""The two ways in which the levels recall a behaviour: the default, and the paper's.

Each decides the bias under which the lower level runs, and when the higher level switches.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

from ff_model.arrays import Floats
from ff_model.control.generation import Generator
from ff_model.control.settings import CONTROL
from ff_model.control.signals import BottomUp, TopDown
from ff_model.levels.schedule import Schedule
from ff_model.rnn.regression import Rule
from ff_model.skills.library import SkillLibrary
from ff_model.tani.recall_rule import WINDOW, BiasWindow, mismatches


class Switch(NamedTuple):
    """The behaviour to go on with, and the step at which to join it."""

    behaviour: str
    step: int


class Recall(Protocol):
    """One way of recalling. Unless it `follows_things`, the motion stays in the taught scene."""

    follows_things: bool

    def generate(
        self, generator: Generator, measured: Floats, plan: TopDown, at: int, speed: float
    ) -> Floats:
        """Run the lower level far enough ahead to go on at `speed`, in steps a period.

        `measured` is a row of channels, and `at` the present row of the plan's schedule.
        Returns the recalled biases, if any, and then the one in force: (steps, PB units).
        """

    def switch(
        self, evidence: BottomUp, schedules: Mapping[str, Schedule], current: str
    ) -> Switch | None:
        """Whether the evidence calls for another of the behaviours that have these schedules."""


def recall_for(model: SkillLibrary, rule: Rule | None, last: Recall | None = None) -> Recall:
    """The paper's recall if a `rule` is given, or the default. `last` is kept if of that kind."""
    kind = DefaultRecall if rule is None else PaperRecall
    return last if isinstance(last, kind) else kind(model)


class DefaultRecall:
    """The plan's bias is used until the `Reinterpreter` finds that a rival's explains more."""

    follows_things = True

    def __init__(self, model: SkillLibrary) -> None:
        self._expectations = model.expectations

    def generate(
        self, generator: Generator, measured: Floats, plan: TopDown, at: int, speed: float
    ) -> Floats:
        # A bias that is held by hand may change at any step.
        if speed and (generator.lacks(speed) or not plan.is_taught):
            generator.generate(plan.schedule[at : at + CONTROL.look_ahead_steps])
        return plan.schedule.bias[at : at + 1]

    def switch(
        self, evidence: BottomUp, schedules: Mapping[str, Schedule], current: str
    ) -> Switch | None:
        if evidence.entry < 0:
            return None
        expectations = self._expectations
        rival = int(expectations.behaviour[evidence.entry])
        return Switch(expectations.names[rival], int(evidence.entry - expectations.firsts[rival]))


class PaperRecall:
    """Eq. 4 and 5 find the bias, and the behaviour whose biases match the recalled ones wins."""

    follows_things = False

    def __init__(self, model: SkillLibrary) -> None:
        self._model = model

    @cached_property
    def window(self) -> BiasWindow:
        """The biases around the present step. Only the lower level needs them."""
        model = self._model
        width = model.primitives.codes.shape[1]
        future = max(2, round(CONTROL.rule_future_seconds * model.rate))
        return BiasWindow(model.lower, width, model.settings.zeta_last, future)

    def generate(
        self, generator: Generator, measured: Floats, plan: TopDown, at: int, speed: float
    ) -> Floats:
        assert plan.rule is not None
        if not speed:
            return plan.schedule.bias[at : at + 1]
        sensed = self._model.scaling.scale(measured)
        biases, ahead = self.window.step(sensed, generator.state, plan.schedule, at, plan.rule)
        generator.generate(ahead[: CONTROL.look_ahead_steps])
        return biases

    def switch(
        self, evidence: BottomUp, schedules: Mapping[str, Schedule], current: str
    ) -> Switch | None:
        if len(evidence.biases) <= WINDOW:
            return None
        scores = {name: mismatches(each.bias, evidence.biases) for name, each in schedules.items()}
        best = min(scores, key=lambda name: float(scores[name].min()))
        better = scores[best].min() < scores[current].min()
        return Switch(best, int(scores[best].argmin())) if better else None
