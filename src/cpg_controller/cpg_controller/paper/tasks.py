"""The paper's tasks: press four buttons in order, at a given speed or in a given place.

A condition is three numbers from -1 to 1: the speed, and the buttons' shift in x and y.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Floats

BUTTONS = np.array([[0.25, 0.35], [0.25, 0.85], [-0.25, 0.85], [-0.25, 0.35]])
STEPS_BETWEEN_PRESSES = 10
LARGEST_STRETCH = 0.3
LARGEST_SHIFT = 0.2
MOST_STEPS = round(len(BUTTONS) * STEPS_BETWEEN_PRESSES * (1 + LARGEST_STRETCH))

_TEST_CONDITIONS = 9


@dataclass(frozen=True)
class MillerTask:
    """`inputs` parts of the condition vary, from `first` on, and the network is told them."""

    name: str
    first: int
    inputs: int

    def draw(self, rng: np.random.Generator, trials: int, learners: int) -> Floats:
        """Random conditions: (trials, 3, learners)."""
        conditions = np.zeros((trials, 3, learners), np.float32)
        varied = 2 * rng.random((trials, self.inputs, learners), np.float32) - 1
        conditions[:, self.first : self.first + self.inputs] = varied
        return conditions

    def test_conditions(self) -> Floats:
        """An even grid over all that varies: (9, 3), or (1, 3) if nothing does."""
        levels = np.linspace(-1, 1, round(_TEST_CONDITIONS ** (1 / max(1, self.inputs))))
        grid = np.array(list(itertools.product(levels, repeat=self.inputs)))
        return np.pad(grid, [(0, 0), (self.first, 3 - self.first - self.inputs)])


CONSTANT = MillerTask("constant", 0, 0)
"""The simpler task whose controller becomes the transferred CPG."""
SPEED = MillerTask("task1", 0, 1)
POSITION = MillerTask("task2", 1, 2)
TASKS = (SPEED, POSITION)
