"""From a row of channels to the poses of the hand and the things."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats, Integers
from ff_model.data import rotations
from ff_model.data.channels import ABSENT, PoseColumns, Roles
from ff_model.reprs import brief_fields

if TYPE_CHECKING:
    from ff_description.kinematics import InverseKinematics


@dataclass(frozen=True)
class Body:
    """The arm that was taught. Lengths are in the things' unit, which is metres with a `robot`.

    `origin` is where the robot's base is among the things. `floor` is the height given to a pose
    that has no z: the lowest that the hand went.
    """

    channels: tuple[str, ...]
    roles: Roles
    robot: Chain | None
    origin: Floats
    floor: float

    __repr__ = brief_fields

    @classmethod
    def of(
        cls, channels: Sequence[str], joints: Sequence[str], robot: Chain | None, values: Floats
    ) -> "Body":
        """Fitted to (steps, channels) values of the lessons, which may have gaps."""
        roles = Roles.of(channels, joints, robot.gripper.name if robot and robot.gripper else "")
        body = cls(tuple(channels), roles, robot if roles.joints else None, np.zeros(3), 0.0)
        origin = body.origin
        if body.robot and roles.hand:
            offsets = body.position(values, roles.hand) - body.hand(values)[0]
            origin = _median(offsets) * (roles.hand.position != ABSENT)
        heights = body.hand(values)[0][:, 2] + origin[2]
        return cls(body.channels, roles, body.robot, origin, np.nan_to_num(np.fmin.reduce(heights)))

    @property
    def has_hand(self) -> bool:
        """Whether it is known where the hand is."""
        return bool(self.robot or self.roles.hand)

    @property
    def can_aim(self) -> bool:
        """Whether the hand can be sent to a place that was not taught. Joints need a robot."""
        return bool(self.robot) or not self.roles.joints

    @cached_property
    def chain_columns(self) -> Integers:
        """The columns of the robot's joints, from its base to its hand."""
        return np.array(
            [self.channels.index(n) for n in self.robot.names] if self.robot else [], int
        )

    @cached_property
    def solver(self) -> "InverseKinematics":
        """The robot's inverse kinematics. mink takes long to import, and few models need it."""
        from ff_description.kinematics import InverseKinematics

        assert self.robot is not None
        return InverseKinematics(self.robot, self.origin)

    def hand(self, values: Floats) -> tuple[Floats, Floats | None]:
        """The hand's (..., 3) places, and its (..., 3, 3) rotations if it has any."""
        if self.robot:
            frames = self.robot.frames(values[..., self.chain_columns])[..., -1, :, :]
            return frames[..., :3, 3] + self.origin, frames[..., :3, :3]
        if self.roles.hand:
            return self.position(values, self.roles.hand), self.rotation(values, self.roles.hand)
        # With no hand recorded, the sum of the things' places stands in, since it moves as the hand
        # moves them.
        places = [self.position(values, thing) for thing in self.roles.things]
        return sum(places, np.zeros((*values.shape[:-1], 3))), None

    def length(self, length: float) -> str:
        """A length for a message: in millimetres with a robot, and otherwise without a unit."""
        return f"{1000 * length:.0f} mm" if self.robot else f"{length:.3g}"

    def position(self, values: Floats, pose: PoseColumns) -> Floats:
        """The (..., 3) places of one pose."""
        places = values.take(pose.position, axis=-1)
        if ABSENT in pose.position.tolist():
            places = np.where(pose.position == ABSENT, [0, 0, self.floor], places)
        return places

    def rotation(self, values: Floats, pose: PoseColumns) -> Floats | None:
        """The (..., 3, 3) rotations of one pose, if it has any."""
        if not len(pose.quaternion):
            return None
        return rotations.from_quaternions(values[..., pose.quaternion])

    def write(self, values: Floats, pose: PoseColumns, place: Floats, turn: Floats | None) -> None:
        """Put places and rotations into the columns that a pose has."""
        present = pose.position != ABSENT if ABSENT in pose.position.tolist() else slice(None)
        values.T[pose.position[present]] = place.T[present]
        if turn is not None and len(pose.quaternion):
            values[..., pose.quaternion] = rotations.to_quaternions(
                turn, values[..., pose.quaternion]
            )


def _median(values: Floats) -> Floats:
    known = values[np.isfinite(values).all(axis=1)]
    return np.median(known, axis=0) if len(known) else np.zeros(values.shape[1])
