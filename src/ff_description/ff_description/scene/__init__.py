"""The table scene: its things, obstacles and camera. docs/scenes.md explains its file."""

from ff_description.scene.camera import Camera
from ff_description.scene.scene import Scene
from ff_description.scene.things import Colour, Thing, upright

__all__ = ["Camera", "Colour", "Scene", "Thing", "upright"]
