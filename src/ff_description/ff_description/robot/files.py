"""Finding and reading the files that a robot's description names."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import numpy as np

from ff_description.chain import Floats
from ff_description.resources import shared_file
from ff_description.robot.parts import Mesh
from ff_description.robot.settings import SETTINGS


def package_folder(package: str, file: Path) -> Path | None:
    """The package's folder: one that holds the file or lies beside it, or the installed one."""
    for folder in file.absolute().parents:
        for manifest in folder.glob("*/package.xml"):
            with suppress(OSError):
                if f"<name>{package}</name>".encode() in manifest.read_bytes():
                    return manifest.parent
    with suppress(LookupError, ValueError):
        return shared_file(package)
    return None


def find_mesh(address: str, file: Path) -> Path | None:
    """The file that a URDF at `file` means by a path, or a package, model or file address."""
    return next((each for each in _candidates(address, file) if each.is_file()), None)


def _candidates(address: str, file: Path) -> Iterator[Path]:
    scheme, _, path = address.strip().replace("\\", "/").rpartition("://")
    names, folders = PurePosixPath(unquote(path)).parts, file.absolute().parents
    # The package is most often a folder above the file, and that is the cheapest to try.
    yield from (folder.joinpath(*names) for folder in folders)
    if scheme == "package" and names and (package := package_folder(names[0], file)):
        yield package.joinpath(*names[1:])
    # A download's folders may have other names. Only the nearest are trusted to be the same robot.
    for first in range(1, len(names)):
        yield from (folder.joinpath(*names[first:]) for folder in folders[:3])


def read_mesh(path: Path, scale: Floats) -> Mesh:
    """An STL, OBJ, COLLADA, PLY or glTF mesh in metres. Raises ValueError if it is unusable."""
    import trimesh

    if path.stat().st_size > SETTINGS.largest_mesh:
        raise ValueError(f"the mesh {path} has over {SETTINGS.largest_mesh // 10**6} MB")
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        # COLLADA states its unit, which trimesh gives as "0.001 * meters".
        factor, times, _ = (scene.units or "").partition(" * ")
        mesh = scene.to_mesh()
        vertices = np.asarray(mesh.vertices) * scale * (float(factor) if times else 1)
    except Exception as error:
        # Each of trimesh's readers fails in its own way.
        raise ValueError(f"the mesh {path} cannot be read ({error})") from error
    if not (len(mesh.faces) and np.isfinite(vertices).all()):
        raise ValueError(f"the mesh {path} is empty or damaged")
    if (size := np.ptp(vertices, axis=0).max()) > SETTINGS.longest_link:
        raise ValueError(f'the mesh {path} is {size:.0f} m long. Give it scale="0.001 0.001 0.001"')
    return Mesh(vertices, np.asarray(mesh.faces))
