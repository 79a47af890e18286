"""The paper's section 2.2(2): Eq. 5 over the past, Eq. 4 over the future."""

from collections import deque
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.levels import lower
from ff_model.levels.schedule import Schedule
from ff_model.rnn.network import JordanWeights, RnnInputs
from ff_model.rnn.regression import Rule
from ff_model.rnn.single import Regression

WINDOW = 15
"""For how many past steps the bias is found anew."""

ITERATIONS = 15
"""How often the equations are applied in each step."""


class BiasWindow:
    """The bias of the last WINDOW steps and of the next `future` ones, found anew in each step.

    `width` is the number of PB units, and `zeta` the constant of Eq. 3.
    """

    def __init__(self, network: JordanWeights, width: int, zeta: float, future: int) -> None:
        sizes, steps = network.sizes, WINDOW + future
        self._sizes, self._future, self._width = sizes, future, width
        observed, teacher_forcing = np.zeros((2, steps, sizes.state))
        blank = RnnInputs(observed, teacher_forcing, np.zeros((steps, sizes.bias)), np.ones(steps))
        targets = np.full((steps, sizes.visible), np.nan)
        self._regression = Regression(network, [blank], [targets], width, future=future)
        self._zetas = np.full(ITERATIONS, zeta)
        self._past: deque[tuple[Floats, Floats]] = deque(maxlen=WINDOW + 1)

    def iterate(self, rule: Rule) -> None:
        """One step's iterations of the equations."""
        self._regression.iterate(rule, self._zetas)

    def step(
        self, sensed: Floats, state: Floats, plan: Schedule, at: int, rule: Rule
    ) -> tuple[Floats, Schedule]:
        """Move on by one step.

        Args:
            sensed: (channels,), scaled, and NaN where not seen.
            state: (state,), the lower level's present state.
            plan: The higher level's schedule.
            at: The row of the plan that is the present step.
            rule: The constants of the equations.

        Returns:
            The biases of the past steps and the present one, and the schedule ahead with its new
                biases.
        """
        regression, visible = self._regression, self._sizes.visible
        self._past.append((sensed, state.copy()))
        # Until the window is full, its oldest steps do not count.
        missing = WINDOW + 1 - len(self._past)
        seen, start = self._past[0]
        start = np.append(np.where(np.isnan(seen), start[:visible], seen), start[visible:])
        steps = np.arange(at - WINDOW, at + self._future).clip(0, len(plan) - 1)
        schedule, steps_in_all = plan[steps], len(steps)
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
        ahead = plan[at : at + self._future]
        return biases[missing : WINDOW + 1], replace(ahead, bias=biases[WINDOW:][: len(ahead)])


def mismatches(bias: Floats, recalled: Floats) -> Floats:
    """For each step of a repeating behaviour, how far its last biases are from the recalled ones.

    Both are (steps, PB units). The result is a sum of squares for each row of `bias`.
    """
    steps = np.arange(len(bias))[:, None] + np.arange(-len(recalled), 0)
    return np.sum((bias[steps % len(bias)] - recalled) ** 2, axis=(1, 2))
