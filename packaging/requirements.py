"""Prints what pip must install for the Makefile, with the named extras."""

import os
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))
project = settings["project"]
extras = [each for extra in sys.argv[1:] for each in project["optional-dependencies"][extra]]
wanted = project["dependencies"] + extras
if os.environ.get("ROS_DISTRO"):
    # The wheels must not mix with a sourced ROS, whose messages were built against its NumPy.
    wanted = [each for each in wanted if not each.startswith("ros-")]
    wanted.append(f"numpy=={version('numpy')}")
    # numba imports coverage if there is one, and fails on the older one that colcon brings.
    wanted.append("coverage>=7.6.1")
else:
    # With these, colcon can build the messages too.
    wanted += settings["build-system"]["requires"]
print("\n".join(wanted))
