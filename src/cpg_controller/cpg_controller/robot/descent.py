"""Distal learning on the robot: the misses by the map, carried back through the network."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cpg_controller.ctrnn import kernels
from cpg_controller.ctrnn.block import Block, lane_slices
from cpg_controller.network import (
    SHORTEST_TIME_CONSTANT,
    TIME_CONSTANT,
    Network,
)
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.motor_program import LEAD_IN_STEPS, STEPS_PER_STROKE, MotorProgram
from ff_model.arrays import Flags, Floats
from ff_model.rnn.vector import LANES, matrix


class ErrorSettings(NamedTuple):
    """The weights of the error's terms."""

    path_weight: float = 0.01
    """Of a miss between two buttons, where a press has 1. It keeps the strokes straight."""
    posture_weight: float = 1e-06
    """Of the distance from the middle pose. It only decides the joints that are to spare."""
    joint_weight: float = 0.01
    """Of joints beyond the map, and of a run that ends away from its start."""


SETTINGS = ErrorSettings()

# The error is in square centimetres, which keeps it near 1 for the optimiser.
_SQUARE_CENTIMETRES = 1e4


def descend(
    program: MotorProgram,
    hand_map: HandMap,
    inputs: Floats,
    plastic: Flags,
    iterations: int,
    decay: float,
) -> MotorProgram:
    """Optimise the `plastic` parameters by L-BFGS, with weight `decay`.

    The error is that of one run for each row of `inputs`: (runs, 2) shifts from -1 to 1, or (1, 0).
    """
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
