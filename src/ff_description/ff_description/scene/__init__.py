"""The table scene: its things, obstacles and camera. docs/scenes.md explains its file."""

from ff_description.scene.camera import Camera
from ff_description.scene.reading import TABLE_HALF_WIDTH
from ff_description.scene.scene import Scene
from ff_description.scene.things import Colour, Thing, upright

__all__ = ["TABLE_HALF_WIDTH", "Camera", "Colour", "Scene", "Thing", "upright"]
