"""The paper's section 2.2(2): Eq. 5 over the past, Eq. 4 over the future."""

from collections import deque
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.control.signals import WINDOW, TopDown
from ff_model.levels import lower
from ff_model.levels.schedule import Schedule
from ff_model.model import Model
from ff_model.rnn.network import RnnInputs
from ff_model.rnn.regression import Rule
from ff_model.rnn.single import Regression

ITERATIONS = 15


class PaperRecall:
    """Keeps the bias of the last WINDOW steps and of the next `future` ones."""

    def __init__(self, model: Model, future: int) -> None:
        sizes, steps = model.lower.sizes, WINDOW + future
        self._sizes, self._future, self._width = sizes, future, model.primitives.codes.shape[1]
        observed, teacher_forcing = np.zeros((2, steps, sizes.state))
        blank = RnnInputs(observed, teacher_forcing, np.zeros((steps, sizes.bias)), np.ones(steps))
        targets = np.full((steps, sizes.visible), np.nan)
        self._regression = Regression(model.lower, [blank], [targets], self._width, future=future)
        self._zetas = np.full(ITERATIONS, model.settings.zeta_last)
        self._past: deque[tuple[Floats, Floats]] = deque(maxlen=WINDOW + 1)

    def iterate(self, rule: Rule) -> None:
        """One step's iterations of the equations."""
        self._regression.iterate(rule, self._zetas)

    def step(
        self, sensed: Floats, state: Floats, plan: TopDown, at: int, rule: Rule
    ) -> tuple[Floats, Schedule]:
        """The biases of the past steps and the present one, and the schedule with the future's."""
        regression, visible = self._regression, self._sizes.visible
        self._past.append((sensed, state.copy()))
        # Until the window is full, its oldest steps do not count.
        missing = WINDOW + 1 - len(self._past)
        seen, start = self._past[0]
        start = np.append(np.where(np.isnan(seen), start[:visible], seen), start[visible:])
        steps = np.arange(at - WINDOW, at + self._future).clip(0, len(plan.schedule) - 1)
        schedule, steps_in_all = plan.schedule[steps], len(steps)
        given = lower.closed_loop_inputs(self._sizes, schedule[missing:], start)
        inputs = regression.batch.inputs
        for packed, values in zip(inputs, vars(given).values(), strict=True):
            columns = values.reshape(len(values), -1)
            packed[missing:steps_in_all, : columns.shape[1]] = columns
        targets = np.reshape([each for each, _ in self._past], (-1, visible))[1:]
        regression.targets[missing:WINDOW, :visible] = targets

        for values in (regression.biases.rho, regression.biases.move):
            values[: steps_in_all - 1] = values[1:steps_in_all]
            values[steps_in_all - 1] = 0
        regression.biases.top_down[:steps_in_all, : self._width] = schedule.bias
        self.iterate(rule)
        biases = regression.found()[0].astype(float)
        ahead = plan.schedule[at : at + self._future]
        return biases[missing : WINDOW + 1], replace(ahead, bias=biases[WINDOW:][: len(ahead)])
