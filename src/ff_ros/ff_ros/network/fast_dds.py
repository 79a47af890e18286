"""Giving Fast DDS a profile, before it has started or after."""

import ctypes
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ff_model.errors import InputError

TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
ROOMY_UDP = "UDPv4?sockets_size=16MB"
"""The transport for an open network: no shared memory, and buffers that hold camera frames."""

_FIRST_RCLPY_WITH_FAST_DDS_3 = 9
_LIBRARY = "librmw_fastrtps_shared_cpp.so"
# The C++ names of its public interface, which are the same in Fast DDS 2 and 3.
_DDS = "_ZN8eprosima7fastdds3dds"
_GET_FACTORY = f"{_DDS}24DomainParticipantFactory12get_instanceEv"
_LOAD_PROFILES = f"{_DDS}24DomainParticipantFactory24load_XML_profiles_stringEPKcm"
_SET_DEFAULT = (
    f"{_DDS}24DomainParticipantFactory27set_default_participant_qosERKNS1_20DomainParticipantQosE"
)
_FROM_PROFILES = f"{_DDS}23PARTICIPANT_QOS_DEFAULTE"


def variables_for(profile: str) -> dict[str, str]:
    """The environment variables that make a new process load this profile, and no other."""
    renamed = int(version("rclpy").split(".")[0]) >= _FIRST_RCLPY_WITH_FAST_DDS_3
    return {
        # A file in the working directory would otherwise override the profile.
        "SKIP_DEFAULT_XML_FILE": "1",
        "FASTRTPS_DEFAULT_PROFILES_FILE": "",
    } | {f"FAST{'DDS' if renamed else 'RTPS'}_DEFAULT_PROFILES_FILE": profile}


@cache
def impose(profile: str) -> None:
    """Make a profile the default in a process that may have a node. Raises InputError if it cannot.

    Fast DDS reads the variables only for its first node, and ROS has no call to read them again.
    """
    try:
        library = ctypes.CDLL(_LIBRARY, os.RTLD_NOLOAD)
    except OSError:
        return
    # Fast DDS refuses a profile whose name it has loaded before.
    text = Path(profile).read_bytes().replace(b"ffmodel", b"imposed")
    try:
        get_factory = library[_GET_FACTORY]
        get_factory.restype = ctypes.c_void_p
        factory = ctypes.c_void_p(get_factory())
        from_profiles = ctypes.byref(ctypes.c_char.in_dll(library, _FROM_PROFILES))
        failed = library[_LOAD_PROFILES](factory, text, ctypes.c_size_t(len(text)))
        failed = failed or library[_SET_DEFAULT](factory, from_profiles)
    except (AttributeError, ValueError):
        failed = True
    if failed:
        raise InputError(
            "This program started ROS before ffmodel, and its Fast DDS cannot be confined to this "
            "host any more. Use ffmodel's own commands, or export FFMODEL_NETWORK=1 to allow that."
        )
