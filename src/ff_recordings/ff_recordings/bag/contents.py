"""The joints, poses and forces in messages of other types than JointState and Tracks."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ff_model.data.channels import COMMAND
from ff_recordings.bag.message_types import JOINT_STATE
from ff_ros.topics.channels import AXES, pose_row

POSES = tuple(
    f"geometry_msgs/msg/{name}"
    for name in (
        "PoseStamped",
        "Pose",
        "PoseWithCovarianceStamped",
        "TransformStamped",
        "PointStamped",
    )
)
POSES += ("nav_msgs/msg/Odometry",)
WRENCHES = ("geometry_msgs/msg/WrenchStamped", "geometry_msgs/msg/Wrench")

# As ros2_control names them now, and as it and ROS 1 did.
_POINTS = (("feedback", "reference"), ("actual", "desired"))
_UNREAD = ("header", "layout", "__msgtype__")

Joints = tuple[list[str], Any]
"""Names, and their positions."""


def joints_in(message: Any, path: str = "") -> Iterator[tuple[str, Joints]]:
    """Each set of joints in a message, at any depth, with the path of fields that leads to it.

    A controller's reference is the joints' command.
    """
    if message.__msgtype__ == JOINT_STATE:
        yield path, (message.name, message.position)
        return
    for measured, sent in _POINTS:
        if hasattr(message, "joint_names") and hasattr(getattr(message, measured, 0), "positions"):
            names, positions = message.joint_names, getattr(message, measured).positions
            if len(command := getattr(message, sent).positions) == len(names) == len(positions):
                names = [*names, *(COMMAND + name for name in names)]
                positions = np.append(positions, command)
            yield path, (names, positions)
            return
    for field, value in vars(message).items():
        if field not in _UNREAD and hasattr(value, "__msgtype__"):
            yield from joints_in(value, f"{path}/{field}")


def pose_in(message: Any) -> list[float]:
    """The 7 numbers of a message of `POSES` or of a Transform, or the 3 of a point."""
    while inner := next((f for f in ("pose", "transform", "point") if hasattr(message, f)), None):
        message = getattr(message, inner)
    if hasattr(message, "translation"):
        place, turn = message.translation, message.rotation
        return [place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]
    return pose_row(message) if hasattr(message, "position") else [message.x, message.y, message.z]


def channels_in(message: Any, name: str) -> dict[str, float]:
    """The numbers in a message of any type, under names that begin with `name`."""
    if message.__msgtype__ in POSES:
        return {f"{name}_{a}": value for a, value in zip(AXES, pose_in(message), strict=False)}
    channels: dict[str, float] = {}
    for field, value in vars(message).items():
        own = name if field in ("data", "wrench") else f"{name}_{field}".lstrip("_")
        if field in _UNREAD or field.isupper():
            continue
        if hasattr(value, "__msgtype__"):
            channels |= channels_in(value, own)
        elif isinstance(value, np.ndarray):
            channels |= {f"{own}_{i}": each for i, each in enumerate(value.tolist(), 1)}
        elif isinstance(value, int | float):
            channels[own] = value
    return channels


def plain_name(topic: str) -> str:
    """`/cube/pose` and `/cube_pose` both give `cube`."""
    return re.sub("_(pose|point|wrench)(_?stamped)?$", "", topic.strip("/").replace("/", "_"))
