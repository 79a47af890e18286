"""A mesh file as convex pieces. Importing this takes long, so import it only to use it."""

from pathlib import Path

import numpy as np
import trimesh

from ff_description.chain import Floats
from ff_description.errors import DescriptionError

_LARGEST_BYTES = 20_000_000


def mesh_pieces(path: Path) -> list[Floats]:
    """The (points, 3) of each convex piece, in the file's own units."""
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ValueError(f"it has more than {_LARGEST_BYTES // 10**6} MB")
        mesh = trimesh.load_mesh(path)
        if mesh.is_empty or np.linalg.matrix_rank(mesh.vertices - mesh.vertices[0]) < 3:
            raise ValueError("it holds no solid shape")
        return [np.array(mesh.convex_hull.vertices)]
    except OSError as error:
        raise DescriptionError(f"cannot read the mesh {path}: {error.strerror}") from error
    # Each format's reader fails in its own way.
    except Exception as error:
        raise DescriptionError(f"cannot read the mesh {path}: {error}") from error
