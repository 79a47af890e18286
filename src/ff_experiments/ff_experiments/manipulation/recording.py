"""Trials as the episodes of a LeRobot dataset, from which other policies can learn."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ff_description.robot.calibration import GRIPPER, Motor
from ff_experiments.manipulation.trials import Trial, attempt
from ff_experiments.tasks.offline_arm import OfflineArm, Step
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.channels import HAND, Roles
from ff_model.errors import InputError, listing
from ff_model.model import Model
from ff_model.planning.executive import Executive
from ff_model.policy import Policy
from ff_recordings.lerobot.channels import ACTION, ENVIRONMENT, POSITION, STATE
from ff_sim.poses import pose_numbers

try:
    from ff_recordings.lerobot.writer import DatasetWriter, Encoder, Episode
except ImportError as error:
    raise InputError(
        "Recording needs pyarrow and av. In ffmodel's folder, run: pip install '.[lerobot]'"
    ) from error

_AXES = ("x", "y", "z", "qx", "qy", "qz", "qw")


class Recorder:
    """Writes trials into the folder `root`, in radians and metres.

    With the `motors` of an SO-101's calibration, the joints are as LeRobot records that arm.
    """

    def __init__(
        self,
        root: Path,
        model: Model,
        behaviour: str,
        arm: OfflineArm,
        robot: str,
        motors: Mapping[str, Motor],
    ) -> None:
        if motors and set(motors) != set(arm.names):
            raise InputError(
                f"The calibration has {listing(motors)}, but the robot has {listing(arm.names)}."
            )
        self._motors = [motors[name] for name in arm.names if motors]
        joints = [name + POSITION * bool(motors) for name in arm.names]
        names = {ACTION: joints, STATE: joints, ENVIRONMENT: _posed(model)}
        kind = "so_follower" if motors else Path(robot).stem
        acting = model.moves.skills if behaviour in model.routines else model
        self.writer = DatasetWriter(
            root, behaviour, model.rate, kind, names, acting.primitives.names
        )

    @staticmethod
    def attempt(arm: OfflineArm, model: Model, behaviour: str, seed: int) -> Trial:
        """A trial that comes with its episode."""
        encoder, posed, simulator = Encoder(model.rate), _posed(model), arm.simulator
        joints, rows = [model.channels.index(name) for name in arm.names], []

        def note(step: Step, policy: Policy) -> None:
            # The camera loses sight of things, and a NaN would ruin whatever learns from it.
            true = {
                f"{name}_{axis}": value
                for name, pose in (simulator.poses | {HAND: simulator.hand}).items()
                for axis, value in zip(_AXES, pose_numbers(pose), strict=True)
            }
            memory = policy.memory.memory if isinstance(policy.memory, Executive) else policy.memory
            cursor = max(memory.cursor - 1, 0) if memory else 0
            primitive = memory.lap.schedule.primitive[cursor] if memory else 0
            rows.append((step.command, step.sensed[joints], [true[n] for n in posed], primitive))
            encoder.add(simulator.render())

        trial = attempt(arm, model, behaviour, seed, observer=note)
        video = encoder.finish()
        if trial.failure:
            return trial
        action, state, poses, primitives = map(np.array, zip(*rows, strict=True))
        for turn in (each.quaternion for each in Roles.of(posed).poses):
            if len(turn):
                poses[:, turn] = rotations.continuous(poses[:, turn], np.array([0, 0, 0, 1]))
        features = {ACTION: action, STATE: state, ENVIRONMENT: poses}
        return trial._replace(episode=Episode(features, primitives, video))

    def add(self, trial: Trial) -> int:
        """Write a trial that `attempt` gave. Returns its episode's index."""
        features = dict(trial.episode.features)
        for key in (ACTION, STATE) if self._motors else ():
            features[key] = _as_recorded(features[key], self._motors)
        self.writer.add(trial.episode._replace(features=features))
        return len(self.writer) - 1


def _posed(model: Model) -> list[str]:
    """The model's channels of the hand's and the things' poses."""
    roles = model.body.roles
    poses = [*([roles.hand] if roles.hand else []), *roles.things]
    return [model.channels[column] for pose in poses for column in pose.columns]


def _as_recorded(radians: Floats, motors: Sequence[Motor]) -> Floats:
    """(frames, motors) positions as whole ticks in degrees, and the gripper's in percent."""
    columns = []
    for own, motor in zip(radians.T, motors, strict=True):
        whole = motor.radians(np.rint(motor.zero + motor.scale * own), "ticks")
        zero, one = motor.radians([0, 1], "percent" if motor.name == GRIPPER else "degrees")
        column = (whole - zero) / (one - zero)
        columns.append(column.clip(0, 100) if motor.name == GRIPPER else column)
    return np.transpose(columns)
