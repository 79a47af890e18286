"""The types of message that lessons hold, as `rosbags` names and decodes them."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ff_description.resources import shared_file

JOINT_STATE = "sensor_msgs/msg/JointState"
TRACKS = "ff_interfaces/msg/Tracks"
DESCRIPTION = "ff_interfaces/msg/ArmDescription"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
POSE = "geometry_msgs/msg/PoseStamped"
STRING = "std_msgs/msg/String"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"

Definitions = tuple[tuple[str, str], ...]
"""Pairs of a type's name and the text of its .msg file."""

_LARGE_BYTES = 50_000
# Bags from before Iron store no definitions. In every release, this message begins like this.
_CONTROLLER_STATE_START = """std_msgs/Header header
string[] joint_names
trajectory_msgs/JointTrajectoryPoint reference
trajectory_msgs/JointTrajectoryPoint feedback"""


@cache
def typestore(*own_types: str, ros1: bool = False, stored: Definitions = ()) -> Typestore:
    """The standard message types, and the named ones of ff_interfaces.

    A bag's `stored` definition is used if it has one, as our messages have gained fields.
    """
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
    for kind in own_types:
        text = dict(stored).get(kind) or shared_file(*f"{kind}.msg".split("/")).read_text("utf-8")
        types.register({kind: get_types_from_msg(text, kind)[kind]})
    return types


@cache
def foreign_typestore(kind: str, text: str, ros1: bool) -> Typestore | None:
    """The types for a message that is not a standard one, from the `text` that its bag stores."""
    if not text and kind == CONTROLLER_STATE:
        text = _CONTROLLER_STATE_START
    if not text:
        return None
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
    found = get_types_from_msg(text, kind)
    types.register({name: each for name, each in found.items() if name not in types.fielddefs})
    return types


def decode_cdr(types: Typestore, data: bytes, kind: str) -> Any:
    """Like `deserialize_cdr`, but accepts the spare bytes that rclpy leaves after a JointState."""
    definition = types.get_msgdef(kind)
    decode = definition.deserialize_cdr_le if data[1] & 1 else definition.deserialize_cdr_be
    # A view saves copying an image, but makes each text slower to read.
    body = memoryview(data)[4:] if len(data) > _LARGE_BYTES else bytes(data[4:])
    return decode(body, 0, definition.cls, types)[0]
