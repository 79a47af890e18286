"""Measuring a patch's outline to a fraction of a pixel, and fitting a convex solid to it.

Whatever hides a solid only takes from its silhouette. So no point of the outline may lie outside
the fitted silhouette, and a point well inside is the edge of something in front, and is ignored.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper, kernel, subroutine

# The parameters of a fit are x, y, the turn about z, z, and the tilts about x and y.
RESTING, UPRIGHT, TILTED = 3, 4, 6
"""How many of them are free."""

# A pixel that is only darker or lighter than the patch counts this much as another colour.
_BRIGHTNESS_WEIGHT = 0.02
_DAMPING, _MOST_STEPS, _ANNEALING, _SETTLED_PIXELS, _NEGLIGIBLE = 2e-4, 12, 0.5, 0.02, 1e-3


@kernel
def edge_points(rgb: NDArray[np.uint8], mask: NDArray[np.uint8]) -> Floats:
    """(points, 2) columns and rows on the outline of a (height, width) mask of an image.

    Each is where a row or a column crosses the edge, from how much the pixels there are covered.
    """
    height, width = mask.shape
    points, count = np.empty((2 * mask.size, 2)), 0
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            if not mask[row, column]:
                continue
            for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                if not mask[row + down, column + right] and _is_clear_crossing(
                    mask, row, column, down, right
                ):
                    beyond = _covered(rgb, row, column, down, right) - 1.5
                    points[count, 0], points[count, 1] = (
                        column + beyond * right,
                        row + beyond * down,
                    )
                    count += abs(beyond - 0.5) < 1.5
    return points[:count].copy()


@helper
def _is_clear_crossing(
    mask: NDArray[np.uint8], row: int, column: int, down: int, right: int
) -> bool:
    """Whether three pixels lie on each side, and the edge runs more across than along."""
    for step in range(-2, 4):
        r, c = row + step * down, column + step * right
        if not (0 <= r < mask.shape[0] and 0 <= c < mask.shape[1]) or (mask[r, c] > 0) != (
            step < 1
        ):
            return False
    slope = 0
    for step in range(-2, 4):
        r, c = row + step * down, column + step * right
        slope += (1 if mask[r + right, c + down] else 0) - (1 if mask[r - right, c - down] else 0)
    return abs(slope) <= 2


@subroutine
def _covered(rgb: NDArray[np.uint8], row: int, column: int, down: int, right: int) -> float:
    """How many of the four pixels round an edge the patch covers, however it is shaded."""
    inside, outside = (
        rgb[row - 2 * down, column - 2 * right],
        rgb[row + 3 * down, column + 3 * right],
    )
    along, length = 0.0, 1e-9
    for c in range(3):
        along += (float(outside[c]) - float(inside[c])) * float(inside[c])
        length += float(inside[c]) ** 2
    uncovered, contrast = 0.0, 1e-9
    for c in range(3):
        difference = float(outside[c]) - float(inside[c])
        weight = difference - (1 - _BRIGHTNESS_WEIGHT) * along / length * float(inside[c])
        contrast += weight * difference
        for step in range(-1, 3):
            pixel = rgb[row + step * down, column + step * right, c]
            uncovered += weight * (float(pixel) - float(inside[c]))
    return 4 - uncovered / contrast


@kernel
def fit_outline(
    points: Floats,
    hull: Floats,
    camera: Floats,
    focal: float,
    pose: Floats,
    free: int,
    is_round: bool,
    lowest: float,
    reach: float,
    tolerance: float,
    margin: float,
) -> tuple[float, float, float, float, float, float]:
    """Move a (4, 4) `pose` in place, by Gauss-Newton steps, until the silhouette fits.

    Args:
        points: The outline, (points, 2), in undistorted pixels from the optical axis.
        hull: The solid's corners, (corners, 3), in metres.
        camera: Its (4, 4) pose.
        focal: In pixels.
        pose: Where to start.
        free: RESTING, UPRIGHT or TILTED.
        is_round: Whether a turn about its own z axis changes nothing.
        lowest: The least height of its origin.
        reach: Points up to about this many pixels inside attract the first step.
        tolerance: Points within this many pixels are on the silhouette.
        margin: The pixels by which this camera makes a silhouette look larger all round.

    Returns:
        The share of the silhouette's edge that is seen; the share of points outside it; the median
        distance of those on it, unsigned and signed; the metres that the pose moves, in its
        least certain direction, for one pixel of error in each point; and the mean loss of all the
        points, in pixels squared.
    """
    radius = math.sqrt((hull * hull).sum() / len(hull))
    flat, slopes = np.empty((len(hull), 2)), np.empty((len(hull), 2, 6))
    normal, gradient, row = np.empty((6, 6)), np.empty(6), np.empty(6)
    distances, fine, settled = np.empty(len(points)), tolerance / 3, False
    for iteration in range(_MOST_STEPS + 1):
        scale = _project(hull, camera, focal, pose, radius, flat, slopes)
        edges, ring = _silhouette(flat)
        normal[:], gradient[:] = 0.0, 0.0
        for i in range(len(points)):
            edge, distance = _nearest_edge(edges, points[i, 0], points[i, 1])
            distances[i] = distance = distance - margin
            weight = 1 / (1 + (distance / max(reach, fine)) ** 2) ** 2
            if distance > 0 and reach > fine:
                weight = 1.0
            if weight < _NEGLIGIBLE:
                continue
            along = _along(edges, edge, points[i, 0], points[i, 1]) / edges[edge, 4]
            for k in range(free):
                row[k] = 0.0
                for axis in range(2):
                    first, last = slopes[ring[edge], axis, k], slopes[ring[edge + 1], axis, k]
                    row[k] += edges[edge, axis] * (first + along * (last - first))
                gradient[k] += weight * row[k] * distance
                for j in range(k + 1):
                    normal[k, j] += weight * row[k] * row[j]
        _damp(normal, pose, scale, is_round)
        _factorise(normal, free)
        if settled or iteration == _MOST_STEPS:
            break
        _substitute(normal, gradient, free)
        moved = _move(pose, gradient, radius, camera, lowest)
        settled = reach <= fine and moved * scale < _SETTLED_PIXELS * (free - 2) ** 2
        reach *= _ANNEALING
    doubt = 0.0
    for k in range(free):
        row[:], row[k] = 0.0, 1.0
        _substitute(normal, row, free)
        doubt = max(doubt, math.sqrt(row[k]))
    seen = _share_seen(edges, points, distances, tolerance, margin)
    outside = loss = 0.0
    for distance in distances:
        outside += (distance > tolerance) / len(points)
        loss += distance**2 / (1 + (distance / fine) ** 2) / len(points)
    misfit, bias = _median(np.abs(distances), tolerance), _median(distances, tolerance)
    return seen, outside, misfit, bias, doubt, loss


@subroutine
def _project(
    hull: Floats,
    camera: Floats,
    focal: float,
    pose: Floats,
    radius: float,
    flat: Floats,
    slopes: Floats,
) -> float:
    """Fill in the corners' pixels and their derivatives, and return the pixels in a metre."""
    depth = 1.0
    for i in range(len(hull)):
        x = pose[0, 0] * hull[i, 0] + pose[0, 1] * hull[i, 1] + pose[0, 2] * hull[i, 2]
        y = pose[1, 0] * hull[i, 0] + pose[1, 1] * hull[i, 1] + pose[1, 2] * hull[i, 2]
        z = pose[2, 0] * hull[i, 0] + pose[2, 1] * hull[i, 1] + pose[2, 2] * hull[i, 2]
        a, b = x + pose[0, 3] - camera[0, 3], y + pose[1, 3] - camera[1, 3]
        c = z + pose[2, 3] - camera[2, 3]
        depth = max(1e-3, a * camera[0, 2] + b * camera[1, 2] + c * camera[2, 2])
        for axis in range(2):
            tangent = (a * camera[0, axis] + b * camera[1, axis] + c * camera[2, axis]) / depth
            flat[i, axis] = focal * tangent
            dx = focal / depth * (camera[0, axis] - tangent * camera[0, 2])
            dy = focal / depth * (camera[1, axis] - tangent * camera[1, 2])
            dz = focal / depth * (camera[2, axis] - tangent * camera[2, 2])
            slopes[i, axis, 0], slopes[i, axis, 1], slopes[i, axis, 3] = dx, dy, dz
            # A rotation is measured by how far it moves a corner, so all parameters are metres.
            slopes[i, axis, 2] = (x * dy - y * dx) / radius
            slopes[i, axis, 4] = (y * dz - z * dy) / radius
            slopes[i, axis, 5] = (z * dx - x * dz) / radius
    return focal / depth


@subroutine
def _silhouette(flat: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Wrap the pixels. An edge is its outward normal, first corner and length; `ring` indexes."""
    edges, ring = np.empty((len(flat), 5)), np.zeros(len(flat) + 1, np.int64)
    for i in range(len(flat)):
        if flat[i, 0] < flat[ring[0], 0]:
            ring[0] = i
    for count in range(len(flat)):
        x, y = flat[ring[count], 0], flat[ring[count], 1]
        dx = dy = 0.0
        for i in range(len(flat)):
            ex, ey = flat[i, 0] - x, flat[i, 1] - y
            turn = dx * ey - dy * ex
            if turn < -1e-9 or (turn < 1e-9 and ex * ex + ey * ey > dx * dx + dy * dy):
                ring[count + 1], dx, dy = i, ex, ey
        length = math.sqrt(dx * dx + dy * dy) + 1e-12
        edges[count, 0], edges[count, 1] = dy / length, -dx / length
        edges[count, 2], edges[count, 3], edges[count, 4] = x, y, length
        if ring[count + 1] == ring[0]:
            break
    return edges[: count + 1], ring


@helper
def _nearest_edge(edges: Floats, x: float, y: float) -> tuple[int, float]:
    """The edge, and the pixels by which a point is outside it."""
    nearest, most = 0, -1e30
    for j in range(len(edges)):
        outside = edges[j, 0] * (x - edges[j, 2]) + edges[j, 1] * (y - edges[j, 3])
        if outside > most:
            nearest, most = j, outside
    return nearest, most


@helper
def _along(edges: Floats, j: int, x: float, y: float) -> float:
    """The pixels from an edge's first corner to where a point is beside it."""
    along = edges[j, 0] * (y - edges[j, 3]) - edges[j, 1] * (x - edges[j, 2])
    return float(min(max(along, 0.0), edges[j, 4]))


@subroutine
def _share_seen(
    edges: Floats, points: Floats, distances: Floats, tolerance: float, margin: float
) -> float:
    """An edge is seen between its outermost points, so a notch or a hollow in it costs nothing."""
    seen = whole = 0.0
    for j in range(len(edges)):
        first, last = edges[j, 4], 0.0
        for i in range(len(points)):
            x, y = points[i, 0], points[i, 1]
            outside = edges[j, 0] * (x - edges[j, 2]) + edges[j, 1] * (y - edges[j, 3]) - margin
            if outside > -tolerance and distances[i] < tolerance:
                along = _along(edges, j, x, y)
                first, last = min(first, along), max(last, along)
        # No points are measured within two pixels of a corner.
        seen += min(edges[j, 4], last - first + 4) if last > first else 0.0
        whole += edges[j, 4]
    return seen / whole


@subroutine
def _median(values: Floats, limit: float) -> float:
    """Of those within a limit of 0. Counting them in bins compiles faster than sorting does."""
    counts, width = np.zeros(400, np.int64), limit / 200
    for value in values:
        if abs(value) < limit:
            counts[min(int((value + limit) / width), 399)] += 1
    middle, below, half = 0, counts[0], counts.sum() / 2
    while below < half:
        middle += 1
        below += counts[middle]
    return (middle + 0.5) * width - limit if half else limit


@subroutine
def _damp(normal: Floats, pose: Floats, scale: float, is_round: bool) -> None:
    for k in range(6):
        normal[k, k] += _DAMPING * scale**2
    if is_round:
        for k, i in ((4, 0), (5, 1), (2, 2)):
            for m, j in ((4, 0), (5, 1), (2, 2)):
                normal[k, m] += 100 * scale**2 * pose[i, 2] * pose[j, 2]


@subroutine
def _factorise(matrix: Floats, size: int) -> None:
    """Cholesky's method, in the lower triangle. numba's own would need SciPy's BLAS loaded."""
    for i in range(size):
        for j in range(i + 1):
            for k in range(j):
                matrix[i, j] -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = math.sqrt(matrix[i, i]) if i == j else matrix[i, j] / matrix[j, j]


@subroutine
def _substitute(lower: Floats, vector: Floats, size: int) -> None:
    for i in range(size):
        for k in range(i):
            vector[i] -= lower[i, k] * vector[k]
        vector[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            vector[i] -= lower[k, i] * vector[k]
        vector[i] /= lower[i, i]


@subroutine
def _move(pose: Floats, step: Floats, radius: float, camera: Floats, lowest: float) -> float:
    """Take a step of bounded length, and return that length in metres."""
    length = math.sqrt((step * step).sum())
    turn = math.sqrt(step[2] ** 2 + step[4] ** 2 + step[5] ** 2) / radius
    share = 1 / max(1.0, length / (4 * radius), turn / 0.3)
    for k, i, j in ((2, 0, 1), (4, 1, 2), (5, 2, 0)):
        cos, sin = math.cos(share * step[k] / radius), math.sin(share * step[k] / radius)
        for c in range(3):
            pose[i, c], pose[j, c] = (
                cos * pose[i, c] - sin * pose[j, c],
                sin * pose[i, c] + cos * pose[j, c],
            )
    pose[0, 3] += share * step[0]
    pose[1, 3] += share * step[1]
    pose[2, 3] += share * step[3]
    if pose[2, 3] < lowest:
        # Sliding along the line of sight keeps its place in the image.
        nearer = (lowest - pose[2, 3]) / (camera[2, 3] - pose[2, 3])
        for i in range(3):
            pose[i, 3] += nearer * (camera[i, 3] - pose[i, 3])
    return share * length
