"""A population of networks that each learn one of the paper's tasks by themselves."""

import numpy as np

from cpg_controller.ctrnn.block import Block, lane_slices
from cpg_controller.network import (
    SHORTEST_TIME_CONSTANT,
    TIME_CONSTANT,
    Network,
    couple,
    plastic_parameters,
)
from cpg_controller.paper import forward_model, tasks
from cpg_controller.paper.distal import Plant, run_trials
from cpg_controller.paper.tasks import MillerTask
from ff_model.arrays import Floats
from ff_model.rnn.vector import LANES, matrix

CPG_UNITS, CONTROLLER_UNITS = 8, 6
RATE = 0.7
"""The learning rate in the paper's genetic algorithm."""

_WEAK_COUPLING = 0.1
_ADAM_DECAYS = 0.9, 0.999


class Learners:
    """A population of `networks`, each learning `task` by gradient descent, one update a trial.

    `rate` is one learning rate, or one for each learner. The first `frozen_units` are a CPG. A
    `blind` learner is never told the condition.
    """

    def __init__(
        self,
        networks: Network,
        task: MillerTask,
        rng: np.random.Generator,
        rate: float | Floats = RATE,
        frozen_units: int = 0,
        blind: bool = False,
    ) -> None:
        self.task, self._rng, self._count = task, rng, len(networks.parameters)
        self._plant = _plant(task)
        plastic = plastic_parameters(networks, frozen_units)
        plastic[networks.units : networks.units + networks.inputs] &= not blind
        rates = np.broadcast_to(rate, self._count)[:, None, None] * plastic
        self._blocks, self._rates = [], []
        for lanes in lane_slices(self._count):
            block = Block(networks[lanes], len(rates[lanes]), tasks.MOST_STEPS)
            block.net = block.net._replace(frozen=frozen_units)
            Network(block.parameters).input_weights[:] *= not blind
            self._blocks.append(block)
            self._rates.append(block.new_vectors(len(plastic)))
            block.view(self._rates[-1])[:] = rates[lanes]

    @property
    def networks(self) -> Network:
        """A copy of what they have learned."""
        parameters = np.concatenate([block.parameters for block in self._blocks])
        return Network(parameters.astype(float), self._blocks[0].net.centre)

    def learn(self, trials: int) -> None:
        """Run trials under random conditions."""
        self.run(self.task.draw(self._rng, trials, self._count), learning=True)

    def miss(self) -> Floats:
        """Each learner's RMS miss, over the presses of the task's test conditions."""
        conditions = self.task.test_conditions()[:, :, None].repeat(self._count, axis=2)
        return self.run(conditions, learning=False)

    def run(self, conditions: Floats, learning: bool) -> Floats:
        """Run the trials of `conditions`, (trials, 3, learners), and return each RMS miss."""
        trials, sums = len(conditions), []
        for lanes, block, rates in zip(
            lane_slices(self._count), self._blocks, self._rates, strict=True
        ):
            own, total = np.zeros((3 * trials, LANES), np.float32), np.zeros((1, LANES), np.float32)
            own[:, : len(block.states)] = conditions[:, :, lanes].reshape(len(own), -1)
            run_trials(block.net, block.trace, self._plant, own, trials, rates, learning, total)
            sums.append(total[0, : len(block.states)])
        misses = np.sqrt(np.concatenate(sums).astype(float) / trials / len(tasks.BUTTONS))
        return np.nan_to_num(misses, nan=np.inf)


class AdamLearners(Learners):
    """The control with a modern optimiser: Adam, on weights whose senders are centred on 0.5."""

    def __init__(
        self, networks: Network, task: MillerTask, rng: np.random.Generator, rate: float | Floats
    ) -> None:
        super().__init__(Network(networks.parameters, centre=0.5), task, rng, rate=0.0)
        self._strides = np.broadcast_to(rate, self._count)[:, None, None].astype(np.float32)
        self._mean, self._square = np.zeros((2, *networks.parameters.shape), np.float32)
        self._updates = 0

    def learn(self, trials: int) -> None:
        fast, slow = _ADAM_DECAYS
        for _ in range(trials):
            super().learn(1)
            gradient = np.concatenate([block.gradient for block in self._blocks])
            self._updates += 1
            self._mean += (1 - fast) * (gradient - self._mean)
            self._square += (1 - slow) * (gradient**2 - self._square)
            spread = np.sqrt(self._square / (1 - slow**self._updates)) + 1e-8
            change = self._strides * self._mean / (1 - fast**self._updates) / spread
            for lanes, block in zip(lane_slices(self._count), self._blocks, strict=True):
                block.parameters[:] -= change[lanes]
                timing = block.parameters[:, TIME_CONSTANT]
                timing[:] = np.maximum(timing, SHORTEST_TIME_CONSTANT)


def random_networks(task: MillerTask, rng: np.random.Generator, count: int) -> Network:
    """The paper's baseline: as many units as a CPG and a controller have together."""
    return Network.random(CPG_UNITS + CONTROLLER_UNITS, task.inputs, rng, count)


def with_controllers(
    cpgs: Network, task: MillerTask, rng: np.random.Generator, count: int
) -> Network:
    """Fresh random controllers, which at first disturb their CPGs little."""
    controllers = Network.random(CONTROLLER_UNITS, task.inputs, rng, count)
    from_cpg = rng.uniform(-1, 1, (count, cpgs.units, CONTROLLER_UNITS))
    to_cpg = rng.uniform(-_WEAK_COUPLING, _WEAK_COUPLING, (count, CONTROLLER_UNITS, cpgs.units))
    return couple(cpgs, controllers, from_cpg, to_cpg)


def _plant(task: MillerTask) -> Plant:
    def padded(values: Floats) -> Floats:
        buffer = matrix(*values.shape)
        buffer[: len(values), : values.shape[1]] = values
        return buffer

    model = forward_model.shipped()
    return Plant(
        from_commands=padded(model.to_hidden.T),
        hidden_bias=padded(model.hidden_bias[:, None]),
        to_place=padded(model.to_place),
        to_commands=padded(model.to_hidden),
        buttons=tasks.BUTTONS.astype(np.float32),
        steps_between_presses=tasks.STEPS_BETWEEN_PRESSES,
        stretch=tasks.LARGEST_STRETCH,
        shift=tasks.LARGEST_SHIFT,
        first_input=task.first,
        commands=matrix(len(model.to_hidden), LANES),
        hidden=matrix(len(model.to_place), LANES),
    )
