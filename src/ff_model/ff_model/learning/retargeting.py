"""Carrying what one robot was taught over to another, by the pose of the hand and its opening."""

import math

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.channels import COMMAND
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_model.learning.training import train
from ff_model.model import Model
from ff_model.task.body import Body
from ff_model.task.comparison import AnalysedTake
from ff_model.task.settings import TASK

_RELEASE_WIDTHS = 1.4


def retarget(model: Model, robot: Chain, shift: ArrayLike = (0, 0, 0), seed: int = 0) -> Model:
    """A new model of the taught behaviours, for another robot.

    `shift` is added to every place, in metres, as a larger arm stands further back. Composed
    behaviours, motor programs and edits are not carried over. Raises InputError if the robot cannot
    do what was taught.
    """
    if model.robot is None:
        raise InputError("The model does not know its robot. Train it with --robot.")
    if (model.robot.gripper is None) != (robot.gripper is None):
        raise InputError("Either both robots or neither must have a gripper.")
    takes = [
        _performed_by(robot, model, lesson.name, values, np.asarray(shift, float))
        for lesson in model.lessons
        if lesson.name
        for values in model.takes_of(lesson.name, variants=True)
        or [model.scaling.unscale(lesson.values)]
    ]
    return train(takes, model.settings, seed)


def _performed_by(
    robot: Chain, model: Model, name: str, values: Floats, shift: Floats
) -> Recording:
    """One (steps, channels) take, as a limp `robot` would have recorded it."""
    body, bridged = model.body, bridge_gaps(values)
    assert body.robot is not None
    take, roles = AnalysedTake.of(body, values, model.rate), body.roles
    places, turns = take.paths.hand - body.origin + shift, take.paths.hand_turn
    assert turns is not None
    own: dict[str, Floats] = {}
    if (old := body.robot.gripper) and (new := robot.gripper):
        if not roles.grippers:
            raise InputError(f"The lessons of {name} do not have the gripper.")
        widths = old.width(bridged[:, roles.grippers[0]])
        held = [w for h in take.handlings if h.grasp for w in widths[h.seized : h.release]]
        width = float(np.median(held or widths))
        for handling in (each for each in take.handlings if each.grasp):
            # Thicker fingers would jam in a bowl, so they open little until they have left.
            after = slice(handling.release, None)
            gone = np.maximum.accumulate(norm(places[after] - places[handling.release], axis=1))
            widths[after] = np.minimum(widths[after], np.maximum(_RELEASE_WIDTHS * width, gone))
        own[new.name] = new.position(widths)
        # A gripper with one fixed jaw holds a thing off its middle.
        places = places + turns[:, :, 1] * (old.centre(width) - new.centre(width))
    joints, misses = _joints(robot, places, turns)
    for handling in take.handlings:
        miss = float(misses[handling.start : handling.release + 1].max())
        if miss > 2 * TASK.still * take.paths.size:
            thing = roles.things[handling.thing].name
            raise InputError(f"In {name}, {thing} is {body.length(miss)} out of the robot's reach.")
    own = dict(zip(robot.names, joints.T, strict=True)) | own
    values = values.copy()
    for pose in roles.things:
        body.write(values, pose, body.position(values, pose) - body.origin + shift, None)
    kept = {
        channel: values[:, i]
        for i, channel in enumerate(model.channels)
        if i not in (*roles.joints, *roles.grippers, *_columns(body))
        and not channel.startswith(COMMAND)
    }
    columns = own | kept
    table = np.column_stack(list(columns.values()))
    return Recording(name, model.rate, tuple(columns), table, tuple(own), robot=robot)


def _columns(body: Body) -> list[int]:
    """Those of the hand's own pose, which the new robot's joints now give."""
    return body.roles.hand.columns if body.roles.hand else []


def _joints(robot: Chain, places: Floats, turns: Floats) -> tuple[Floats, Floats]:
    """The (steps, joints) that follow the hand's poses, and by how many metres each misses."""
    from ff_description.kinematics import InverseKinematics

    solver, lowest = InverseKinematics(robot), int(places[:, 2].argmin())
    heading = math.atan2(turns[lowest, 1, 1], turns[lowest, 0, 1])
    posture = solver.top_down(places[lowest], heading - math.pi / 2).joints
    if robot.gripper and robot.frames(posture)[-1, :3, 1] @ turns[lowest, :, 1] < 0:
        # Two fingers grasp alike after a half turn, which may suit the wrist better.
        turns = turns @ rotations.about_z(math.pi)
    joints, misses = np.tile(posture, (len(places), 1)), np.zeros(len(places))
    # It works outwards from the lowest pose, so that the arm's best posture is at the things.
    for steps in (range(lowest, len(places)), range(lowest, -1, -1)):
        last = joints[lowest]
        for step in steps:
            last, misses[step] = solver.solve(places[step], turns[step], posture, last)
            joints[step] = last
    return joints, misses
