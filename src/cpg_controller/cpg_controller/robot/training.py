"""Miller's transfer on the robot: a CPG learns the buttons where they are, and is frozen.
A controller then learns to move them. Both learn distally, through the babbled map.
"""

from dataclasses import replace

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
from cpg_controller.program import LEAD_IN_STEPS, STEPS_PER_STROKE, MotorProgram
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.reach import check_program, require_reach, shift_grid, worst_misses
from cpg_controller.robot.task import ButtonTask
from ff_model.arrays import Flags, Floats
from ff_model.rnn.vector import LANES, matrix

_CONTROLLER_UNITS = 12
# Iterations and weight decay. Without decay a CPG saturates its units, and cannot be steered.
_CPG_EFFORT, _CONTROLLER_EFFORT = (300, 3e-3), (1000, 1e-5)
_MOST_ROUNDS, _GOOD_MISS_METRES = 5, 0.002
_RING_WEIGHT, _RING_TIME_CONSTANT, _RING_REST = 8.0, 1.35, 0.02
_RING_UNITS_PER_STROKE = 2
# The weights of the error's terms, where a press has 1 and misses are in metres.
_PATH_WEIGHT = 0.01
_POSTURE_WEIGHT = 1e-6
_JOINT_WEIGHT = 0.01
_SQUARE_CENTIMETRES = 1e4


def train(task: ButtonTask, hand_map: HandMap, seed: int = 0) -> MotorProgram:
    """Raises InputError if the arm cannot do the task, or the program misses its buttons."""
    needed = require_reach(task, hand_map)
    rng, motors = np.random.default_rng(seed), needed.shape[1]
    cpg, start = _ring(task.strokes, motors)
    middle, span = (needed.max(axis=0) + needed.min(axis=0)) / 2, 2 * np.ptp(needed, axis=0) + 0.4
    program = MotorProgram(task, hand_map.surface, cpg, start, middle, span)
    plastic = np.zeros(cpg.parameters.shape, bool)
    plastic[:, :motors] = True
    program = _descend(program, hand_map, np.zeros((1, 0)), plastic, _CPG_EFFORT)

    controller = Network.random(_CONTROLLER_UNITS, 2, rng, 1)[0]
    controller.weights[:] *= 0.3
    controller.time_constants[:] = SHORTEST_TIME_CONSTANT
    from_cpg = rng.uniform(-1, 1, (cpg.units, controller.units))
    network = couple(program.network, controller, from_cpg, np.zeros(from_cpg.shape[::-1]))
    program = replace(program, network=network, start=np.append(start, [REST] * controller.units))
    # The controller sees every unit of the CPG, and drives those that move the arm.
    plastic = np.zeros(network.parameters.shape, bool)
    plastic[:, cpg.units :] = plastic[cpg.units : network.units, :motors] = True
    for _ in range(_MOST_ROUNDS):
        program = _descend(program, hand_map, shift_grid(4), plastic, _CONTROLLER_EFFORT)
        if worst_misses(program, hand_map).max() < _GOOD_MISS_METRES:
            break
    return check_program(program, hand_map)


def _ring(strokes: int, motors: int) -> tuple[Network, Floats]:
    """Motor units, then a ring oscillator, and their first state.

    Each unit of the ring switches the next, and the last inverts the first. One wave passes
    round it in a run, which gives every stroke units of its own to learn from.
    """
    units = motors + _RING_UNITS_PER_STROKE * (strokes + 2)
    cpg, ring = Network(np.zeros((units + 2, units)), centre=REST), np.arange(motors, units)
    cpg.weights[ring[:-1], ring[1:]] = _RING_WEIGHT
    cpg.weights[ring[-1], ring[0]] = -_RING_WEIGHT
    cpg.time_constants[:] = SHORTEST_TIME_CONSTANT
    cpg.time_constants[ring] = _RING_TIME_CONSTANT
    return cpg, np.where(np.arange(units) < motors, REST, _RING_REST)


def _descend(
    program: MotorProgram,
    hand_map: HandMap,
    inputs: Floats,
    plastic: Flags,
    effort: tuple[int, float],
) -> MotorProgram:
    iterations, decay = effort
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
        self._weights = np.where(steps % STEPS_PER_STROKE, _PATH_WEIGHT, 1)[:, None]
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
            value, slopes = self._judge(coordinates, self._targets[lanes])
            block.errors[motors] = slopes * program.span
            kernels.backward(block.net, block.trace, block.steps)
            kernels.backward_to_inputs(block.net, held, 0, block.trace, block.steps)
            total, gradient = total + value, gradient + block.gradient.sum(axis=0)
        scale = _SQUARE_CENTIMETRES / len(self._targets)
        return scale * total, scale * gradient

    def _judge(self, coordinates: Floats, targets: Floats) -> tuple[float, Floats]:
        """Besides the misses: joints beyond the map, a run that does not close, odd postures."""
        places, slopes = self._map.places_and_slopes(coordinates)
        misses = places - targets
        beyond = coordinates - np.clip(coordinates, self._lower, self._upper)
        gap = coordinates[:, -1] - coordinates[:, 0]
        odd = coordinates - self._program.middle
        value = (self._weights * misses**2).sum() + _POSTURE_WEIGHT * (odd**2).sum()
        value += _JOINT_WEIGHT * ((beyond**2).sum() + (gap**2).sum())
        gradient = np.einsum("lsjp,lsp->lsj", slopes, self._weights * misses)
        gradient += _POSTURE_WEIGHT * odd + _JOINT_WEIGHT * beyond
        gradient[:, -1] += _JOINT_WEIGHT * gap
        gradient[:, 0] -= _JOINT_WEIGHT * gap
        return float(value) / 2, gradient
