"""Reading a URDF. MuJoCo's reader drops the speed limits, and opens neither packages nor COLLADA.

Faults of the file raise ValueError.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

import numpy as np

from ff_description.chain import Floats
from ff_description.robot.files import find_mesh, read_mesh
from ff_description.robot.inertia import moments_of
from ff_description.robot.parts import Mesh, Part, link_parts
from ff_description.robot.settings import SETTINGS
from ff_description.robot.tree import Description, Joint, Link, Mimic
from ff_description.transforms import frame_of, turn_about


def parse_xml(text: str) -> Element:
    """As ROS reads it: a prefix is part of a name, and need not be declared. Raises ValueError."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(f"it is not XML: {error}") from error
    return builder.close()


def read_urdf(robot: Element, path: Path) -> Description:
    """The tree of the element `robot`, whose meshes are looked for from `path`."""
    joints = robot.findall("joint")
    for tag in ("link", "joint"):
        for name, count in Counter(each.get("name") for each in robot.findall(tag)).items():
            if count > 1 or not name:
                raise ValueError(
                    f"it has two {tag}s called {name}" if name else f"a {tag} has no name"
                )
    ends = [[_text(joint, end, "link") for end in ("parent", "child")] for joint in joints]
    links = {name: Link(name) for pair in ends for name in pair}
    if not 0 < len(links) <= SETTINGS.most_links:
        raise ValueError(
            f"it has over {SETTINGS.most_links} links" if links else "it has no joints"
        )
    roots = dict(links)
    for joint, (parent, child) in zip(joints, ends, strict=True):
        if not (parent and child and child in roots):
            raise ValueError(f"{joint.get('name')} needs a parent, and a child of its own")
        links[child].origin, links[child].joint = _origin(joint, joint), _joint(joint)
        links[parent].children.append(roots.pop(child))
    if len(roots) != 1 or len(list((root := next(iter(roots.values()))).walk())) < len(links):
        found = f"hang from {' and '.join(roots)}" if len(roots) > 1 else "form a loop"
        raise ValueError(f"its links {found}, and must hang from one")

    shapes = _ShapeReader(robot, path)
    for element in robot.findall("link"):
        if link := links.get(element.attrib["name"]):
            link.moments, link.parts = _moments(element), shapes.parts(element)
    return Description(root, shapes.faults, tostring(robot, "unicode"))


def _joint(joint: Element) -> Joint | None:
    name, kind = joint.attrib["name"], joint.get("type")
    if kind == "fixed":
        return None
    if kind not in ("revolute", "prismatic", "continuous"):
        fault = f"{name} is {kind}, which an arm's joint cannot be"
        return Joint(name, False, np.eye(3)[0], fault=fault)

    def number(tag: str, key: str, default: str = "0") -> float:
        return float(_numbers(joint.find(tag), key, default, joint)[0])

    axis = _numbers(joint.find("axis"), "xyz", "1 0 0", joint)
    if not axis.any():
        raise ValueError(f"the axis of {name} has no direction")
    lower, upper = -math.inf, math.inf
    if kind != "continuous":
        lower, upper = number("limit", "lower"), number("limit", "upper")
    mimic = None
    if leader := _text(joint, "mimic", "joint"):
        mimic = Mimic(leader, number("mimic", "multiplier", "1"), number("mimic", "offset"))
    return Joint(
        name,
        sliding=kind == "prismatic",
        axis=axis / np.linalg.norm(axis),
        lower=lower,
        upper=upper,
        speed=abs(number("limit", "velocity")),
        effort=abs(number("limit", "effort")),
        damping=abs(number("dynamics", "damping")),
        friction=abs(number("dynamics", "friction")),
        mimic=mimic,
        fault="" if lower < upper or mimic else f"{name} needs a lower limit below its upper one",
    )


def _moments(link: Element) -> Floats:
    """Zeros if the link has no mass or an unreadable one, so that it gets an estimate."""
    try:
        inertial = link.findall("inertial")[0]
        mass = _numbers(inertial.find("mass"), "value", "0", link)[0]
        keys = [f"i{min(row, column)}{max(row, column)}" for row in "xyz" for column in "xyz"]
        inertia = np.array([_numbers(inertial.find("inertia"), key, "0", link) for key in keys])
        return moments_of(mass, inertia.reshape(3, 3), _origin(inertial, link))
    except (IndexError, ValueError):
        return np.zeros((4, 4))


class _ShapeReader:
    """Finds every mesh, but reads only those that are used, and each of them once."""

    def __init__(self, robot: Element, path: Path) -> None:
        self.faults: list[str] = []
        self._colours = {
            material.get("name"): colour
            for material in robot.iter("material")
            if (colour := material.find("color")) is not None
        }
        self._find = cache(lambda address: find_mesh(address, path))
        self._read = cache(lambda file, scale: read_mesh(file, np.array(scale)))

    def parts(self, link: Element) -> list[Part]:
        """The link's parts, without those whose mesh is in `faults`."""
        parts = []
        for part in link_parts(*(list(self._parts(link, tag)) for tag in ("visual", "collision"))):
            try:
                parts.append(replace(part, mesh=self._mesh(part)) if part.kind == "mesh" else part)
            except ValueError as error:
                self.faults.append(str(error))
        return parts

    def _mesh(self, part: Part) -> Mesh:
        if not (file := self._find(part.file)):
            advice = ". Source the workspace that has it" * part.file.startswith("package:")
            raise ValueError(f"the mesh {part.file} is not found{advice}")
        return self._read(file, tuple(part.size))

    def _parts(self, link: Element, tag: str) -> Iterator[Part]:
        for holder in link.findall(tag):
            for shape in holder.findall("geometry/*")[:1]:
                address, colour = shape.get("filename", ""), holder.find("material/color")
                if colour is None:
                    colour = self._colours.get(_text(holder, "material", "name"))
                part = Part(
                    link.attrib["name"], shape.tag, _size(shape, link), _origin(holder, link)
                )
                if colour is not None and len(colour.get("rgba", "").split()) == 4:
                    rgba = _numbers(colour, "rgba", "0 0 0 1", link).clip(0, 1)
                    part = replace(part, colour=tuple(rgba[:3].tolist()))
                if address and (file := self._find(address)):
                    shape.set("filename", file.resolve().as_uri())
                # An exporter leaves a shape of no size where a link has none.
                if part.size[: {"sphere": 1, "box": 3, "mesh": 3}.get(part.kind, 2)].all():
                    yield replace(part, file=address)


def _size(shape: Element, link: Element) -> Floats:
    """As `Part` has it, or a mesh's scale."""
    if shape.tag == "mesh":
        return _numbers(shape, "scale", "1 1 1", link)
    if shape.tag == "box":
        return np.abs(_numbers(shape, "size", "0 0 0", link)) / 2
    if shape.tag not in ("sphere", "cylinder", "capsule"):
        raise ValueError(f"{link.get('name')} has the unknown shape {shape.tag}")
    radius, length = (_numbers(shape, key, "0", link)[0] for key in ("radius", "length"))
    return np.abs([radius, length / 2, 0])


def _origin(holder: Element, owner: Element) -> Floats:
    place, angles = (_numbers(holder.find("origin"), k, "0 0 0", owner) for k in ("xyz", "rpy"))
    roll, pitch, yaw = map(turn_about, np.eye(3), angles)
    return frame_of(place, yaw @ pitch @ roll)


def _numbers(element: Element | None, key: str, default: str, owner: Element) -> Floats:
    """As many finite numbers as `default` has."""
    if element is None or not (text := element.get(key, "").strip()):
        return np.array(default.split(), float)
    try:
        numbers = np.array(text.split(), float)
        if len(numbers) == len(default.split()) and np.isfinite(numbers).all():
            return numbers
    except ValueError:
        pass
    raise ValueError(f'the {element.tag} of {owner.get("name")} has a bad {key}, "{text}"')


def _text(parent: Element, tag: str, key: str) -> str:
    element = parent.find(tag)
    return "" if element is None else element.get(key, "")
