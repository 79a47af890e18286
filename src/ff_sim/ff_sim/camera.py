"""Pictures of an arm in a scene: from any viewpoint, and as the scene's own camera takes them."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from ff_description.chain import Chain
from ff_description.scene import TABLE_HALF_WIDTH, Camera, Scene
from ff_model.arrays import Floats
from ff_sim.renderer import Pixels, Renderer, Solid

_TABLE = np.array(list(product(*2 * [[-TABLE_HALF_WIDTH, TABLE_HALF_WIDTH]], [-0.04, 0])))
# A hand with no gripper has a mark: a disc between these heights above its frame.
_MARK_SIDES, _MARK_HEIGHTS = 24, (0.012, 0.016)
# Each frame's noise is cut from one long strip, at one of this many places.
_NOISE_PLACES, _NOISE_STRIDE = 65_521, 7_919


class SceneView:
    """Draws the table, the obstacles, the arm and the things. It needs no simulator.

    In each method, `positions` is the (joints,) of the chain, and then the gripper's if there is
    one. `poses` has each thing's (4, 4) pose; a thing that it lacks is not drawn. `camera` is
    the scene's own unless another is given.
    """

    def __init__(self, chain: Chain, scene: Scene) -> None:
        self._chain, self._scene = chain, scene
        self._solids = [Solid(shape.points, shape.colour) for shape in chain.shapes]
        if chain.gripper is None:
            rim = scene.hand_mark_radius * np.exp(
                1j * np.linspace(0, 2 * np.pi, _MARK_SIDES, False)
            )
            disc = np.array([[at.real, at.imag, z] for at in rim for z in _MARK_HEIGHTS])
            self._solids.append(Solid(disc, scene.hand_mark_colour))
        self._counts: dict[str, int] = {}
        for thing in (*scene.obstacles.values(), *scene.things.values()):
            self._solids += [Solid(piece, thing.colour) for piece in thing.outline]
            self._counts[thing.name] = len(thing.outline)

    def draw(
        self, positions: Floats, poses: Mapping[str, Floats], camera: Camera | None = None
    ) -> Pixels:
        """(height, width, 3) in RGB. The table is the background, since that is quickest."""
        placed = self._placed(positions, poses)
        return self._renderer.draw(camera or self._scene.camera, placed, self._scene.table_colour)

    def photograph(
        self, positions: Floats, poses: Mapping[str, Floats], frame: int, seed: int = 0
    ) -> Pixels:
        """What the scene's camera gives, with the noise of a frame's number and a seed.

        The arm has most of the faces, and nothing measures its edges, so it is drawn roughly.
        """
        scene, placed = self._scene, self._placed(positions, poses)
        image = self._renderer.draw(
            scene.camera, placed, scene.table_colour, len(self._chain.shapes)
        )
        flat, start = image.reshape(1, -1), frame * _NOISE_STRIDE % _NOISE_PLACES
        noise = _noise(image.size, scene.camera.noise, seed)
        brighter, darker = noise[:, None, start : start + image.size]
        cv2.subtract(cv2.add(flat, brighter, flat), darker, flat)
        return image

    def depth(
        self, positions: Floats, poses: Mapping[str, Floats], camera: Camera | None = None
    ) -> NDArray[np.float32]:
        """(height, width): metres along the camera's axis, or NaN beyond the table."""
        placed = np.concatenate([self._placed(positions, poses), [np.eye(4)]])
        return self._with_table.depth(camera or self._scene.camera, placed)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._solids)

    @cached_property
    def _with_table(self) -> Renderer:
        return Renderer([*self._solids, Solid(_TABLE, self._scene.table_colour)])

    def _placed(self, positions: Floats, poses: Mapping[str, Floats]) -> Floats:
        joints = len(self._chain.names)
        arm = self._chain.shape_frames(positions[:joints], *positions[joints:])
        if self._chain.gripper is None:
            arm = np.concatenate([arm, self._chain.frames(positions)[-1:]])
        known = {**poses, **{name: each.pose for name, each in self._scene.obstacles.items()}}
        # A pose of zeros shrinks a solid to nothing.
        rest = [known.get(name, np.zeros((4, 4))) for name in self._counts]
        counts = list(self._counts.values())
        return np.concatenate([arm, np.reshape(rest, (-1, 4, 4)).repeat(counts, axis=0)])


@lru_cache(maxsize=1)
def _noise(size: int, deviation: float, seed: int) -> Pixels:
    """What to add and what to take away. Fresh noise would take longer than the rest of a frame."""
    noise = np.random.default_rng(seed).standard_normal(size + _NOISE_PLACES, np.float32)
    return np.rint(255 * deviation * np.stack([noise, -noise])).clip(0, 255).astype(np.uint8)
