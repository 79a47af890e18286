"""What the tracker must know of a camera: the marks' colours, and where pixels are on the table."""

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ff_description.scene import Colour, Scene
from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.homography import TableHomography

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
    """How a mark looks. Raises InputError if a field is outside its range in MARK_FIELDS."""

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
        """From red, green and blue, each from 0 to 1."""
        hue, saturation, value = colorsys.rgb_to_hsv(*map(float, rgb))
        return cls(360 * hue, saturation, value, float(area))


@dataclass(frozen=True)
class Rig:
    """Until it has a `table`, places are in pixels. `image_size` is the last calibration's."""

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
            raise InputError(
                "the image has {} x {} pixels, but the rig was calibrated for {} x {}".format(
                    *size, *self.table.image_size
                )
            )

    def places(self, pixels: Floats) -> Floats:
        """What tracks say of these columns and rows, (n, 2)."""
        return pixels if self.table is None else self.table.metres_at(pixels)
