"""Drawing convex solids with a depth buffer, on the CPU and without OpenGL."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from ff_description.scene import Camera, Colour
from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper, kernel

Pixels = NDArray[np.uint8]

# Where a pixel is sampled, as x and y from its centre. No two samples share a row or a column,
# so an edge is placed to an eighth of a pixel. After them comes the centre, for rough solids.
_COUNT = 8
_SAMPLES = (np.array([*([(3 * k + 1) % 8, k] for k in range(_COUNT)), [3.5, 3.5]]) - 3.5) / 8
# A face's brightness is the ambient plus its normal along the light. One that faces up has 1.
_AMBIENT, _LIGHT, _DARKEST = 0.72, np.array([0.1, 0.07, 0.28]), 0.5
# Red, green and blue share one integer, with room for the sum of a pixel's samples.
_BITS = 16
_SHIFTS = np.array([0, _BITS, 2 * _BITS])
# The slope that a level edge is given.
_TINY = 1e-30


class Solid(NamedTuple):
    """The convex hull of (points, 3) in metres, in one colour."""

    points: Floats
    colour: Sequence[float]


class Renderer:
    """Draws the same solids in any poses, from any camera."""

    def __init__(self, solids: Sequence[Solid]) -> None:
        hulls = [ConvexHull(solid.points) for solid in solids]
        corners = np.concatenate([hull.points[hull.simplices] for hull in hulls])
        self._normals = np.concatenate([hull.equations[:, :3] for hull in hulls])
        turning = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        clockwise = (turning * self._normals).sum(axis=1) < 0
        self._corners = np.where(clockwise[:, None, None], corners[:, ::-1], corners)
        self._owners = np.repeat(np.arange(len(hulls)), [len(hull.simplices) for hull in hulls])
        self._colours = 255 * np.array([solid.colour for solid in solids], float)

    def draw(self, camera: Camera, poses: Floats, background: Colour, rough: int = 0) -> Pixels:
        """(height, width, 3) in RGB, with each solid in its pose of (solids, 4, 4).

        The first `rough` solids have one sample a pixel, which is quick but gives jagged edges.
        """
        return self._run(camera, poses, background, rough, np.empty((0, 0), np.float32))

    def depth(self, camera: Camera, poses: Floats) -> NDArray[np.float32]:
        """(height, width): metres along the camera's axis, or NaN where there is nothing."""
        nearness = np.empty(camera.size[::-1], np.float32)
        self._run(camera, poses, (0, 0, 0), len(poses), nearness)
        return np.divide(1, nearness, out=np.full_like(nearness, np.nan), where=nearness > 0)

    def _run(
        self, camera: Camera, poses: Floats, background: Colour, rough: int, nearness: Floats
    ) -> Pixels:
        width, height = camera.size
        views = camera.matrix @ np.linalg.inv(camera.pose)[:3] @ poses
        lights = _LIGHT @ poses[:, :3, :3]
        planes, rows, shaded, owners = _visible_faces(
            self._corners, self._normals, self._owners, views, lights, self._colours, width, height
        )
        colour = np.rint(255 * np.array(background)).astype(np.int64)
        image = np.empty((height, width, 3), np.uint8)
        image[0] = colour
        image[1:] = image[0]
        _scan(planes, rows, shaded, owners < rough, (colour << _SHIFTS).sum(), image, nearness)
        return image


@kernel
def _visible_faces(
    corners: Any,
    normals: Any,
    owners: Any,
    views: Any,
    lights: Any,
    colours: Any,
    width: int,
    height: int,
) -> Any:
    """The planes, first and last rows, colours and owners of the triangles that face the camera.

    A triangle's four planes are a, b and c of a x + b y + c in the image. The first three are
    above 0 inside it, and the last is 1 / depth. They need no clipping behind the camera.
    """
    planes, rows = np.empty((len(corners), 4, 3)), np.empty((len(corners), 2), np.int64)
    shaded, kept = np.zeros(len(corners), np.int64), np.empty_like(owners)
    seen, count = np.empty((3, 3)), 0
    for face, owner in enumerate(owners):
        for i in range(3):
            for j in range(3):
                seen[i, j] = _dot(views[owner, j], corners[face, i]) + views[owner, j, 3]
        for i in range(3):
            for j in range(3):
                a, b, u, v = (i + 2) % 3, (i + 1) % 3, (j + 1) % 3, (j + 2) % 3
                planes[count, i, j] = seen[a, u] * seen[b, v] - seen[a, v] * seen[b, u]
        volume = _dot(planes[count, 0], seen[0])
        (x0, y0, z0), (x1, y1, z1), (x2, y2, z2) = seen[0], seen[1], seen[2]
        if volume <= 0 or max(z0, z1, z2) <= 0:
            continue
        top, bottom = 0.0, float(height)
        if min(z0, z1, z2) > 0:
            top, bottom = min(y0 / z0, y1 / z1, y2 / z2), max(y0 / z0, y1 / z1, y2 / z2)
            left, right = min(x0 / z0, x1 / z1, x2 / z2), max(x0 / z0, x1 / z1, x2 / z2)
            if bottom < -1 or top > height or right < -1 or left > width:
                continue
        rows[count, 0], rows[count, 1] = max(top, 0) + 0.5, min(bottom + 0.5, height - 1)
        shade = min(max(_AMBIENT + _dot(normals[face], lights[owner]), _DARKEST), 1.0)
        for j in range(3):
            edges = planes[count, 0, j] + planes[count, 1, j] + planes[count, 2, j]
            planes[count, 3, j] = edges / volume
            shaded[count] += int(shade * colours[owner, j] + 0.5) << _SHIFTS[j]
        kept[count] = owner
        count += 1
    return planes[:count], rows[:count], shaded[:count], kept[:count]


@kernel
def _scan(
    planes: Any, rows: Any, shaded: Any, rough: Any, background: int, image: Any, nearness: Any
) -> None:
    """Fill the image, and `nearness` if it has rows. A row at a time stays in the cache."""
    height, width = image.shape[:2]
    nearest = np.zeros((_COUNT + 1, width), np.float32)
    colours, totals = np.full((_COUNT + 1, width), background), np.zeros(width, np.int64)
    for row in range(height):
        # The columns that rough and smooth faces touch. Unsigned indices let loops become SIMD.
        first = left = np.uint64(width)
        last = right = np.uint64(0)
        for face in range(len(rows)):
            if not rows[face, 0] <= row <= rows[face, 1]:
                continue
            for k in range(_COUNT * rough[face], _COUNT + rough[face]):
                start, stop = _fill(planes, face, shaded[face], row, k, nearest, colours)
                if rough[face]:
                    first, last = min(first, start), max(last, stop)
                else:
                    left, right = min(left, start), max(right, stop)
        if len(nearness):
            nearness[row] = nearest[_COUNT]
        for x in range(first, last):
            _put(image, row, x, _COUNT * colours[_COUNT, x])
        for k in range(_COUNT):
            for x in range(left, right):
                totals[x] += colours[k if nearest[k, x] > nearest[_COUNT, x] else _COUNT, x]
                nearest[k, x] = 0
        for x in range(left, right):
            _put(image, row, x, totals[x])
            totals[x] = 0
        nearest[_COUNT], colours[_COUNT] = 0, background


@helper
def _fill(
    planes: Any, face: int, colour: int, row: int, k: int, nearest: Any, colours: Any
) -> tuple[Any, Any]:
    """Draw a face into a row's sample `k`, and return the columns that it spans."""
    dx, y, width = _SAMPLES[k, 0], row + _SAMPLES[k, 1], nearest.shape[1]
    left, right = 0.0, float(width)
    for edge in range(3):
        a, b, c = planes[face, edge, 0], planes[face, edge, 1], planes[face, edge, 2]
        crossing = np.ceil(-(b * y + c) / (a if a else _TINY) - dx)
        left, right = (max(left, crossing), right) if a >= 0 else (left, min(right, crossing))
    if left >= right:
        return np.uint64(width), np.uint64(0)
    a, b, c = planes[face, 3, 0], planes[face, 3, 1], planes[face, 3, 2]
    near, slope = np.float32(a * dx + b * y + c), np.float32(a)
    for x in range(np.uint64(left), np.uint64(right)):
        here = near + slope * np.float32(np.int32(x))
        colours[k, x] = colour if here > nearest[k, x] else colours[k, x]
        nearest[k, x] = max(here, nearest[k, x])
    return np.uint64(left), np.uint64(right)


@helper
def _put(image: Any, row: int, x: int, total: int) -> None:
    for j in range(3):
        image[row, x, j] = ((total >> j * _BITS & 2**_BITS - 1) + _COUNT // 2) // _COUNT


@helper
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
