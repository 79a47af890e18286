"""The types of message that lessons hold, as `rosbags` names and decodes them."""

from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ff_description.resources import shared_file

JOINT_STATE = "sensor_msgs/msg/JointState"
TRACKS = "ff_interfaces/msg/Tracks"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
STRING = "std_msgs/msg/String"

NAME_TOPIC, RIG_TOPIC = "lesson/name", "rig"


@cache
def typestore(*own_types: str, ros1: bool = False) -> Typestore:
    """The standard types, and these of ours."""
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
    for kind in own_types:
        definition = shared_file(*f"{kind}.msg".split("/")).read_text("utf-8")
        types.register(get_types_from_msg(definition, kind))
    return types
