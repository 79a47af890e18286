"""Prints the requirements, with the named extras, that leave ROS and its NumPy as they are."""

import sys
import tomllib
from pathlib import Path

import numpy

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [each for extra in sys.argv[1:] for each in project["optional-dependencies"][extra]]
# ROS's compiled message modules were built against the NumPy that is already there.
print(f"numpy=={numpy.__version__}")
print("\n".join(each for each in project["dependencies"] + extras if not each.startswith("ros-")))
