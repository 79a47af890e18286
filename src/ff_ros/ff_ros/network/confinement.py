"""Keeping the graph on this host, unless the user asks for the network."""

import os
from pathlib import Path

from ff_ros.network import fast_dds

VARIABLE = "FFMODEL_NETWORK"

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = str(Path(__file__).with_name("loopback.xml"))
_MEMORY_PROFILE = str(Path(__file__).with_name("memory_loopback.xml"))
_OTHER_DISCOVERY_VARIABLES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "ROS_LOCALHOST_ONLY",
)
_USUAL_MIDDLEWARE = "rmw_fastrtps_cpp"


def environment(network: bool, own_camera: bool = False) -> dict[str, str]:
    """The variables to set for a ROS process, over whatever the shell exports.

    Args:
        network: Whether other hosts may take part.
        own_camera: Whether the images come from a process that gets these variables too, and so
            may use shared memory.

    Returns:
        Each variable's value, which is empty if it is to be unset.
    """
    if network:
        inherited = dict.fromkeys(_variables_with(_PROFILE, _MEMORY_PROFILE), "")
        if os.environ.get(_RANGE) == "SYSTEM_DEFAULT" and not inherited:
            return {VARIABLE: "1", _RANGE: "SYSTEM_DEFAULT"}
        transports = os.environ.get(fast_dds.TRANSPORTS) or fast_dds.ROOMY_UDP
        return {VARIABLE: "1", _RANGE: "SUBNET", fast_dds.TRANSPORTS: transports, **inherited}
    closed = {VARIABLE: "0", _RANGE: "LOCALHOST", **dict.fromkeys(_OTHER_DISCOVERY_VARIABLES, "")}
    if "fastrtps" in _middleware():
        # LOCALHOST still listens on every interface, and answers a host that names us as a
        # static peer. Only SYSTEM_DEFAULT leaves the transports to our profile.
        closed[_RANGE] = "SYSTEM_DEFAULT"
        closed |= fast_dds.variables_for(_MEMORY_PROFILE if own_camera else _PROFILE)
    return closed


def confine(share_memory: bool = False) -> None:
    """Call before `rclpy.init`: new contexts stay on this host, unless FFMODEL_NETWORK is 1.

    Contexts that the process already has, such as rqt's, are left as they are. Only a node may
    `share_memory` with its graph: a window that froze there could block a publisher for seconds.
    """
    variables = environment(_is_open(), share_memory and bool(_variables_with(_MEMORY_PROFILE)))
    if _PROFILE in variables.values() and not _variables_with(_PROFILE):
        fast_dds.impose(_PROFILE)
    for name, value in variables.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def why_unseen(program: str) -> str:
    """Advice for when a running program's topics are not seen. It ends with no full stop."""
    advice = (
        f"If {program} is running, it may be on another middleware, such as Cyclone DDS or Zenoh: "
        f"start it with RMW_IMPLEMENTATION={_middleware()} and "
        f"ROS_DOMAIN_ID={os.environ.get('ROS_DOMAIN_ID') or 0}, as ffmodel has"
    )
    if _is_open():
        return advice
    return (
        f"{advice}. ffmodel is confined to this host, where Cyclone DDS cannot see it; "
        f"--network or network:=true lets in Cyclone DDS, and every other host too"
    )


def _is_open() -> bool:
    return os.environ.get(VARIABLE) == "1"


def _middleware() -> str:
    return os.environ.get("RMW_IMPLEMENTATION") or _USUAL_MIDDLEWARE


def _variables_with(*values: str) -> list[str]:
    return [name for name, value in os.environ.items() if value in values]
