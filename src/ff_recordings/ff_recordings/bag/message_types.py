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

Definitions = tuple[tuple[str, str], ...]
"""Pairs of a type's name and the text of its .msg file."""

_LARGE_BYTES = 50_000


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


def decode_cdr(types: Typestore, data: bytes, kind: str) -> Any:
    """Like `deserialize_cdr`, but accepts the spare bytes that rclpy leaves after a JointState."""
    definition = types.get_msgdef(kind)
    decode = definition.deserialize_cdr_le if data[1] & 1 else definition.deserialize_cdr_be
    # A view saves copying an image, but makes each text slower to read.
    body = memoryview(data)[4:] if len(data) > _LARGE_BYTES else bytes(data[4:])
    return decode(body, 0, definition.cls, types)[0]
