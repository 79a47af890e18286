"""Checking a task and a CPG before learning, and the program before it is saved."""

from dataclasses import replace
from itertools import product

import numpy as np

from cpg_controller.network import SHORTEST_TIME_CONSTANT, Network
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.motor_program import STEPS_PER_STROKE, MotorProgram
from cpg_controller.robot.task import ButtonTask
from ff_model.arrays import Floats
from ff_model.errors import InputError

WORST_MISS_METRES = 0.005
"""Half of the centimetre that a press may be off. The rest is for the map and the servos."""

# Shifts are checked on a finer grid than that of training.
_LEVELS = 7
# A search gives 8. The time to learn grows with the square of this.
_MOST_CPG_UNITS = 64


def shift_grid(levels: int) -> Floats:
    """An even grid from -1 to 1 in x and y: (levels², 2). With one level, it is the middle."""
    return np.array(list(product(np.linspace(-1, 1, levels), repeat=2))) * (levels > 1)


def require_cpg(cpg: Network) -> None:
    """Raise InputError unless this is one network that runs by itself, as a search gives it."""
    if cpg.parameters.ndim != 2 or cpg.inputs or not 0 < cpg.units <= _MOST_CPG_UNITS:
        raise InputError(f"A CPG is one network of 1 to {_MOST_CPG_UNITS} units, with no inputs.")
    if not (
        np.isfinite(cpg.parameters).all() and cpg.time_constants.min() >= SHORTEST_TIME_CONSTANT
    ):
        raise InputError(
            f"A CPG needs finite weights, and time constants of {SHORTEST_TIME_CONSTANT} or more."
        )


def require_reach(task: ButtonTask, hand_map: HandMap) -> Floats:
    """The (n, free joints) coordinates of every stroke, at every extreme of the shift.

    Raises InputError, naming the button, if the hand cannot get there.
    """
    for name, (x, y), known in zip(
        task.buttons, task.places, hand_map.locate(task.places)[1], strict=True
    ):
        if not known:
            raise InputError(
                f"Button {name} at ({x:g}, {y:g}) is out of reach. "
                f"The hand babbled within {hand_map.extent}, but not in every corner."
            )
    path = task.path(np.arange(task.strokes * STEPS_PER_STROKE) / STEPS_PER_STROKE)
    if not (known := hand_map.locate(path)[1]).all():
        name = task.buttons[known.argmin() // STEPS_PER_STROKE]
        raise InputError(f"The straight way from button {name} to the next is out of reach.")

    def shifted(shift: float) -> tuple[Floats, bool]:
        places = path + shift * shift_grid(3)[:, None]
        coordinates, known = hand_map.locate(places.reshape(-1, 2))
        return coordinates, bool(known.all())

    coordinates, reached = shifted(task.largest_shift)
    if not reached:
        smaller = np.arange(0, task.largest_shift, 0.005)[::-1]
        possible = next(shift for shift in smaller if shifted(shift)[1])
        raise InputError(
            f"A shift of {task.largest_shift:g} m takes the buttons out of reach. "
            f"Set shift to {possible:.3g} or less, or move them."
        )
    return coordinates


def worst_misses(program: MotorProgram, hand_map: HandMap, levels: int = _LEVELS) -> Floats:
    """Each button's worst miss by the map, in metres, over a `shift_grid`."""
    shifts, trajectories = _trajectories(program, levels)
    places = hand_map.places_and_slopes(trajectories[:, :-1:STEPS_PER_STROKE])[0]
    return np.linalg.norm(places - program.task.places - shifts[:, None], axis=-1).max(axis=0)


def _trajectories(program: MotorProgram, levels: int = _LEVELS) -> tuple[Floats, Floats]:
    shifts = program.task.largest_shift * shift_grid(levels)
    return shifts, np.array([program.trajectory(shift) for shift in shifts])


def check_program(program: MotorProgram, hand_map: HandMap) -> MotorProgram:
    """The program with its `miss`.

    Raises InputError if it misses, leaves the poses that are allowed, or is too fast for the arm.
    """
    misses, coordinates = worst_misses(program, hand_map), _trajectories(program)[1]
    advice = "Try a smaller shift, buttons nearer the middle of the arm's reach, or another --seed."
    if not misses.max() < WORST_MISS_METRES:
        name = program.task.buttons[misses.argmax()]
        raise InputError(
            f"The program misses button {name} by {1000 * misses.max():.0f} mm. {advice}"
        )
    if not program.surface.allows(program.surface.poses(coordinates)).all():
        raise InputError(f"The program leaves the arm's reach between two buttons. {advice}")
    if (speed := program.fastest(hand_map.surface.chain.max_speed)) < 1:
        raise InputError(
            "A joint would pass its speed limit. "
            f"Make the times {np.ceil(10 / speed) / 10:g} times as long, or raise max_speed."
        )
    return replace(program, miss=float(misses.max()))
