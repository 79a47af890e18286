"""Finding installed files through the ament index, under colcon and in the wheel alike."""

import os
import sys
from pathlib import Path

from ament_index_python import get_package_prefix


def package_prefix(package: str) -> Path:
    """Where a ROS package is installed. Raises LookupError if it is not."""
    # Nothing is sourced for the wheel, so its prefix is not in the index by itself.
    prefixes = [p for p in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if p]
    if sys.prefix not in prefixes:
        os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join([*prefixes, sys.prefix])
    return Path(get_package_prefix(package))


def shared_file(package: str, *parts: str) -> Path:
    """A file in a package's share folder. Raises LookupError if there is no such package."""
    return package_prefix(package).joinpath("share", package, *parts)


def urdf_path(name: str) -> Path:
    """The file that `name` is a path to or, for a bare name such as `arm`, a shipped URDF."""
    if "/" in name or "." in name:
        return Path(name).expanduser()
    return shared_file("ff_description", "urdf", f"{name}.urdf")


def is_topic(robot: str) -> bool:
    """Whether a robot is named by its topic, in any namespace, and not by a file."""
    return Path(robot).name == "robot_description" and not Path(robot).is_file()
