"""A mesh file as convex pieces. Importing this takes long, so import it only to use it."""

from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from ff_description.chain import Floats
from ff_description.errors import DescriptionError
from ff_description.robot.parts import Mesh, section

_LARGEST_BYTES = 20_000_000
# A mesh is cut until no hollow that a piece fills is deeper than this share of its longest side.
_DEEPEST, _MOST_PIECES = 0.025, 32
# Cuts are tried across each axis at these shares, and judged on this many of the triangles.
_SHARES, _JUDGED = (0.12, 0.3, 0.5, 0.7, 0.88), 1000
# No single cut of a cup shrinks its hulls, so a tie goes to the cut that halves the longest side.
_EVEN_CUT = 0.02


class _Piece(NamedTuple):
    hollow: float
    triangles: Floats


def read_triangles(path: Path) -> Floats:
    """(triangles, 3, 3) in the file's own units. Raises DescriptionError with the cause."""
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ValueError(f"it has more than {_LARGEST_BYTES // 10**6} MB")
        mesh = trimesh.load_mesh(path)
        if mesh.is_empty or np.linalg.matrix_rank(mesh.vertices - mesh.vertices[0]) < 3:
            raise ValueError("it holds no solid shape")
        return np.array(mesh.triangles)
    except OSError as error:
        raise DescriptionError(f"cannot read the mesh {path}: {error.strerror}") from error
    # Each format's reader fails in its own way.
    except Exception as error:
        raise DescriptionError(f"cannot read the mesh {path}: {error}") from error


def convex_pieces(triangles: Floats) -> tuple[Floats, ...]:
    """The (points, 3) of hulls that follow (triangles, 3, 3) in metres, so a cup stays hollow."""
    deepest, pieces = _DEEPEST * np.ptp(triangles, axis=(0, 1)).max(), [_piece(triangles)]
    while len(pieces) < _MOST_PIECES and pieces[-1].hollow > deepest:
        whole = pieces.pop().triangles
        normal, height = _best_cut(whole)
        for side in (normal, -normal):
            vertices, faces, _ = trimesh.intersections.slice_faces_plane(
                *_soup(whole), side, height * normal
            )
            pieces.append(_piece(vertices[faces]))
        pieces.sort(key=lambda piece: piece.hollow)
    return tuple(Mesh(*_soup(piece.triangles)).corners for piece in pieces)


def _piece(triangles: Floats) -> _Piece:
    judged = _sample(triangles)
    planes = _hull(judged.reshape(-1, 3)).equations
    outside = judged.mean(axis=1) @ planes[:, :3].T + planes[:, 3]
    return _Piece(-outside.max(axis=1).min(), triangles)


def _best_cut(triangles: Floats) -> tuple[Floats, float]:
    """The normal and the height of the plane that leaves the smallest hulls."""
    judged = _sample(triangles)
    points, edges = judged.reshape(-1, 3), judged[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2, 3)
    low, sides, cuts = points.min(axis=0), np.ptp(points, axis=0), []
    for axis, share in product(range(3), _SHARES):
        normal, height = np.eye(3)[axis], low[axis] + share * sides[axis]
        rim, below = section(edges, normal, height), points[:, axis] < height
        volume = sum(_hull(np.vstack([points[half], rim])).volume for half in (below, ~below))
        evenness = min(share, 1 - share) * sides[axis] / sides.max()
        cuts.append((volume * (1 - _EVEN_CUT * evenness), normal, height))
    return min(cuts, key=lambda cut: cut[0])[1:]


def _sample(triangles: Floats) -> Floats:
    return np.random.default_rng(0).permutation(triangles)[:_JUDGED]


def _hull(points: Floats) -> Any:
    # Joggled copies give even a flat or an empty side a hull.
    return ConvexHull(np.resize(points, (max(len(points), 4), 3)), qhull_options="QJ")


def _soup(triangles: Floats) -> tuple[Floats, Any]:
    return triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3)
