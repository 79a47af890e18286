"""From a name or a file to a robot."""

import math
import re
from codecs import BOM_UTF16
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ff_description.chain import METRES_PER_RADIAN, Chain, Floats, Gripper, Shape
from ff_description.errors import DescriptionError
from ff_description.postures import front
from ff_description.resources import urdf_path
from ff_description.robot import anatomy
from ff_description.robot.hand import bare_hand, measure_gripper
from ff_description.robot.inertia import inertial_of
from ff_description.robot.settings import SETTINGS
from ff_description.robot.tree import Description, Link
from ff_description.robot.urdf import parse_xml, read_urdf
from ff_description.transforms import frame_of, turn_about


@dataclass(frozen=True)
class Robot:
    """An arm, with one link for each moving joint. Joints that are not the arm's are held at rest.

    Attributes:
        name: What it was loaded from.
        chain: Its kinematics, shapes and gripper.
        summary: A sentence or two on what was chosen and estimated.
        description: What the reader made of the file.
        tree: The base's link, from which the arm and the fingers hang.
    """

    name: str
    chain: Chain = field(repr=False)
    summary: str
    description: Description = field(repr=False)
    tree: Link = field(repr=False)

    @property
    def root(self) -> str:
        """The name of the link that is the base frame."""
        return self.tree.name

    @property
    def followers(self) -> dict[str, tuple[float, float]]:
        """Each other finger joint's multiplier and offset from the gripper's position."""
        joints = [link.joint for link in self.tree.walk() if link.joint]
        return {j.name: (j.mimic.multiplier, j.mimic.offset) for j in joints if j.mimic}

    def facing_the_table(self) -> "Robot":
        """The robot as a simulator mounts it: turned by right angles until its front is along x."""
        if not (quarters := round(front(self.chain) / (math.pi / 2))):
            return self
        turn = frame_of(np.zeros(3), turn_about(np.eye(3)[2], -quarters * math.pi / 2))
        tree = Link("world", children=[replace(self.tree, origin=turn)]).merged()
        arm = list(tree.walk())[1 : len(self.chain.names) + 1]
        return replace(
            self,
            chain=_chain(tree, arm, self.chain.origins[-1], self.chain.gripper),
            summary=f"{self.summary} It is turned by {-90 * quarters} degrees to face the table.",
            description=self.description._replace(urdf=""),
            tree=tree,
        )

    def spec(self) -> Any:
        """A new MjSpec with no actuators. Raises DescriptionError if a mesh is missing.

        The chain's joints come first, and the site `hand` is its last frame. Solid geoms have
        `contype` 1 and `conaffinity` 0, and those in group 3 are not to be drawn.
        """
        from ff_description.robot.building import mujoco_spec

        self.require_shapes()
        palm = list(self.tree.walk())[len(self.chain.names)]
        return mujoco_spec(self.tree, palm, self.chain.origins[-1])

    def urdf(self, folder: Path) -> ElementTree.Element:
        """The same bodies as a URDF whose hulls are written to `folder`. It raises as `spec`."""
        from ff_description.robot.building import urdf_element

        self.require_shapes()
        return urdf_element(self.tree, folder)

    def require_shapes(self) -> None:
        """Raise DescriptionError if a mesh is missing, without which it cannot be simulated."""
        if faults := self.description.faults:
            raise DescriptionError(f"{self.name} cannot be simulated: {faults[0]}.")


def load_robot(name_or_path: str | Path, hand_link: str = "", gripper: str = "") -> Robot:
    """A shipped robot, or the arm in a URDF, xacro or MJCF file.

    Args:
        name_or_path: A xacro file's arguments may follow its path, as in `ur.xacro ur_type:=ur5`.
        hand_link: The link or site at the hand's working point. By default it is found.
        gripper: The joint that drives the gripper, or `none`. By default it is found.

    Raises:
        DescriptionError: With the cause, if there is no usable arm.
    """
    name, *words = re.split(r"\s+(?=\w+:=)", str(name_or_path))
    path = urdf_path(name)
    arguments = dict(word.strip().split(":=", 1) for word in words)
    if not path.exists() and path != Path(name).expanduser():
        shipped = ", ".join(sorted(each.stem for each in path.parent.glob("*.urdf")))
        raise DescriptionError(f"There is no robot {name!r}. Give a file, or one of: {shipped}.")
    return _robot(
        name, partial(_read_file, path, arguments, {hand_link, gripper}), hand_link, gripper
    )


def robot_from_text(urdf: str, name: str, hand_link: str = "", gripper: str = "") -> Robot:
    """The arm in a URDF's text, such as `robot_description`. It is otherwise as `load_robot`."""

    def read() -> Description:
        return read_urdf(parse_xml(urdf), Path.cwd() / "robot.urdf")

    return _robot(name, read, hand_link, gripper)


def _read_file(path: Path, arguments: dict[str, str], wanted: set[str]) -> Description:
    if not path.is_file():
        raise ValueError("it is not a file" if path.exists() else "there is no such file")
    if path.stat().st_size > SETTINGS.largest_file:
        raise ValueError(f"it has over {SETTINGS.largest_file // 10**6} MB")
    data = path.read_bytes()
    content = data.decode("utf-16" if data.startswith(BOM_UTF16) else "utf-8-sig", "replace")
    # MuJoCo's parser takes more than XML allows, so its files are not parsed here.
    if re.search(r"<mujoco[\s>]", content) and not re.search(r"<robot[\s>]", content):
        from ff_description.robot.mjcf import read_mjcf

        return read_mjcf(path, wanted)
    robot = parse_xml(content)
    if robot.tag != "robot":
        raise ValueError(f"it is <{robot.tag}>, and not a URDF's <robot> or MJCF's <mujoco>")
    if any(element.tag.startswith("xacro:") for element in robot.iter()) or path.suffix == ".xacro":
        from ff_description.robot.xacro_files import expand

        robot = parse_xml(expand(path, arguments))
    return read_urdf(robot, path)


def _robot(name: str, read: Callable[[], Description], hand_link: str, gripper: str) -> Robot:
    try:
        description = read()
        description = description._replace(root=description.root.merged())
        return _assemble(name, description, hand_link, gripper)
    except DescriptionError:
        raise
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).removeprefix("Error: ").split()).rstrip(".")
        raise DescriptionError(f"The robot {name} cannot be used: {cause}.") from error


def _assemble(name: str, description: Description, hand_link: str, gripper_joint: str) -> Robot:
    palm = anatomy.find_palm(description.root, hand_link, gripper_joint)
    paddle = hand_link in ("", anatomy.HAND) and anatomy.HAND in palm.frames and not palm.children
    root, arm, stroke = anatomy.arm_alone(description, palm, gripper_joint)
    palm, gripper = arm[-1], None
    for link in arm[0].walk():
        points = np.vstack([link.origin[:3, 3], *(part.points for part in link.parts)])
        if (size := np.abs(points).max()) > SETTINGS.longest_link:
            raise ValueError(f"{link.name} reaches {size:.3g} m, and lengths must be in metres")
    _make_solid(arm[0], len(arm))
    if stroke:
        gripper, hand = measure_gripper(palm, palm.children[0].moving.name, stroke)
        if hand_link:
            hand[:3, 3] = palm.frames[hand_link][:3, 3]
    elif paddle:
        hand_link, hand = anatomy.HAND, palm.frames[anatomy.HAND]
    else:
        hand_link, hand = bare_hand(arm, hand_link)
    chain = _chain(root, arm, hand, gripper)
    return Robot(name, chain, _summary(name, chain, hand_link, arm, description), description, root)


def _make_solid(first: Link, joints: int) -> None:
    """Have what is drawn collide on a link that has no collision shape.

    That is meshes, and on a hand with no solid part, everything. Other shapes may be only marks.
    """
    for index, link in enumerate(first.walk(), 1):
        solid = {part.link for part in link.parts if part.solid}
        bare = index >= joints and not solid
        link.parts = [
            replace(part, solid=True) if bare or (part.mesh and part.link not in solid) else part
            for part in link.parts
        ]


def _chain(root: Link, arm: list[Link], hand: Floats, gripper: Gripper | None) -> Chain:
    joints = [link.moving for link in arm]
    sliding = np.array([joint.sliding for joint in joints])
    speeds = np.array([joint.speed for joint in joints])
    return Chain(
        names=tuple(joint.name for joint in joints),
        origins=np.array([*(link.origin for link in arm), hand]),
        axes=np.array([joint.axis for joint in joints]),
        sliding=sliding,
        lower=np.array([joint.lower for joint in joints]),
        upper=np.array([joint.upper for joint in joints]),
        max_speed=np.where(
            speeds, speeds, SETTINGS.speed * np.where(sliding, METRES_PER_RADIAN, 1)
        ),
        gripper=gripper,
        shapes=_shapes(root, arm, gripper),
    )


def _shapes(root: Link, arm: list[Link], gripper: Gripper | None) -> tuple[Shape, ...]:
    """The solid parts, and the visible ones of a link that has no others."""
    poses = [arm[-1].poses({gripper.name: each}) for each in gripper.positions] if gripper else []
    shapes = []
    for index, link in enumerate(root.walk()):
        moving = np.array([each[link] for each in poses]) if index > len(arm) else None
        solid = {part.link for part in link.parts if part.solid}
        # What is only drawn between a gripper's fingers marks its working point.
        marked = bool(gripper and solid and link is arm[-1])
        shapes += [
            Shape(part.link, min(index, len(arm)), part.points, part.colour, moving)
            for part in link.parts
            if part.solid or not (marked or part.link in solid)
        ]
    return tuple(shapes)


def _summary(name: str, chain: Chain, hand: str, arm: list[Link], description: Description) -> str:
    held = "no gripper"
    if gripper := chain.gripper:
        held = (
            f"the gripper {gripper.name}, which opens from {gripper.closed:.3g} to "
            f"{gripper.open:.3g} ({1000 * gripper.width(gripper.open):.0f} mm)"
        )
    text = (
        f"{Path(name).name} has {len(chain.names)} joints from {chain.names[0]} to "
        f"{chain.names[-1]}, and {held}. The hand is "
        + (f"at {hand}." if hand else f"between the fingers of {arm[-1].name}.")
    )
    if faults := description.faults:
        return f"{text} {len(faults)} of its shapes are not guarded: {faults[0]}."
    if guessed := [link.name for link in arm[0].walk() if inertial_of(link).estimated]:
        text += f" Inertias are estimated for {', '.join(guessed)}."
    return text
