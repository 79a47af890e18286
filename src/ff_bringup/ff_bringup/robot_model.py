"""The robot that the driver will have, for the viewers that need it before the driver runs."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from xml.etree import ElementTree

import yaml

from ff_description.errors import DescriptionError
from ff_description.resources import urdf_path
from ff_description.urdf import read_urdf
from ff_model.errors import InputError


class RobotModel(NamedTuple):
    """A URDF's text, the link from which all others hang, and the namespace of its bringup.

    That is absolute, or relative to the graph's own.
    """

    text: str
    root: str
    bringup: PurePosixPath

    @classmethod
    def named_in(cls, files: list[Path]) -> "RobotModel":
        """The robot that the last of these files names. Raises InputError if it is bad."""
        given = dict(pair for file in files for pair in _pairs(yaml.safe_load(file.read_bytes())))
        try:
            robot = read_urdf(urdf_path(given.get("urdf", "arm")))
        except DescriptionError as error:
            raise InputError(str(error)) from error
        children = {child.get("link") for child in robot.iterfind("joint/child")}
        links = (link.get("name", "") for link in robot.iterfind("link"))
        root = next((link for link in links if link not in children), "world")
        bringup = PurePosixPath(given.get("joint_states_topic", "")).parent
        return cls(ElementTree.tostring(robot, "unicode"), root, bringup)


def _pairs(section: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        yield from _pairs(value) if isinstance(value, dict) else [(key, str(value))]
