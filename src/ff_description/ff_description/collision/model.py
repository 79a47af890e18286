"""The MuJoCo model for collision checks. Each part of the world is one body, and one row of gaps.

The parts are the table, the arm's shapes, the obstacles and the things, in that order.
"""

from collections.abc import Iterable, Sequence

import mujoco
import numpy as np

from ff_description.chain import Chain, Floats, Shape
from ff_description.collision.settings import Margins
from ff_description.mujoco_bodies import add_body, add_chain

# MuJoCo checks two geoms if the contype of one shares a bit with the conaffinity of the other.
# So nothing is spent on two parts at rest, nor on the hand against what it holds.
ARM, HAND, HELD, AT_REST, ABSENT = (1, 1), (2, 1), (4, 1), (0, 7), (0, 0)


def build_model(
    chain: Chain,
    solids: Sequence[Sequence[Floats]],
    margins: Margins,
    table: float,
    ignored: Iterable[tuple[int, int]],
) -> tuple[mujoco.MjModel, list[int]]:
    """The model, and the body of each part.

    Its first joints are the chain's. Then each of `solids`, given as convex pieces, has a free one.
    `table` is the table's height, and the pairs of parts in `ignored` are never checked.
    """
    spec = mujoco.MjSpec()
    spec.memory = 1 << 21
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    parts = [add_body(spec.worldbody, np.eye(4))]
    plane = parts[0].add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, table])
    plane.contype, plane.conaffinity, plane.margin = *AT_REST, margins.table

    links = [spec.worldbody, *add_chain(spec.worldbody, chain)]
    for shape in chain.shapes:
        parts.append(add_body(links[shape.joints], mount(shape, 1.0)))
        kind = {0: AT_REST, len(chain.names): HAND}.get(shape.joints, ARM)
        _add_hull(spec, parts[-1], shape.points, kind, margins.itself / 2)
    for pieces in solids:
        parts.append(add_body(spec.worldbody, np.eye(4)))
        parts[-1].add_freejoint()
        for piece in pieces:
            _add_hull(spec, parts[-1], piece, (HELD[0], AT_REST[1]), margins.things)

    for number, part in enumerate(parts):
        part.name = str(number)
    for first, second in ignored:
        spec.add_exclude(bodyname1=str(first), bodyname2=str(second))
    return spec.compile(), [part.id for part in parts]


def mount(shape: Shape, opening: float) -> Floats:
    """A shape's (4, 4) frame in its last joint's, at a share of the gripper's stroke."""
    return shape.pose(np.array(opening)) if shape.finger else np.eye(4)


def _add_hull(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, points: Floats, kind: tuple[int, int], margin: float
) -> None:
    mesh = spec.add_mesh(name=str(len(spec.meshes)), uservert=points.ravel())
    mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
    geom = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, margin=margin)
    geom.contype, geom.conaffinity = kind
