"""A fully recurrent continuous-time network, as in section 3 of Miller's paper:

    T dx/dt = -x + sigmoid((x - centre) @ weights + inputs @ input_weights + bias)

The paper has no bias and no centre, and adds its inputs outside the sigmoid. Time passes in
Euler steps of STEP. A network learns to exploit its step, so it always runs at that one.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ff_model.arrays import Flags, Floats

STEP = 0.25
SHORTEST_TIME_CONSTANT = 2 * STEP
REST = 0.5
"""The state of a unit that nothing drives, and where the paper's trials begin."""

BIAS, TIME_CONSTANT = -2, -1


@dataclass(frozen=True)
class Network:
    """`parameters` is (..., units + inputs + 2, units), with a column for each receiving unit.

    Its rows are the weights from each unit and from each input, the bias, and the time constant.
    Any leading axes make it a population of networks.
    """

    KIND: ClassVar[str] = "Network"

    parameters: Floats
    centre: float = 0.0

    @classmethod
    def random(cls, units: int, inputs: int, rng: np.random.Generator, count: int) -> "Network":
        """`count` networks with weights and biases within ±1, and time constants of 1."""
        parameters = rng.uniform(-1, 1, (count, units + inputs + 2, units))
        parameters[:, TIME_CONSTANT] = 1
        return cls(parameters)

    @property
    def units(self) -> int:
        return self.parameters.shape[-1]

    @property
    def inputs(self) -> int:
        return self.parameters.shape[-2] - self.units - 2

    @property
    def weights(self) -> Floats:
        return self.parameters[..., : self.units, :]

    @property
    def input_weights(self) -> Floats:
        return self.parameters[..., self.units : BIAS, :]

    @property
    def bias(self) -> Floats:
        return self.parameters[..., BIAS, :]

    @property
    def time_constants(self) -> Floats:
        return self.parameters[..., TIME_CONSTANT, :]

    def __getitem__(self, members: int | slice | list[int]) -> "Network":
        return replace(self, parameters=self.parameters[members])

    def run(self, start: Floats, inputs: Floats, steps: int) -> Floats:
        """The (steps + 1, ..., units) states from `start` on, under constant (..., inputs) inputs.

        This needs no compiler, so that a node starts at once. Learning uses `kernels.forward`.
        """
        drive = (inputs[..., None, :] @ self.input_weights)[..., 0, :] + self.bias
        weights, pace = self.weights, STEP / self.time_constants
        states = np.empty((steps + 1, *drive.shape))
        states[0] = start
        for t in range(steps):
            net = ((states[t] - self.centre)[..., None, :] @ weights)[..., 0, :] + drive
            states[t + 1] = states[t] + pace * (0.5 + 0.5 * np.tanh(net / 2) - states[t])
        return states


def couple(cpg: Network, controller: Network, from_cpg: Floats, to_cpg: Floats) -> Network:
    """One network of a CPG's units, then a controller's. Only the controller gets the inputs.

    `from_cpg` is (..., CPG's units, controller's units) weights, and `to_cpg` the other way round.
    """
    first, units = cpg.units, cpg.units + controller.units
    population = controller.parameters.shape[:-2]
    joined = np.zeros((*population, units + controller.inputs + 2, units))
    joined[..., :first, :first] = cpg.weights
    joined[..., BIAS:, :first] = cpg.parameters[..., BIAS:, :]
    joined[..., first:, first:] = controller.parameters
    joined[..., :first, first:] = from_cpg
    joined[..., first:units, :first] = to_cpg
    return Network(joined, cpg.centre)


def plastic_parameters(network: Network, frozen_units: int) -> Flags:
    """What may learn while the first units are a frozen CPG: the controller, and the coupling."""
    plastic = np.ones(network.parameters.shape[-2:], bool)
    plastic[:frozen_units, :frozen_units] = plastic[network.units :, :frozen_units] = False
    return plastic
