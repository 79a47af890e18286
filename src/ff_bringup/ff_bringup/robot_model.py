"""The robot and the scene that the driver will have, for the nodes that start beside it."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import yaml

from ff_description.resources import is_topic
from ff_description.robot import Robot, load_robot
from ff_description.scene import Scene


class RobotModel:
    """What parameter files say, and over them the user's `chosen` parameters.

    Its properties read files only when asked, and raise DescriptionError if one is bad.
    """

    def __init__(self, files: list[Path], chosen: dict[str, str], simulated: bool) -> None:
        self._simulated = simulated
        sections = (yaml.safe_load(file.read_bytes()) for file in files)
        self._given = dict(pair for section in sections for pair in _pairs(section)) | chosen

    @cached_property
    def robot(self) -> Robot | None:
        """The robot, or None if it is to come on a topic."""
        name, get = self._given.get("urdf", "arm"), self._given.get
        if is_topic(name):
            return None
        robot = load_robot(name, get("hand_link", ""), get("gripper_joint", ""))
        return robot.facing_the_table() if self._simulated else robot

    @property
    def scene(self) -> str:
        """The scene's name or path, once checked. A real arm has none unless one is given."""
        name = self._given.get("scene", "")
        if not (name or self._simulated):
            return ""
        if self._simulated and self.robot:
            self.robot.require_shapes()
        scene = Scene.load(name, gripper=self.robot is None or bool(self.robot.chain.gripper))
        return name or scene.name

    @property
    def root(self) -> str:
        """The link from which all others hang. A bringup's is most often called base_link."""
        return self.robot.root if self.robot else "base_link"

    @property
    def text(self) -> str:
        """A URDF whose meshes any viewer finds, or "" if the bringup publishes one."""
        if self.robot is None or self.robot.description.urdf:
            return self.robot.description.urdf if self.robot else ""
        folder = tempfile.mkdtemp(prefix="ffmodel-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return ElementTree.tostring(self.robot.urdf(Path(folder)), "unicode")

    @property
    def bringup(self) -> PurePosixPath:
        """The namespace of the arm's bringup: absolute, or relative to the graph's own."""
        topic = self._given["urdf"] if self.robot is None else self._given.get("joint_states_topic")
        return PurePosixPath(topic or "").parent


def _pairs(section: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        yield from _pairs(value) if isinstance(value, dict) else [(key, str(value))]
