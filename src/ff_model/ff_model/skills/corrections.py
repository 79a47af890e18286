"""What is added to the generated path of the hand, so that it is exact where it must be."""

import numpy as np
from numpy.linalg import norm

from ff_description.chain import Gripper
from ff_model.arrays import Floats, interpolate
from ff_model.data.bounds import shortened
from ff_model.task.handlings import Handling
from ff_model.task.paths import Paths
from ff_model.task.settings import TASK
from ff_model.task.task import Task

# In widths of the thing: the hand goes straight within the first distance from a grasp or a
# release, and as taught beyond the second.
_FUNNEL = (1.5, 3.0)
# In widths of the thing: the most that a fixed jaw stays clear of it, before the other closes.
_JAW_CLEARANCE = 0.3


def corrections(task: Task, generated: Floats, grips: Floats) -> Floats:
    """(steps, 3): cancels the network's misses at the keys, and the teacher's at each grasp.

    `generated` is the hand's (steps, 3) path, and `grips` what was measured of the gripper.
    """
    paths, misses = task.paths, task.paths.hand - generated
    at_step = {key.step: misses[key.step] for key in task.keys}
    grasps = [each.handling for each in task.outcomes if each.handling.grasp]
    for handling in grasps:
        # Closing fingers centre a thing, which shows where the hand should have been.
        thing, seized = handling.thing, handling.seized
        held = np.arange(seized + 1, min(handling.release, seized + round(paths.rate)) + 1)
        if len(held) and paths.seen[thing, held].all():
            speeds = norm(paths.hand[held] - paths.hand[held - 1], axis=1)
            slow = held[speeds.argsort()[: 1 + len(held) // 2]]
            offset = np.median(paths.hand[slow] - paths.places[thing, slow], axis=0)
            off_centre = (handling.before.place + offset - paths.hand[seized]) * [1, 1, 0]
            # A thing that ends up further from the hand has slid in the fingers instead.
            off_centre *= norm(offset[:2]) <= norm((paths.hand[seized] - handling.before.place)[:2])
            at_step.pop(handling.start, None)
            at_step[seized] = misses[seized] + shortened(off_centre, TASK.touch / 2 * paths.size)
            at_step.setdefault(int(held[-1]), misses[held[-1]])
    steps = sorted(at_step)
    path = generated + interpolate(np.arange(len(misses)), steps, [at_step[step] for step in steps])
    if gripper := task.body.robot and task.body.robot.gripper:
        for handling in (each for each in grasps if each.carried):
            _centre(path, paths, handling, gripper, gripper.width(grips))
    return path - generated


def _centre(path: Floats, paths: Paths, own: Handling, gripper: Gripper, widths: Floats) -> None:
    """Make a (steps, 3) path come straight along the fingers, with the thing between them.

    A person's aim is off by more than a small gripper's clearance. A thing that is held off its
    middle, as by a handle, stays so.
    """
    assert paths.hand_turn is not None
    assert own.grasp is not None
    width = float(np.median(widths[min(own.grasp.end, own.release) : own.release + 1]))
    opened = min(float(widths[own.grasp.start]), width * (1 + 2 * _JAW_CLEARANCE))
    for step, place, gap in (
        (own.seized, own.before.place, opened),
        (own.release, own.after.place, width),
    ):
        _, closing, along = paths.hand_turn[step].T
        offsets = place - gripper.centre(gap) * closing - path
        offsets -= np.outer(offsets @ along, along)
        if norm(offsets[step]) > width * 2 / 3:
            return
        away = norm(path - path[step], axis=1) / (width + 1e-9)
        # Another pass by the same place is left as it is.
        away[step:] = np.maximum.accumulate(away[step:])
        away[: step + 1] = np.maximum.accumulate(away[step::-1])[::-1]
        path += np.interp(away, _FUNNEL, (1, 0))[:, None] * offsets
