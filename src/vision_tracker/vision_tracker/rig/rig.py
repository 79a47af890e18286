"""What the tracker must know of a camera: the marks' colours, and where pixels are on the table."""

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ff_description.scene import Colour, Scene
from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.homography import TableHomography

FORMAT_VERSION = 1
"""Of the rig file."""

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
    """

    marks: dict[str, Mark] = field(default_factory=dict)
    table: TableHomography | None = None
    image_size: tuple[int, int] | None = None

    @classmethod
    def of_scene(cls, scene: Scene) -> "Rig":
        """The rig of the simulated camera, calibrated at the height of the object's top."""
        square = np.array([[0.1, 0], [0.2, 0], [0.2, 0.1], [0.1, 0.1]])
        pixels = scene.project(np.column_stack([square, np.full(4, scene.object_height)]))
        pixels_per_metre = np.linalg.norm(pixels[1] - pixels[0]) / 0.1

        def mark(colour: Colour, radius: float) -> Mark:
            return Mark.of_colour(colour, float(np.pi * (radius * pixels_per_metre) ** 2))

        marks = {
            "hand": mark(scene.hand_mark_colour, scene.hand_mark_radius),
            "object": mark(scene.object_colour, scene.object_radius),
        }
        return cls(
            marks, TableHomography((scene.camera_size[0], scene.camera_size[1]), pixels, square)
        )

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
