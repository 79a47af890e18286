"""The role of each channel. This is the only place that reads meaning from a channel's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Integers

HAND, COMMAND = "hand", "command_"
ABSENT = -1
"""The column of a channel that the recording does not have."""

_POSITION, _QUATERNION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
_JOINT = re.compile(r"(joint_?\d*|^[jq]\d+)$", re.IGNORECASE)
_GRIPPER = re.compile(r"grip|finger|jaw", re.IGNORECASE)
# Vectors with these names have an x, a y and a z, but are not places.
_VECTOR = re.compile(
    r"(^|_)(force|torque|wrench|acc|accel\w*|gyro\w*|mag|vel|velocity|twist|linear|angular)(_|$)",
    re.IGNORECASE,
)
_ANGLE = re.compile(
    r"angle|yaw|pitch|roll|theta|heading|azimuth|euler|rot|joint|shoulder|elbow|wrist|waist|wheel"
    r"|(^|[\W_])(base|pan|tilt|phi|psi|r[xyz]|(axis|[ajq])_?\d+)($|[\W_])",
    re.IGNORECASE,
)
_TURN = re.compile(r"angle|euler|rot", re.IGNORECASE)
_LOAD = re.compile(r"force|torque|wrench|effort|load|contact|current|^[ftm][xyz]$", re.IGNORECASE)
_CONDITION = re.compile(r"temperature|(^|[\W_])temp($|[\W_\d])|volt|batter", re.IGNORECASE)
_RATE = re.compile(r"vel|speed|acc|gyro|rate", re.IGNORECASE)
_AXIS = re.compile(r"(?P<stem>|.*[\W_]|.*q)(?P<axis>[xyzw])(\s*[\[(].*)?", re.IGNORECASE)


def is_gripper(name: str) -> bool:
    """Whether a channel's name is that of a gripper, whose scale may be any."""
    return _GRIPPER.search(name) is not None


def is_position(name: str) -> bool:
    """Whether a channel may be a position, which cannot jump as a force or a velocity can."""
    return not (_LOAD.search(name) or _RATE.search(name) or _CONDITION.search(name))


def is_angle(name: str, joint: bool = False) -> bool:
    """Whether a channel's name says that it is an angle, or it is a `joint` but no gripper."""
    if joint or is_gripper(name):
        return not is_gripper(name)
    if (part := _AXIS.fullmatch(name)) and not _TURN.search(part["stem"]):
        return False
    return is_position(name) and _ANGLE.search(name) is not None


def points(channels: Sequence[str]) -> dict[str, list[int]]:
    """The columns of each place, by the stem of their names."""
    return {
        stem: list(axes.values())
        for stem, axes in _by_stem(channels).items()
        if len(axes) > 1 and "w" not in axes and is_position(stem) and not _TURN.search(stem)
        if not _VECTOR.search(stem)
    }


def quaternions(channels: Sequence[str]) -> dict[str, list[int]]:
    """The four columns of each quaternion, by the stem of their names."""
    return {s: list(axes.values()) for s, axes in _by_stem(channels).items() if len(axes) == 4}


def _by_stem(channels: Sequence[str]) -> dict[str, dict[str, int]]:
    stems: dict[str, dict[str, int]] = {}
    for column, name in enumerate(channels):
        if part := _AXIS.fullmatch(name):
            stems.setdefault(part["stem"], {})[part["axis"].lower()] = column
    return stems


class PoseColumns(NamedTuple):
    """The columns of x, y and z, of which some may be ABSENT, and of a quaternion, or none."""

    name: str
    position: Integers
    quaternion: Integers

    @property
    def columns(self) -> list[int]:
        return [*self.position[self.position != ABSENT].tolist(), *self.quaternion.tolist()]


@dataclass(frozen=True)
class Roles:
    """Which columns of a recording hold what.

    Attributes:
        controlled: The measuring column of everything that the arm is told, by plain name. A
            command that has no measurement stands in for it.
        commands: For such a column, the column of what was sent.
        joints: The arm's joints, without the grippers.
        grippers: The grippers.
        hand: The hand's pose, if it was recorded.
        things: The poses of the things.
        senses: All other columns, such as forces.
    """

    controlled: dict[str, int]
    commands: dict[int, int]
    joints: list[int]
    grippers: list[int]
    hand: PoseColumns | None
    things: tuple[PoseColumns, ...]
    senses: list[int]

    @classmethod
    def of(cls, channels: Sequence[str], joints: Sequence[str] = (), gripper: str = "") -> "Roles":
        """The roles that the names give, but for known `joints` and a known `gripper`."""
        sent = {n.removeprefix(COMMAND): i for i, n in enumerate(channels) if n.startswith(COMMAND)}
        columns = sent | {n: i for i, n in enumerate(channels) if not n.startswith(COMMAND)}
        stems = [n[:-2] for n in columns if n[-2:] in ("_x", "_y", "_z") and n not in joints]
        poses = {s: _pose(s, columns) for s in dict.fromkeys(stems) if not _VECTOR.search(s)}
        hand = poses.pop(HAND, None)
        things = tuple(pose for pose in poses.values() if np.sum(pose.position != ABSENT) > 1)
        posed = {i for pose in (*things, *[hand] * bool(hand)) if pose for i in pose.columns}
        others = [name for name, i in columns.items() if i not in posed]

        moving = [name for name in columns if name in joints] or [
            name for name in others if _JOINT.search(name) or name in sent
        ]
        grippers = [
            n for n in others if n in ("gripper", gripper) or (n in moving and _GRIPPER.search(n))
        ]
        arm = [name for name in moving if name not in grippers]
        if not arm and not hand:
            # No name identifies the arm, so every channel that could be a joint is taken as one.
            arm = [name for name in others if name not in grippers]
            if not arm and not grippers:
                arm, things = list(columns), ()
        steered = set(hand.columns if hand and not arm else ())
        controlled = {n: i for n, i in columns.items() if n in arm + grippers or i in steered}
        known = posed | set(controlled.values()) | set(sent.values())
        return cls(
            controlled,
            {i: sent[name] for name, i in controlled.items() if sent.get(name, i) != i},
            [columns[name] for name in arm],
            [columns[name] for name in grippers],
            hand,
            things,
            [i for i in range(len(channels)) if i not in known],
        )

    @property
    def poses(self) -> list[PoseColumns]:
        """The hand, the hand's command and the things, where there are any."""
        hands = [self.hand, self.sent_hand] if self.hand else []
        return [*hands, *self.things]

    @property
    def sent_hand(self) -> PoseColumns:
        """The columns of the hand's command. Its measurement stands in for any that is missing."""
        assert self.hand is not None
        sent = (np.array([self.commands.get(i, i) for i in own], int) for own in self.hand[1:])
        return PoseColumns(COMMAND + HAND, *sent)


def words_of(name: str) -> set[str]:
    """The words in a thing's name, without numbers and single letters: cube for cube_2."""
    return set(re.findall(r"[^\W\d_]{2,}", name.lower()))


def _pose(name: str, columns: dict[str, int]) -> PoseColumns:
    position = [columns.get(f"{name}_{axis}", ABSENT) for axis in _POSITION]
    quaternion = [columns.get(f"{name}_{axis}", ABSENT) for axis in _QUATERNION]
    return PoseColumns(
        name, np.array(position), np.array(quaternion * (ABSENT not in quaternion), int)
    )
