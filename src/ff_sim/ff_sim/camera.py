"""The camera above the MuJoCo table, drawn with OpenCV so that it needs no OpenGL."""

from functools import lru_cache
from itertools import product

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray

from ff_model.arrays import Floats
from ff_sim.world import MujocoWorld

Pixels = NDArray[np.uint8]

_SUBPIXEL_BITS = 4
# The noise repeats after this many frames.
_NOISE_FRAMES = 16
_RIM = np.linspace(0, 2 * np.pi, 24, endpoint=False)


class OverheadCamera:
    """Draws a world's boxes and cylinders from the lowest to the highest, so the arm hides things.

    `seed` seeds the noise of the pixels.
    """

    def __init__(self, world: MujocoWorld, seed: int = 0) -> None:
        self._world, model, scene = world, world.model, world.scene
        outlines = {i: _outline(model.geom(i)) for i in range(model.ngeom)}
        # A URDF's collision shapes have no colour of their own, and are not seen.
        self._outlines = {
            i: points
            for i, points in outlines.items()
            if len(points) and (model.geom_contype[i] == 0 or model.geom(i).name == "object")
        }
        self._colours = (255 * model.geom_rgba[:, :3]).tolist()
        shape = (scene.camera.size[1], scene.camera.size[0], 3)
        self._table = np.full(shape, 255 * np.array(scene.table_colour), np.uint8)
        self._noise = _noise(shape, scene.camera.noise, seed)

    def render(self) -> Pixels:
        """The image of the world's present state: (height, width, 3) in RGB."""
        data, scene = self._world.data, self._world.scene
        placed = {
            i: points @ data.geom_xmat[i].reshape(3, 3).T + data.geom_xpos[i]
            for i, points in self._outlines.items()
        }
        image = self._table.copy()
        for i in sorted(placed, key=lambda i: placed[i][:, 2].max()):
            pixels = np.rint(scene.camera.project(placed[i]) * 2**_SUBPIXEL_BITS).astype(np.int32)
            hull = cv2.convexHull(pixels)
            cv2.fillConvexPoly(image, hull, self._colours[i], cv2.LINE_AA, _SUBPIXEL_BITS)
        noisy = cv2.add(image, self._noise[self._world.frame % _NOISE_FRAMES], dtype=cv2.CV_8U)
        return np.asarray(noisy, np.uint8)


@lru_cache(maxsize=1)
def _noise(shape: tuple[int, int, int], deviation: float, seed: int) -> NDArray[np.int16]:
    """Cached, because drawing it takes longer than a short trial."""
    noise = np.random.default_rng(seed).standard_normal((_NOISE_FRAMES, *shape), np.float32)
    return np.rint(255 * deviation * noise).astype(np.int16)


def _outline(geom: mujoco.MjsGeom) -> Floats:
    """Points, in the shape's own frame, whose hull is the shape."""
    x, y, z = geom.size
    if geom.type[0] == mujoco.mjtGeom.mjGEOM_BOX:
        return np.array(list(product([-x, x], [-y, y], [-z, z])))
    if geom.type[0] == mujoco.mjtGeom.mjGEOM_CYLINDER:
        return np.array([[x * np.cos(a), x * np.sin(a), end] for a in _RIM for end in (-y, y)])
    return np.empty((0, 3))
