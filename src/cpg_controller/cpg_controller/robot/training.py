"""Miller's transfer on the robot: a CPG learns the buttons where they are, and is frozen.
A controller then learns to move them. Both learn distally, through the babbled map.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cpg_controller.ctrnn import kernels
from cpg_controller.ctrnn.block import Block, lane_slices
from cpg_controller.network import (
    REST,
    SHORTEST_TIME_CONSTANT,
    TIME_CONSTANT,
    Network,
    couple,
)
from cpg_controller.robot.checks import check_program, require_reach, shift_grid, worst_misses
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.motor_program import LEAD_IN_STEPS, STEPS_PER_STROKE, MotorProgram
from cpg_controller.robot.task import ButtonTask
from ff_model.arrays import Flags, Floats
from ff_model.rnn.vector import LANES, matrix


class TrainingSettings(NamedTuple):
    """The networks' sizes, the optimiser's effort, and the weights of the error's terms."""

    controller_units: int = 12
    """Twice the paper's six, for tasks of up to 24 buttons where the paper has four."""
    cpg_iterations: int = 300
    """Of L-BFGS. Only the weights into the motor units learn, so few are needed."""
    cpg_decay: float = 0.003
    """Without weight decay a CPG saturates its units, and cannot be steered."""
    controller_iterations: int = 1000
    """Of L-BFGS in each round, after which the misses are checked."""
    controller_decay: float = 1e-05
    """Far weaker than the CPG's, since nothing steers the controller in turn."""
    most_rounds: int = 5
    """Bounds the time that a task takes if it cannot be learned."""
    good_miss: float = 0.002
    """In metres. Training ends here, well within what `check_program` accepts."""
    ring_weight: float = 8.0
    """Strong enough for each unit of the ring to switch the next one fully."""
    ring_time_constant: float = 1.35
    """Sets the speed of the wave, so that it goes round the ring about once in a run."""
    ring_start: float = 0.02
    """The first state of the ring's units, which is nearly off."""
    ring_units_per_stroke: int = 2
    """So many units switch during a stroke, and the motor units learn it from them."""
    path_weight: float = 0.01
    """Of a miss between two buttons, where a press has 1. It keeps the strokes straight."""
    posture_weight: float = 1e-06
    """Of the distance from the middle pose. It only decides the joints that are to spare."""
    joint_weight: float = 0.01
    """Of joints beyond the map, and of a run that ends away from its start."""


SETTINGS = TrainingSettings()

# The error is in square centimetres, which keeps it near 1 for the optimiser.
_SQUARE_CENTIMETRES = 1e4


def train(task: ButtonTask, hand_map: HandMap, seed: int = 0) -> MotorProgram:
    """Learn a program for a task, through the map of the arm that will run it.

    Raises InputError if the arm cannot do the task, or the program misses its buttons.
    """
    needed = require_reach(task, hand_map)
    rng, motors = np.random.default_rng(seed), needed.shape[1]
    cpg, start = _ring(task.strokes, motors)
    middle, span = (needed.max(axis=0) + needed.min(axis=0)) / 2, 2 * np.ptp(needed, axis=0) + 0.4
    program = MotorProgram(task, hand_map.surface, cpg, start, middle, span)
    plastic = np.zeros(cpg.parameters.shape, bool)
    plastic[:, :motors] = True
    program = _descend(
        program, hand_map, np.zeros((1, 0)), plastic, SETTINGS.cpg_iterations, SETTINGS.cpg_decay
    )

    controller = Network.random(SETTINGS.controller_units, 2, rng, 1)[0]
    controller.weights[:] *= 0.3
    controller.time_constants[:] = SHORTEST_TIME_CONSTANT
    from_cpg = rng.uniform(-1, 1, (cpg.units, controller.units))
    network = couple(program.network, controller, from_cpg, np.zeros(from_cpg.shape[::-1]))
    program = replace(program, network=network, start=np.append(start, [REST] * controller.units))
    # The controller sees every unit of the CPG, and drives those that move the arm.
    plastic = np.zeros(network.parameters.shape, bool)
    plastic[:, cpg.units :] = plastic[cpg.units : network.units, :motors] = True
    iterations, decay = SETTINGS.controller_iterations, SETTINGS.controller_decay
    for _ in range(SETTINGS.most_rounds):
        program = _descend(program, hand_map, shift_grid(4), plastic, iterations, decay)
        if worst_misses(program, hand_map).max() < SETTINGS.good_miss:
            break
    return check_program(program, hand_map)


def _ring(strokes: int, motors: int) -> tuple[Network, Floats]:
    """Motor units, then a ring oscillator, and their first state.

    Each unit of the ring switches the next, and the last inverts the first. One wave passes
    round it in a run, which gives every stroke units of its own to learn from.
    """
    units = motors + SETTINGS.ring_units_per_stroke * (strokes + 2)
    cpg, ring = Network(np.zeros((units + 2, units)), centre=REST), np.arange(motors, units)
    cpg.weights[ring[:-1], ring[1:]] = SETTINGS.ring_weight
    cpg.weights[ring[-1], ring[0]] = -SETTINGS.ring_weight
    cpg.time_constants[:] = SHORTEST_TIME_CONSTANT
    cpg.time_constants[ring] = SETTINGS.ring_time_constant
    return cpg, np.where(np.arange(units) < motors, REST, SETTINGS.ring_start)


def _descend(
    program: MotorProgram,
    hand_map: HandMap,
    inputs: Floats,
    plastic: Flags,
    iterations: int,
    decay: float,
) -> MotorProgram:
    """Optimise the `plastic` parameters, over one run for each row of `inputs`."""
    network = replace(program.network, parameters=program.network.parameters.copy())
    error = _DistalError(program, hand_map, inputs)
    lowest = np.full(plastic.shape, -np.inf)
    lowest[TIME_CONSTANT] = SHORTEST_TIME_CONSTANT

    def objective(values: Floats) -> tuple[float, Floats]:
        network.parameters[plastic] = values
        value, gradient = error(network)
        return value + decay * float(values @ values) / 2, gradient[plastic] + decay * values

    network.parameters[plastic] = minimize(
        objective,
        network.parameters[plastic],
        jac=True,
        method="L-BFGS-B",
        bounds=[(low, None) for low in lowest[plastic]],
        options={"maxiter": iterations, "maxcor": 20, "ftol": 0, "gtol": 0},
    ).x
    return replace(program, network=network)


class _DistalError:
    """The mean error of runs with each of `inputs`, one to a lane, and its gradient."""

    def __init__(self, program: MotorProgram, hand_map: HandMap, inputs: Floats) -> None:
        task, self._program, self._map = program.task, program, hand_map
        steps = np.arange(task.strokes * STEPS_PER_STROKE + 1)
        shifts = task.largest_shift * inputs if inputs.size else np.zeros((1, 2))
        self._targets = task.path(steps / STEPS_PER_STROKE) + shifts[:, None]
        self._weights = np.where(steps % STEPS_PER_STROKE, SETTINGS.path_weight, 1)[:, None]
        self._lower, self._upper = hand_map.bounds
        self._blocks = []
        for lanes in lane_slices(len(inputs)):
            block = Block(program.network, len(inputs[lanes]), LEAD_IN_STEPS + steps[-1])
            block.states[:, 0] = program.start - program.network.centre
            held = matrix(2, LANES)
            held[: inputs.shape[1], : len(block.states)] = inputs[lanes].T
            self._blocks.append((lanes, block, held))

    def __call__(self, network: Network) -> tuple[float, Floats]:
        program, total, gradient = self._program, 0.0, np.zeros(network.parameters.shape)
        for lanes, block, held in self._blocks:
            block.parameters[:] = network.parameters
            kernels.hold_inputs(block.net, held, 0, block.trace)
            kernels.forward(block.net, block.trace, block.steps)
            motors = np.s_[:, LEAD_IN_STEPS:, : len(program.span)]
            coordinates = program.coordinates(block.states[motors] + network.centre)
            value, slopes = self._error_and_gradient(coordinates, self._targets[lanes])
            block.errors[motors] = slopes * program.span
            kernels.backward(block.net, block.trace, block.steps)
            kernels.backward_to_inputs(block.net, held, 0, block.trace, block.steps)
            total, gradient = total + value, gradient + block.gradient.sum(axis=0)
        scale = _SQUARE_CENTIMETRES / len(self._targets)
        return scale * total, scale * gradient

    def _error_and_gradient(self, coordinates: Floats, targets: Floats) -> tuple[float, Floats]:
        """The misses, plus penalties on the joints. The gradient is by the coordinates."""
        places, slopes = self._map.places_and_slopes(coordinates)
        misses = places - targets
        beyond = coordinates - np.clip(coordinates, self._lower, self._upper)
        gap = coordinates[:, -1] - coordinates[:, 0]
        off_middle = coordinates - self._program.middle
        value = (self._weights * misses**2).sum() + SETTINGS.posture_weight * (off_middle**2).sum()
        value += SETTINGS.joint_weight * ((beyond**2).sum() + (gap**2).sum())
        gradient = np.einsum("lsjp,lsp->lsj", slopes, self._weights * misses)
        gradient += SETTINGS.posture_weight * off_middle + SETTINGS.joint_weight * beyond
        gradient[:, -1] += SETTINGS.joint_weight * gap
        gradient[:, 0] -= SETTINGS.joint_weight * gap
        return float(value) / 2, gradient
