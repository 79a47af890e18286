"""The table scene that both simulators build."""

import math
from dataclasses import dataclass

import numpy as np
import yaml

from ff_description.chain import Chain, Floats
from ff_description.resources import shared_file

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Scene:
    """The values of urdf/scene.yaml, which explains them."""

    table_colour: Colour
    friction: float
    home: tuple[float, float]
    hand_height: float
    hand_mark_radius: float
    hand_mark_colour: Colour
    object_start: tuple[float, float]
    object_radius: float
    object_height: float
    object_mass: float
    object_colour: Colour
    camera_position: tuple[float, float, float]
    camera_field_of_view: float
    camera_size: tuple[int, int]
    camera_rate: float
    camera_noise: float

    @classmethod
    def load(cls) -> "Scene":
        """The shipped scene."""
        return cls(
            **yaml.safe_load(shared_file("ff_description", "urdf", "scene.yaml").read_bytes())
        )

    def home_pose(self, chain: Chain) -> Floats:
        """The (joints,) positions that put an arm's hand at home, upright."""
        # Most users of a scene need no kinematics, which take long to import.
        from ff_description.kinematics import InverseKinematics

        middle = (chain.lower + chain.upper) / 2
        return InverseKinematics(chain).reach(np.array([*self.home, self.hand_height]), middle)

    def project(self, points: Floats) -> Floats:
        """The image's (..., 2) columns and rows of (..., 3) points in space, in metres."""
        focal = self.camera_size[0] / 2 / math.tan(self.camera_field_of_view / 2)
        offset = points - self.camera_position
        centre = (np.array(self.camera_size) - 1) / 2
        return centre + focal * offset[..., 1::-1] / offset[..., 2:]
