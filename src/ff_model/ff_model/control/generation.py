"""The lower RNN on-line: it generates the motion of the taught scene from the plan's bias."""

import math

import numpy as np

from ff_model.arrays import Floats
from ff_model.control.settings import CONTROL
from ff_model.levels import lower
from ff_model.levels.schedule import Schedule
from ff_model.rnn.network import Stepper
from ff_model.skills.library import SkillLibrary


class Generator:
    """`cursor` is the step that it takes next, and `fraction` the share of that already made.

    The network always takes the steps that it learned, and other speeds interpolate between them.
    So the speed cannot change the path.
    """

    def __init__(self, model: SkillLibrary) -> None:
        self.cursor, self.fraction = 0, 0.0
        expectations, self._scaling = model.expectations, model.scaling
        self._bounds = (
            expectations.low.min(axis=0) - CONTROL.state_margin,
            expectations.high.max(axis=0) + CONTROL.state_margin,
        )
        self._stepper = Stepper(model.lower, CONTROL.look_ahead_steps)
        # The scaled states from the cursor on, and their channels in the recordings' units.
        self._states: Floats = np.zeros((1, model.lower.sizes.state))
        self._rows: Floats = np.zeros((1, len(model.channels)))

    @property
    def state(self) -> Floats:
        """The scaled state at the cursor."""
        return self._states[0]

    def join(self, step: int, state: Floats) -> None:
        """Take up a run at a step, in a scaled state."""
        self.cursor, self.fraction, self._states = step, 0.0, state[None].astype(float)
        self._rows = self._scaling.unscale(self._states[:, : self._rows.shape[1]])

    def lacks(self, speed: float) -> bool:
        """Whether the next two periods reach beyond what has been generated."""
        return len(self._states) <= math.ceil(self.fraction + 2 * speed)

    def generate(self, ahead: Schedule) -> None:
        """Run the network in closed loop, from the cursor through some steps of the plan."""
        self._states = np.vstack([self.state, self._unroll(ahead)])
        visible = self._states[:, : self._rows.shape[1]]
        visible[1:] = visible[1:].clip(*self._bounds)
        self._rows = self._scaling.unscale(visible)

    def _unroll(self, ahead: Schedule) -> Floats:
        return self._stepper.run(lower.closed_loop_inputs(self._stepper.sizes, ahead, self.state))

    def predict(self, speed: float) -> tuple[Floats, list[float]]:
        """The (3, channels) rows now and one and two periods on, and their steps from `cursor`."""
        last = len(self._rows) - 1
        if speed == 1 and not self.fraction and last >= 2:
            return self._rows[:3], [0, 1, 2]
        steps = [min(self.fraction + speed * periods, last) for periods in range(3)]
        whole = [int(step + 1e-9) for step in steps]
        before, after = self._rows[whole], self._rows[[min(step + 1, last) for step in whole]]
        return before + np.subtract(steps, whole)[:, None] * (after - before), steps

    def advance(self, steps: float) -> None:
        """Go on to this many steps from `cursor`, within what was predicted."""
        whole = int(steps + 1e-9)
        self.cursor = self.cursor + whole
        self.fraction = steps - whole if steps - whole > 1e-9 else 0.0
        self._states, self._rows = self._states[whole:], self._rows[whole:]
