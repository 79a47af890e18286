"""Reading a URDF or a xacro file, and its kinematic chain.

MuJoCo's reader is not used here: it drops the velocity limits, which the safety layer needs.
"""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ff_description.chain import Chain, Floats, cross_matrix
from ff_description.errors import DescriptionError


def read_urdf(path: Path) -> ElementTree.Element:
    """The element `robot`, with any xacro in it expanded, whatever the file is called."""
    try:
        robot = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise DescriptionError(f"Cannot read the URDF {path}: {error}.") from error
    if not any("xacro" in element.tag for element in robot.iter()):
        return robot
    from ff_description.xacro_files import expand

    return ElementTree.fromstring(expand(path))


def read_chain(path: Path, hand_link: str = "hand") -> Chain:
    """The chain from the URDF's root to `hand_link`. No mesh is opened.

    Raises DescriptionError with the cause if the file has no usable chain.
    """
    robot = read_urdf(path)
    joint_above = {_text(joint, "child", "link"): joint for joint in robot.findall("joint")}
    if hand_link not in joint_above:
        links = ", ".join(joint_above) or "none"
        raise DescriptionError(f"{path} has no link {hand_link!r} for a hand. It has: {links}.")
    joints: list[ElementTree.Element] = []
    link = hand_link
    while link in joint_above:
        joints.insert(0, joint_above.pop(link))
        link = _text(joints[0], "parent", "link")
    try:
        return _chain(joints)
    except ValueError as error:
        raise DescriptionError(f"The URDF {path} cannot be used: {error}.") from error


def _chain(joints: list[ElementTree.Element]) -> Chain:
    origins, moving = [np.eye(4)], []
    for joint in joints:
        origins[-1] = origins[-1] @ _origin(joint)
        if joint.get("type") != "fixed":
            moving.append(joint)
            origins.append(np.eye(4))
    if not moving:
        raise ValueError("no joint moves the hand")
    axes = np.array([_vector(joint, "axis", "xyz", "1 0 0") for joint in moving])
    lower, upper, max_speed = np.array([_limits(joint) for joint in moving]).T
    return Chain(
        names=tuple(joint.get("name", "") for joint in moving),
        origins=np.array(origins),
        axes=axes / np.linalg.norm(axes, axis=1, keepdims=True),
        sliding=np.array([joint.get("type") == "prismatic" for joint in moving]),
        lower=lower,
        upper=upper,
        max_speed=max_speed,
    )


def _limits(joint: ElementTree.Element) -> tuple[float, float, float]:
    name, kind = joint.get("name"), joint.get("type")
    if kind not in ("revolute", "prismatic", "continuous"):
        raise ValueError(f"{name} is {kind}, which an arm's joint cannot be")
    if kind == "continuous":
        lower, upper, speed = -math.inf, math.inf, float(_text(joint, "limit", "velocity", "inf"))
    else:
        keys = ("lower", "upper", "velocity")
        lower, upper, speed = (float(_text(joint, "limit", key, "0")) for key in keys)
    if not (lower < upper and speed > 0):
        raise ValueError(f"{name} needs a lower limit below its upper one, and a velocity above 0")
    return lower, upper, speed


def _origin(joint: ElementTree.Element) -> Floats:
    frame = np.eye(4)
    frame[:3, 3] = _vector(joint, "origin", "xyz", "0 0 0")
    for axis, angle in zip(np.eye(3), _vector(joint, "origin", "rpy", "0 0 0"), strict=True):
        k = cross_matrix(axis)
        turn = np.eye(3) + math.sin(angle) * k + (1 - math.cos(angle)) * k @ k
        frame[:3, :3] = turn @ frame[:3, :3]
    return frame


def _vector(joint: ElementTree.Element, tag: str, key: str, default: str) -> Floats:
    vector = np.array(_text(joint, tag, key, default).split(), dtype=float)
    if (
        vector.shape != (3,)
        or not np.isfinite(vector).all()
        or (tag == "axis" and not vector.any())
    ):
        raise ValueError(f"the {tag} of {joint.get('name')} has a bad {key}")
    return vector


def _text(joint: ElementTree.Element, tag: str, key: str, default: str = "") -> str:
    element = joint.find(tag)
    return default if element is None else element.get(key, default)
