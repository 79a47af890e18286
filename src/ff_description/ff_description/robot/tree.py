"""A robot as every format describes it: a tree of links, each with its joint, mass and parts."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ff_description.chain import Floats
from ff_description.robot.parts import Part
from ff_description.transforms import frame_of, turn_about


class Mimic(NamedTuple):
    """A joint that stands at `multiplier` times its leader's position, plus `offset`."""

    leader: str
    multiplier: float
    offset: float


@dataclass(frozen=True)
class Joint:
    """A hinge or a slide, in SI units. A `speed` or `effort` of 0 is not known.

    `driven` says that the file gives it a motor, and `fault` why it could not serve in an arm.
    """

    name: str
    sliding: bool
    axis: Floats
    lower: float = -math.inf
    upper: float = math.inf
    speed: float = 0.0
    effort: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    mimic: Mimic | None = None
    driven: bool = False
    fault: str = ""

    @property
    def limited(self) -> bool:
        """Whether it has a stroke with two ends."""
        return not self.fault and 0 < self.upper - self.lower < math.inf

    def motion(self, positions: Mapping[str, float]) -> Floats:
        """Its (4, 4) transform. Unless `positions` has it or its leader, it rests near 0."""
        position = positions.get(self.name, min(max(0.0, self.lower), self.upper))
        if self.mimic and self.mimic.leader in positions:
            position = self.mimic.multiplier * positions[self.mimic.leader] + self.mimic.offset
        if self.sliding:
            return frame_of(position * self.axis)
        return frame_of(np.zeros(3), turn_about(self.axis, position))


@dataclass(eq=False)
class Link:
    """A rigid body. Its frame is its joint's, and lies at `origin` in its parent's.

    `moments` is the (4, 4) integral of (x, y, z, 1) times its transpose over the mass, so bodies
    add. `frames` has the named (4, 4) frames that it carries, such as the links merged into it.
    """

    name: str
    origin: Floats = field(default_factory=lambda: np.eye(4))
    joint: Joint | None = None
    moments: Floats = field(default_factory=lambda: np.zeros((4, 4)))
    parts: list[Part] = field(default_factory=list)
    frames: dict[str, Floats] = field(default_factory=dict)
    children: list["Link"] = field(default_factory=list)

    @property
    def moving(self) -> Joint:
        """The joint of a link that has one."""
        assert self.joint is not None
        return self.joint

    def walk(self) -> Iterator["Link"]:
        """This link and all that hang from it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def path_to(self, link: "Link") -> list["Link"]:
        """The links from below this one down to `link`, which must hang from it."""
        if link is self:
            return []
        child = next(child for child in self.children if link in child.walk())
        return [child, *child.path_to(link)]

    def poses(self, positions: Mapping[str, float]) -> dict["Link", Floats]:
        """The (4, 4) frame in this one of each link that hangs from it."""
        poses: dict[Link, Floats] = {self: np.eye(4)}
        for parent in self.walk():
            for child in parent.children:
                poses[child] = poses[parent] @ child.origin @ child.moving.motion(positions)
        return poses

    def merged(self, moves: Callable[[Joint], bool] = lambda _: True) -> "Link":
        """A copy in which every link has a joint that `moves`. Others become part of a parent."""
        body = Link(self.name, self.origin, self.joint)

        def absorb(link: Link, pose: Floats) -> None:
            body.moments = body.moments + pose @ link.moments @ pose.T
            body.parts += [replace(part, pose=pose @ part.pose) for part in link.parts]
            frames = {link.name: np.eye(4), **link.frames}
            body.frames |= {name: pose @ frame for name, frame in frames.items()}
            for child in link.children:
                origin = pose @ child.origin
                if child.joint and moves(child.joint):
                    body.children.append(replace(child.merged(moves), origin=origin))
                else:
                    absorb(child, origin @ child.joint.motion({}) if child.joint else origin)

        absorb(self, np.eye(4))
        return body


class Description(NamedTuple):
    """What a reader makes of a file.

    Attributes:
        root: The link from which all others hang.
        faults: Why some meshes could not be read. A real arm can do without them.
        urdf: The text for viewers, with its meshes found, if the file is a URDF.
        linkage: Finds the joints that follow a given one, if the format does not simply say.
    """

    root: Link
    faults: list[str]
    urdf: str = ""
    linkage: Callable[[Joint], dict[str, Mimic]] = lambda _: {}
