"""Learning a motor program: first the buttons where they are, and then their shifts.

By default this is Miller's transfer: a ring learns the buttons and is frozen, and a controller
learns to move them. With a CPG from a search, a controller learns both through that frozen CPG.
"""

from typing import NamedTuple

import numpy as np

from cpg_controller.network import Network
from cpg_controller.robot import circuits
from cpg_controller.robot.checks import (
    check_program,
    require_cpg,
    require_reach,
    shift_grid,
    worst_misses,
)
from cpg_controller.robot.descent import descend
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.motor_program import MotorProgram
from cpg_controller.robot.task import ButtonTask


class TrainingSettings(NamedTuple):
    """The optimiser's effort."""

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
    most_controllers: int = 6
    """With a searched CPG, learning depends on the first weights, so several may be tried."""
    trial_iterations: int = 600
    """Of L-BFGS for each of those, on the buttons where they are."""


SETTINGS = TrainingSettings()


def train(
    task: ButtonTask, hand_map: HandMap, seed: int = 0, cpg: Network | None = None
) -> MotorProgram:
    """Learn a program for a task, through the map of the arm that will run it.

    `cpg` is one network with no inputs, as a search gives it. Without one, a ring is used.
    Raises InputError if the arm cannot do the task, or the program misses its buttons.
    """
    if cpg is not None:
        require_cpg(cpg)
    needed, rng = require_reach(task, hand_map), np.random.default_rng(seed)
    middle, span = (needed.max(axis=0) + needed.min(axis=0)) / 2, 2 * np.ptp(needed, axis=0) + 0.4

    def program_of(circuit: circuits.Circuit) -> MotorProgram:
        return MotorProgram(task, hand_map.surface, circuit.network, circuit.start, middle, span)

    if cpg is None:
        ring = circuits.ring(task.strokes, len(span))
        effort = SETTINGS.cpg_iterations, SETTINGS.cpg_decay
        learned = descend(program_of(ring), hand_map, np.zeros((1, 0)), ring.plastic, *effort)
        circuit = circuits.steered(learned.network, ring.start, len(span), rng)
        program = program_of(circuit)
    else:
        tried, effort = [], (SETTINGS.trial_iterations, SETTINGS.controller_decay)
        for _ in range(SETTINGS.most_controllers):
            circuit = circuits.in_series(cpg, task.strokes, len(span), rng)
            learned = descend(
                program_of(circuit), hand_map, shift_grid(1), circuit.plastic, *effort
            )
            tried.append((miss := worst_misses(learned, hand_map, levels=1).max(), learned))
            if miss < SETTINGS.good_miss:
                break
        program = min(tried, key=lambda each: each[0])[1]

    effort = SETTINGS.controller_iterations, SETTINGS.controller_decay
    for _ in range(SETTINGS.most_rounds):
        program = descend(program, hand_map, shift_grid(4), circuit.plastic, *effort)
        if worst_misses(program, hand_map).max() < SETTINGS.good_miss:
            break
    return check_program(program, hand_map)
