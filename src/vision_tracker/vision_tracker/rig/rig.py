"""What the tracker must know: how the things look, and where the camera's pixels are."""

import colorsys
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from ff_description.scene import Colour, Scene
from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.camera import PinholeCamera
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.things import Marker, Platform, Solid, platforms_of

FORMAT_VERSION = 2
"""Of the rig file. A rig of flat marks alone is still written as format 1."""

PALEST = 0.12
"""Below this saturation, a hue is mostly noise."""

_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_AXES = ("x", "y", "z", "qx", "qy", "qz", "qw")

MARK_FIELDS = {
    "hue": (0.0, 360.0, "in degrees"),
    "saturation": (0.05, 1.0, "from 0 to 1"),
    "value": (0.05, 1.0, "from 0 to 1"),
    "area": (1.0, 1e8, "in pixels, when nothing hides it"),
    "hue_tolerance": (1.0, 45.0, "in degrees, each way"),
}
"""The least and the greatest value of each field of a mark, and its unit."""


@dataclass(frozen=True)
class Mark:
    """A mark's colour in HSV, and its size. Raises InputError outside the ranges of MARK_FIELDS."""

    hue: float
    saturation: float
    value: float
    area: float
    hue_tolerance: float = 12.0

    def __post_init__(self) -> None:
        for name, (low, high, _) in MARK_FIELDS.items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low:g} to {high:g}")

    @classmethod
    def of_colour(cls, rgb: Iterable[float], area: float) -> "Mark":
        """From red, green and blue, each from 0 to 1, and an area in pixels."""
        hue, saturation, value = colorsys.rgb_to_hsv(*map(float, rgb))
        return cls(hue=360 * hue, saturation=saturation, value=value, area=float(area))


@dataclass(frozen=True)
class Rig:
    """A camera's calibration.

    Attributes:
        marks: How each mark looks, by its name.
        table: The map from pixels to metres. Without one, places are in pixels.
        image_size: The width and the height of the image that was last calibrated in.
        camera: Its lens and its pose. Without them, only x and y are given.
        solids: The shapes of the marks that are whole things, and not flat patches.
        markers: The things that carry printed markers.
        topics: The things that another tracker sees, and its PoseStamped topic for each.
        platforms: What things may rest on, besides the table and each other.
        base_frame: The name of the arm's base in `topics` and in tf, if it is an unusual one.
    """

    marks: dict[str, Mark] = field(default_factory=dict)
    table: TableHomography | None = None
    image_size: tuple[int, int] | None = None
    camera: PinholeCamera | None = None
    solids: dict[str, Solid] = field(default_factory=dict)
    markers: dict[str, Marker] = field(default_factory=dict)
    topics: dict[str, str] = field(default_factory=dict)
    platforms: tuple[Platform, ...] = ()
    base_frame: str = ""

    def __post_init__(self) -> None:
        names = [*self.marks, *self.markers, *self.topics]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{twice} may be in only one of marks, markers and topics")
        if bad := [topic for topic in self.topics.values() if not _TOPIC.fullmatch(topic)]:
            raise InputError(f"{bad[0]!r} is not the name of a ROS topic")
        if colourless := next((name for name in self.solids if name not in self.marks), None):
            raise InputError(f"the solid {colourless} needs its colour among the marks")

    @classmethod
    def of_scene(cls, scene: Scene) -> "Rig":
        """The rig of the simulated camera, which knows each thing's colour and shape.

        The shipped puck is a flat mark, as is the paddle that pushes it. Raises InputError if a
        thing is grey, or looks the same as another.
        """
        if scene.name == "puck":
            return cls._of_puck(scene)
        size, things = scene.camera.size, scene.things
        camera = PinholeCamera(
            Lens.pinhole(scene.camera.matrix[0, 0].item(), size), scene.camera.pose
        )
        marks = {}
        for name, thing in things.items():
            scale = camera.lens.matrix[0] / np.linalg.norm(thing.place - camera.position)
            if colorsys.rgb_to_hsv(*thing.colour)[1] < PALEST:
                raise InputError(
                    f"The camera cannot track {name}, which is grey. Give it a colour."
                )
            marks[name] = Mark.of_colour(thing.colour, np.sort(thing.size * scale)[1:].prod())
        solids = {name: Solid.of(thing) for name, thing in things.items()}
        for a, b in combinations(things, 2):
            apart = abs(math.remainder(marks[a].hue - marks[b].hue, 360))
            if solids[a] == solids[b] and apart < 1.5 * marks[a].hue_tolerance:
                raise InputError(f"The camera cannot tell {a} from {b}. Give them other hues.")
        return cls(marks, camera.table(size), size, camera, solids, platforms=platforms_of(scene))

    @classmethod
    def _of_puck(cls, scene: Scene) -> "Rig":
        """The table is mapped at the height of the puck's top."""
        square, puck = np.array([[0.1, 0], [0.2, 0], [0.2, 0.1], [0.1, 0.1]]), scene.thing()
        pixels = scene.camera.project(np.column_stack([square, np.full(4, puck.size[2])]))
        pixels_per_metre = np.linalg.norm(pixels[1] - pixels[0]) / 0.1

        def mark(colour: Colour, radius: float) -> Mark:
            return Mark.of_colour(colour, float(np.pi * (radius * pixels_per_metre) ** 2))

        marks = {
            "hand": mark(scene.hand_mark_colour, scene.hand_mark_radius),
            puck.name: mark(puck.colour, puck.radius),
        }
        return cls(marks, TableHomography(scene.camera.size, pixels, square))

    @property
    def lens(self) -> Lens | None:
        """The camera's, or else that of the table's map."""
        return self.camera.lens if self.camera else self.table.lens if self.table else None

    @property
    def needs_images(self) -> bool:
        """Whether any thing is seen by our own camera."""
        return bool(self.marks or self.markers)

    @property
    def in_metres(self) -> bool:
        """Whether no place is in pixels."""
        return self.table is not None or not self.needs_images

    @property
    def symmetries(self) -> dict[str, int]:
        """How many times each solid looks the same in one turn, or 0 if it is round."""
        return {name: solid.symmetry for name, solid in self.solids.items()}

    @property
    def dimensions(self) -> dict[str, int]:
        """Each thing's number of channels: 2 for x and y, 3 with z, or 7 with a quaternion too."""
        counts = dict.fromkeys([*self.marks, *self.markers], 2)
        if self.camera is not None:
            counts |= {name: 7 if turns else 3 for name, turns in self.symmetries.items()}
            counts |= dict.fromkeys(self.markers, 7)
        return counts | dict.fromkeys(self.topics, 7)

    @property
    def channels(self) -> tuple[str, ...]:
        """`cube_x`, `cube_y` and so on."""
        return tuple(
            f"{n}_{axis}" for n, count in self.dimensions.items() for axis in _AXES[:count]
        )

    def without(self, name: str) -> "Rig":
        """This rig, less one thing."""
        kept: dict[str, Any] = {
            kind: {other: thing for other, thing in getattr(self, kind).items() if other != name}
            for kind in ("marks", "solids", "markers", "topics")
        }
        return replace(self, **kept)

    def require_size(self, size: tuple[int, int]) -> None:
        """Raise InputError if the table was mapped in images of another width and height."""
        if self.table is not None and size != self.table.image_size:
            (width, height), (own_width, own_height) = size, self.table.image_size
            raise InputError(
                f"the image has {width} x {height} pixels, "
                f"but the rig was calibrated for {own_width} x {own_height}"
            )

    def places(self, pixels: Floats) -> Floats:
        """(n, 2) columns and rows as x and y in metres, or unchanged if the rig has no table."""
        return pixels if self.table is None else self.table.metres_at(pixels)
