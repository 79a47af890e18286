"""Trials of distal learning on the paper's arm, for a block of learners.

The error is half the sum of the true arm's squared misses. The forward model carries it back to
the units that command the arm, and the backward pass carries it through the whole network,
frozen CPG and all. A press that falls between two steps reads the state between them.
"""

from typing import NamedTuple

import numpy as np

from cpg_controller.ctrnn.kernels import (
    HEIGHT,
    CtrnnTrace,
    LaneWeights,
    backward,
    backward_to_inputs,
    forward,
    hold_inputs,
    kernel,
    one_vector_wide,
    store_units,
)
from cpg_controller.network import SHORTEST_TIME_CONSTANT
from cpg_controller.paper.arm import COMMANDS, hand_in_lanes
from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper
from ff_model.rnn.vector import (
    LANES,
    ROWS,
    Tile,
    add_product,
    full,
    load,
    maximum,
    repeat_column,
    repeat_row,
    store,
    store_row,
    tanh,
)


class Plant(NamedTuple):
    """The forward model and the task, which all lanes share, and scratch space.

    The model's matrices have a row for each hidden unit, but `to_commands` for each command.
    """

    from_commands: Floats
    hidden_bias: Floats
    to_place: Floats
    to_commands: Floats
    buttons: Floats
    steps_between_presses: int
    stretch: float
    shift: float
    first_input: int
    commands: Floats
    hidden: Floats


@kernel
def run_trials(
    net: LaneWeights,
    trace: CtrnnTrace,
    plant: Plant,
    conditions: Floats,
    trials: int,
    rates: Floats,
    learning: bool,
    squared_misses: Floats,
) -> None:
    """Run trials with three rows of `conditions` each, and add up each lane's squared misses.

    While `learning`, each trial ends with a step down its gradient, which stays in `net`.
    `rates` has the shape of the parameters, and is 0 for those that are frozen.
    """
    if not one_vector_wide(net, trace):
        return
    for row in range(0, 3 * trials, 3):
        steps = 0
        for lane in range(LANES):
            last_press = _due(plant, len(plant.buttons) - 1, conditions[row, lane])
            steps = max(steps, last_press[0] + 1)
        hold_inputs(net, conditions, row + plant.first_input, trace)
        forward(net, trace, steps)
        for now in range(0, (steps + 1) * net.stride, net.stride):
            store_units(trace.errors, now, 0, full(0))
        for press in range(len(plant.buttons)):
            squared = _press(net, trace, plant, conditions, row, press)
            store_row(squared_misses, 0, 0, repeat_row(squared_misses, 0, 0) + squared)
        if learning:
            backward(net, trace, steps)
            backward_to_inputs(net, conditions, row + plant.first_input, trace, steps)
            _descend(net, rates)


@helper
def _due(plant: Plant, press: int, speed: float) -> tuple[int, np.float32]:
    """The step before a press, and how far from there to the next step it is."""
    time = (press + 1) * plant.steps_between_presses * (1 - plant.stretch * speed)
    step = int(time - 1e-4)
    return step, np.float32(time - step)


@helper
def _press(
    net: LaneWeights, trace: CtrnnTrace, plant: Plant, conditions: Floats, row: int, press: int
) -> Tile:
    """Add one press to `errors`, and return its squared miss."""
    for lane in range(LANES):
        step, share = _due(plant, press, conditions[row, lane])
        for unit in range(COMMANDS):
            before = np.uint64(step * net.stride + unit)
            change = trace.states[before + np.uint64(net.stride), lane] - trace.states[before, lane]
            plant.commands[unit, lane] = trace.states[before, lane] + share * change
    store(plant.commands, 0, 0, load(plant.commands, 0, 0) + full(net.centre))

    x, y = hand_in_lanes(plant.commands)
    x = x - full(plant.buttons[press, 0]) - full(plant.shift) * repeat_row(conditions, row + 1, 0)
    y = y - full(plant.buttons[press, 1]) - full(plant.shift) * repeat_row(conditions, row + 2, 0)
    for unit in range(0, len(plant.hidden), ROWS):
        drive = repeat_column(plant.hidden_bias, unit, 0)
        hidden = tanh(add_product(drive, plant.from_commands, unit, plant.commands, 0, COMMANDS))
        by_x, by_y = repeat_column(plant.to_place, unit, 0), repeat_column(plant.to_place, unit, 1)
        store(plant.hidden, unit, 0, (x * by_x + y * by_y) * (full(1) - hidden * hidden))
    error = add_product(full(0), plant.to_commands, 0, plant.hidden, 0, len(plant.hidden))
    store(plant.commands, 0, 0, error)

    for lane in range(LANES):
        step, share = _due(plant, press, conditions[row, lane])
        for unit in range(COMMANDS):
            before, later = np.uint64(step * net.stride + unit), share * plant.commands[unit, lane]
            trace.errors[before, lane] += plant.commands[unit, lane] - later
            trace.errors[before + np.uint64(net.stride), lane] += later
    return x * x + y * y


@helper
def _descend(net: LaneWeights, rates: Floats) -> None:
    timing = len(net.parameters) - net.stride
    for i in range(0, len(net.parameters), HEIGHT):
        moved = load(net.parameters, i, 0) - load(rates, i, 0) * load(net.gradient, i, 0)
        if i >= timing:
            moved = maximum(full(SHORTEST_TIME_CONSTANT), moved)
        store_units(net.parameters, i, 0, moved)
