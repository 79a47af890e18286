"""A task with two slots in place of its things, so that it serves any thing and any place."""

from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.channels import PoseColumns
from ff_model.task.comparison import AnalysedTake
from ff_model.task.keys import find_keys
from ff_model.task.paths import Pose
from ff_model.task.task import Task

THING, PLACE = 0, 1
"""The slots: what is moved, and where that is to end, which turns as its target does."""

_COLUMNS = np.arange(14).reshape(2, 7)


def with_slots(
    task: Task, sides: tuple[int, int], visits: bool, size: float, tolerance: float
) -> Task:
    """The last handling of a task, to be done within `tolerance`. The slots are read by `row_of`.

    A slot with no `sides` does not turn. Without `visits`, the hand goes nowhere else. `size` is
    that of whole takes, as the tolerances must not depend on how far one move happened to go.
    """
    last, paths = task.outcomes[-1], task.paths
    thing, steps = last.handling.thing, len(paths.hand)
    end = (task.keys[last.place_key].pose or last.handling.after).turn
    paths = replace(
        paths,
        size=size,
        places=np.array([paths.places[thing], np.tile(last.handling.after.place, (steps, 1))]),
        turns=[paths.turns[thing], np.tile(end, (steps, 1, 1))],
        seen=np.array([paths.seen[thing], np.ones(steps, bool)]),
        noise=paths.noise[[thing, thing]],
    )
    own = [replace(o.handling, thing=THING) for o in task.outcomes if o.handling.thing == thing]
    slots = tuple(
        PoseColumns("", columns[:3], columns[3 : 7 if count else 3])
        for columns, count in zip(_COLUMNS, sides, strict=True)
    )
    body = replace(task.body, roles=replace(task.body.roles, things=slots))
    take = AnalysedTake(np.empty(0), paths, own)
    made = Task.with_keys(body, take, find_keys(paths, own, visits), [])
    outcomes = [replace(each, across=min(each.across, tolerance)) for each in made.outcomes]
    return replace(made, outcomes=outcomes, sides=sides)


def named(task: Task, thing: str, target: str, touches: tuple[str, ...]) -> Task:
    """A task with slots, for one thing and one target or none."""
    names, roles = (thing, target or "its place"), task.body.roles
    things = tuple(s._replace(name=name) for s, name in zip(roles.things, names, strict=True))
    return replace(
        task, body=replace(task.body, roles=replace(roles, things=things)), beside=touches
    )


def row_of(thing: Pose | None, place: Pose | None) -> Floats:
    """The (14,) values of the slots, NaN for one that is not seen."""
    row = np.full(_COLUMNS.shape, np.nan)
    for own, pose in zip(row, (thing, place), strict=True):
        if pose is not None:
            own[:3], own[3:] = pose.place, quaternion_of(pose.turn)
    return row.ravel()


def quaternion_of(turn: Floats) -> Floats:
    """The (4,) quaternion of a (3, 3) rotation."""
    upright = np.array([0.0, 0, 0, 1])
    return upright if turn is rotations.IDENTITY else rotations.to_quaternions(turn, upright)
