"""What the tracker must know of a camera: the marks' colours, and where pixels are on the table."""

import colorsys
from dataclasses import dataclass

import cv2
import numpy as np

from ff_description.scene import Colour, Scene
from ff_model.arrays import Floats


@dataclass(frozen=True)
class Mark:
    """How a mark looks: hue in degrees, saturation and value from 0 to 1, area in pixels."""

    hue: float
    saturation: float
    value: float
    area: float


@dataclass(frozen=True)
class Rig:
    """`homography` takes (column, row, 1) in an image of `image_size` to metres on the table."""

    marks: dict[str, Mark]
    image_size: tuple[int, int]
    homography: Floats

    @classmethod
    def of_scene(cls, scene: Scene) -> "Rig":
        """The rig of the simulated camera, calibrated at the height of the object's top."""
        square = np.array([[0, 0], [0.1, 0], [0.1, 0.1], [0, 0.1]])
        pixels = scene.project(np.column_stack([square, np.full(4, scene.object_height)]))
        pixels_per_metre = np.linalg.norm(pixels[1] - pixels[0]) / 0.1

        def mark(colour: Colour, radius: float) -> Mark:
            hue, saturation, value = colorsys.rgb_to_hsv(*colour)
            return Mark(
                360 * hue, saturation, value, float(np.pi * (radius * pixels_per_metre) ** 2)
            )

        marks = {
            "hand": mark(scene.hand_mark_colour, scene.hand_mark_radius),
            "object": mark(scene.object_colour, scene.object_radius),
        }
        homography = np.asarray(cv2.findHomography(pixels, square)[0], float)
        return cls(marks, (scene.camera_size[0], scene.camera_size[1]), homography)

    def on_table(self, pixel: Floats) -> Floats:
        """The x and y on the table of a column and row."""
        x, y, scale = self.homography @ [*pixel, 1]
        return np.array([x, y]) / scale
