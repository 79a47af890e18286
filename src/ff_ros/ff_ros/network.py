"""Keeping the graph on this host, unless the user asks for the network."""

import os
from importlib.metadata import version
from pathlib import Path

VARIABLE = "FFMODEL_NETWORK"

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = str(Path(__file__).with_name("loopback.xml"))
_FIRST_RCLPY_WITH_FAST_DDS_3 = 9
_WAYS_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "ROS_LOCALHOST_ONLY")


def environment(network: bool) -> dict[str, str]:
    """The variables to set for a ROS process, over whatever the shell exports."""
    if network:
        inherited = {name: "" for name, value in os.environ.items() if value == _PROFILE}
        own_setup = os.environ.get(_RANGE) == "SYSTEM_DEFAULT" and not inherited
        return {VARIABLE: "1", _RANGE: "SYSTEM_DEFAULT" if own_setup else "SUBNET", **inherited}
    closed = {VARIABLE: "0", _RANGE: "LOCALHOST", **dict.fromkeys(_WAYS_OUT, "")}
    if "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        # LOCALHOST still listens on every interface, and answers a host that names us as a
        # static peer. Only SYSTEM_DEFAULT leaves the transports to our profile.
        renamed = int(version("rclpy").split(".")[0]) >= _FIRST_RCLPY_WITH_FAST_DDS_3
        closed |= {_RANGE: "SYSTEM_DEFAULT", "FASTRTPS_DEFAULT_PROFILES_FILE": ""}
        closed[f"FAST{'DDS' if renamed else 'RTPS'}_DEFAULT_PROFILES_FILE"] = _PROFILE
    return closed


def confine() -> None:
    """Set this process up before `rclpy.init`: on this host, unless FFMODEL_NETWORK is 1."""
    for name, value in environment(os.environ.get(VARIABLE) == "1").items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)
