"""Writing a robot's tree for the simulators: as MuJoCo's MjSpec, and as a URDF for Gazebo."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ff_description.chain import METRES_PER_RADIAN, Floats
from ff_description.mujoco_bodies import placed
from ff_description.robot.inertia import inertial_of
from ff_description.robot.parts import Part
from ff_description.robot.settings import SETTINGS
from ff_description.robot.tree import Joint, Link
from ff_description.transforms import transformed

_HIDDEN_GROUP = 3
# Geared fingers are rigidly linked, so the equality is as stiff as a 2 ms step allows.
_MIMIC_SOLREF, _MIMIC_SOLIMP = [0.004, 1.0], [0.999, 0.9999, 0.001, 0.5, 2]
# N m or N. A URDF must state an effort, and this one is high enough to limit nothing.
_ANY_EFFORT = 1000.0


def mujoco_spec(root: Link, palm: Link, hand: Floats) -> Any:
    """The MjSpec, with a site `hand` at that (4, 4) frame of the palm."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    parents = {root: spec.worldbody}
    for link in root.walk():
        mass, centre, inertia, _ = inertial_of(link)
        name = "robot_base" if link.name == "world" else link.name
        body = parents[link].add_body(name=name, **placed(link.origin), mass=mass, ipos=centre)
        body.fullinertia = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        body.explicitinertial = True
        parents |= dict.fromkeys(link.children, body)
        if link.joint:
            _add_joint(spec, body, link.joint)
        for part in link.parts:
            _add_geom(spec, body, part)
        if link is palm:
            body.add_site(name="hand", **placed(hand), group=_HIDDEN_GROUP)
    return spec


def _add_joint(spec: Any, body: Any, joint: Joint) -> None:
    kind = mujoco.mjtJoint.mjJNT_SLIDE if joint.sliding else mujoco.mjtJoint.mjJNT_HINGE
    added = body.add_joint(name=joint.name, type=kind, axis=joint.axis)
    added.damping[0], added.frictionloss = joint.damping, joint.friction
    added.actfrcrange = [-joint.effort, joint.effort]
    if joint.mimic:
        leader, multiplier, offset = joint.mimic
        equality = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=joint.name, name2=leader)
        equality.objtype = mujoco.mjtObj.mjOBJ_JOINT
        equality.data[:5] = [offset, multiplier, 0, 0, 0]
        equality.solref, equality.solimp = _MIMIC_SOLREF, _MIMIC_SOLIMP
    elif joint.limited:
        added.range = [joint.lower, joint.upper]


def _add_geom(spec: Any, body: Any, part: Part) -> None:
    geom = body.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{part.kind.upper()}"),
        **placed(part.pose),
        rgba=[*part.colour, 1],
        # The hulls of a maker's links overlap at rest, so the arm must not collide with itself.
        contype=int(part.solid),
        conaffinity=0,
        group=0 if part.seen else _HIDDEN_GROUP,
    )
    if part.mesh:
        geom.meshname = f"robot_hull{len(spec.meshes)}"
        spec.add_mesh(name=geom.meshname, uservert=part.mesh.corners.ravel())
    else:
        geom.size = part.size


def urdf_element(root: Link, folder: Path) -> Element:
    """The element `robot`, fixed to a link `world`. Hulls are written to `folder` as STL files."""
    robot = Element("robot", name="arm")
    SubElement(robot, "link", name="world")
    parents = {root: "world"}
    for number, link in enumerate(root.walk()):
        name = "robot_base" if link.name == "world" else link.name
        parents |= dict.fromkeys(link.children, name)
        element = SubElement(robot, "link", name=name)
        mass, centre, inertia, _ = inertial_of(link)
        inertial = SubElement(element, "inertial")
        _add(inertial, "origin", xyz=centre)
        _add(inertial, "mass", value=mass)
        keys = {f"i{'xyz'[i]}{'xyz'[j]}": inertia[i, j] for i in range(3) for j in range(i, 3)}
        _add(inertial, "inertia", **keys)
        for index, part in enumerate(link.parts):
            _add_shapes(element, part, folder.absolute() / f"hull{number}_{index}.stl")
        _add_urdf_joint(robot, link, parents[link], name)
    return robot


def _add_urdf_joint(robot: Element, link: Link, parent: str, child: str) -> None:
    element = SubElement(robot, "joint", name="robot_mount", type="fixed")
    SubElement(element, "parent", link=parent)
    SubElement(element, "child", link=child)
    _add_origin(element, link.origin)
    if (joint := link.joint) is None:
        return
    kind = "prismatic" if joint.sliding else "revolute" if joint.limited else "continuous"
    element.attrib |= {"name": joint.name, "type": kind}
    _add(element, "axis", xyz=joint.axis)
    _add(element, "dynamics", damping=joint.damping, friction=joint.friction)
    speed = joint.speed or SETTINGS.speed * (METRES_PER_RADIAN if joint.sliding else 1)
    ends = {"lower": joint.lower, "upper": joint.upper} if joint.limited else {}
    _add(element, "limit", **ends, velocity=speed, effort=joint.effort or _ANY_EFFORT)
    if mimic := joint.mimic:
        added = _add(element, "mimic", multiplier=mimic.multiplier, offset=mimic.offset)
        added.set("joint", mimic.leader)


def _add_shapes(link: Element, part: Part, file: Path) -> None:
    radius, length = part.size[0], 2 * part.size[1]
    geometry = Element("geometry")
    if part.kind == "box":
        _add(geometry, "box", size=2 * part.size)
    elif part.kind == "cylinder":
        _add(geometry, "cylinder", radius=radius, length=length)
    elif part.kind == "sphere":
        _add(geometry, "sphere", radius=radius)
    else:
        import trimesh

        corners = transformed(np.linalg.inv(part.pose), part.points)
        trimesh.convex.convex_hull(corners).export(file)
        SubElement(geometry, "mesh", filename=file.as_uri())
    for tag in ["visual"] * part.seen + ["collision"] * part.solid:
        holder = SubElement(link, tag)
        _add_origin(holder, part.pose)
        holder.append(geometry)
        if tag == "visual":
            _add(SubElement(holder, "material", name=file.stem), "color", rgba=[*part.colour, 1])


def _add_origin(parent: Element, frame: Floats) -> None:
    """With the yaw taken out first, the other angles are sound at a pitch of 90 degrees too."""
    yaw = np.arctan2(frame[1, 0], frame[0, 0])
    x, y = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) @ frame[:2, :3]
    angles = [np.arctan2(-y[2], y[1]), np.arctan2(-frame[2, 0], x[0]), yaw]
    _add(parent, "origin", xyz=frame[:3, 3], rpy=angles)


def _add(parent: Element, tag: str, **numbers: ArrayLike) -> Element:
    words = {key: " ".join(f"{v:.9g}" for v in np.ravel(value)) for key, value in numbers.items()}
    return SubElement(parent, tag, words)
