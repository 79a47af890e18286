"""The URDF that the driver will use, for the viewers that need it before the driver runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import yaml

from ff_description.resources import urdf_path
from ff_model.errors import InputError


class RobotModel(NamedTuple):
    """A URDF's text, and the link from which all others hang."""

    text: str
    root: str

    @classmethod
    def named_in(cls, files: list[Path]) -> "RobotModel":
        """That of the parameter files, of which the last counts. Raises InputError if it is bad."""
        names = [name for file in files for name in _urdfs(yaml.safe_load(file.read_bytes()))]
        path = urdf_path(names[-1] if names else "arm")
        try:
            robot = ElementTree.parse(path).getroot()
        except (OSError, ElementTree.ParseError) as error:
            raise InputError(f"Cannot read the URDF {path}: {error}.") from error
        children = {child.get("link") for child in robot.iterfind("joint/child")}
        links = (link.get("name", "") for link in robot.iterfind("link"))
        root = next((link for link in links if link not in children), "world")
        return cls(ElementTree.tostring(robot, "unicode"), root)


def _urdfs(section: Any) -> Iterator[str]:
    for key, value in section.items() if isinstance(section, dict) else ():
        yield from [str(value)] if key == "urdf" else _urdfs(value)
