"""Reading an MJCF file through MuJoCo. Only the arm is kept, without floor, things or actuators."""

import copy
from functools import partial
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ff_description.chain import Floats
from ff_description.robot.inertia import moments_of
from ff_description.robot.parts import Mesh, Part, link_parts
from ff_description.robot.settings import SETTINGS
from ff_description.robot.tree import Description, Joint, Link, Mimic
from ff_description.transforms import frame_of, frame_of_row

_JOINT = mujoco.mjtJoint
_SHAPES = ("box", "sphere", "cylinder", "capsule", "ellipsoid", "mesh")
# A linkage is drawn from one end of its stroke to the other in this many steps.
_LINKAGE_STEPS = 300
# Radians or metres. A joint that moves less meanwhile is not part of the linkage.
_AT_REST = 1e-3


def read_mjcf(path: Path, wanted: set[str]) -> Description:
    """The tree of the top body that has a `wanted` body, site or joint, or else the most joints.

    Raises ValueError if MuJoCo refuses the file.
    """
    # MuJoCo goes by the suffix, and finds meshes and includes from the name's folder.
    name = str(path.absolute().with_name("ffmodel-robot.xml"))
    spec = mujoco.MjSpec.from_file(name, include={name: path.read_bytes()})
    # A bad inertia is mended later, so it must not stop MuJoCo here.
    spec.compiler.balanceinertia = True
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-6, 1e-12
    spec.compiler.fusestatic = False
    model = spec.compile()
    if not model.njnt:
        raise ValueError("it has no joints")
    named = [
        each if isinstance(each, mujoco.MjsBody) else each.parent
        for each in (*spec.bodies, *spec.sites, *spec.joints)
        if each.name and each.name in wanted
    ]
    bodies = [body.id for body in named if body.id] or model.jnt_bodyid
    top = int(np.bincount(model.body_rootid[bodies]).argmax())
    arm = _link(model, top)
    # The table is at the base's height, wherever the file's own scene has the arm.
    arm.origin[:3, 3] -= model.body_pos[top]
    return Description(Link("world", children=[arm]), [], linkage=partial(_linkage, model))


def _link(model: Any, index: int) -> Link:
    """A body's link. A joint is the origin of a link, so each gets one of its own above that."""
    body = model.body(index)
    name = body.name or f"body{index}"
    inertial = _frame(body.ipos, body.iquat)
    link = Link(name, moments=moments_of(body.mass[0], np.diag(body.inertia), inertial))
    link.parts = _parts(model, index, name)
    for site in map(model.site, np.flatnonzero(model.site_bodyid == index)):
        link.frames |= {site.name: _frame(site.pos, site.quat)} if site.name else {}
    children = np.flatnonzero(model.body_parentid == index).tolist()
    link.children = [_link(model, child) for child in children]
    joints = np.flatnonzero((model.jnt_bodyid == index) & (model.jnt_type != _JOINT.mjJNT_FREE))
    for number in joints[::-1]:
        joint, anchor = _joint(model, number), model.jnt_pos[number]
        # The file shows the body with its joint at `ref`, and not at 0.
        shown = joint.motion({joint.name: model.qpos0[model.jnt_qposadr[number]]})
        link.origin = np.linalg.inv(frame_of(anchor) @ shown) @ link.origin
        carrier = name if number == joints[-1] else f"{name}_{joint.name}"
        link = Link(carrier, frame_of(anchor), joint, children=[link])
    link.origin = _frame(body.pos, body.quat) @ link.origin
    return link


def _joint(model: Any, index: int) -> Joint:
    joint = model.joint(index)
    name = joint.name or f"joint{index}"
    lower, upper = joint.range if joint.limited[0] else (-np.inf, np.inf)
    direct = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (
        model.actuator_trnid[:, 0] == index
    )
    in_tendon = (model.wrap_type == mujoco.mjtWrap.mjWRAP_JOINT) & (model.wrap_objid == index)
    forces = model.actuator_forcerange[direct, 1] * np.abs(model.actuator_gear[direct, 0])
    ball = joint.type[0] == _JOINT.mjJNT_BALL
    return Joint(
        name,
        sliding=joint.type[0] == _JOINT.mjJNT_SLIDE,
        axis=joint.axis.copy(),
        lower=float(lower),
        upper=float(upper),
        effort=float(model.jnt_actfrcrange[index, 1] or forces.sum()),
        damping=float(model.dof_damping[joint.dofadr[0]]),
        friction=float(model.dof_frictionloss[joint.dofadr[0]]),
        driven=bool(direct.any() or in_tendon.any()),
        fault=f"{name} is a ball joint, which an arm's joint cannot be" if ball else "",
    )


def _parts(model: Any, body: int, name: str) -> list[Part]:
    visuals: list[Part] = []
    collisions: list[Part] = []
    for geom in map(model.geom, np.flatnonzero(model.geom_bodyid == body)):
        kind = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
        if kind not in _SHAPES:
            continue
        rgba = geom.rgba if geom.matid[0] < 0 else model.mat_rgba[geom.matid[0]]
        mesh = _mesh(model, geom.dataid[0]) if kind == "mesh" else None
        pose, colour = _frame(geom.pos, geom.quat), tuple(rgba[:3].tolist())
        paired = geom.id in model.pair_geom1 or geom.id in model.pair_geom2
        solid = geom.contype[0] or geom.conaffinity[0] or paired
        part = Part(name, kind, geom.size.copy(), pose, colour, mesh)
        (collisions if solid else visuals).append(part)
    return link_parts(visuals, collisions)


def _mesh(model: Any, index: int) -> Mesh:
    vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
    faces = model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]]
    if np.ptp(vertices, axis=0).max() > SETTINGS.longest_link:
        raise ValueError(f'its mesh {model.mesh(index).name} needs scale="0.001 0.001 0.001"')
    return Mesh(vertices.astype(float), faces)


def _linkage(model: Any, leader: Joint) -> dict[str, Mimic]:
    """The joints that move when one is drawn through its stroke, each as a straight-line fit.

    So equalities, tendons, closed loops and their springs all become mimic joints.
    """
    model, flags = copy.copy(model), mujoco.mjtDisableBit
    model.opt.disableflags |= flags.mjDSBL_CONTACT | flags.mjDSBL_GRAVITY | flags.mjDSBL_ACTUATION
    model.opt.timestep, model.opt.integrator = 0.002, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.eq_solref[:] = [2 * model.opt.timestep, 1]
    names = [model.joint(each).name or f"joint{each}" for each in range(model.njnt)]
    index = names.index(leader.name)
    # The leader and the joints above it are made too heavy to yield.
    above = dof = model.jnt_dofadr[index]
    while above >= 0:
        model.dof_armature[above], above = 1e6, model.dof_parentid[above]
    data, place = mujoco.MjData(model), model.jnt_qposadr[index]
    ends = sorted((leader.lower, leader.upper), key=lambda end: abs(end - data.qpos[place]))
    # It goes there and back, so that the followers' lag cancels.
    legs = (data.qpos[place], ends[0]), ends, ends[::-1]
    path = np.concatenate([np.linspace(leg[0], leg[1], _LINKAGE_STEPS) for leg in legs])
    seen = []
    for position in path:
        data.qvel[dof] = (position - data.qpos[place]) / model.opt.timestep
        mujoco.mj_step(model, data)
        seen.append(data.qpos[model.jnt_qposadr])
    stroke = np.array(seen[_LINKAGE_STEPS:])
    fits = np.polyfit(stroke[:, index], stroke, 1).T
    return {
        name: Mimic(leader.name, float(slope), float(offset))
        for name, (slope, offset) in zip(names, fits, strict=True)
        if name != leader.name and abs(slope) * (leader.upper - leader.lower) > _AT_REST
    }


def _frame(place: Floats, wxyz: Floats) -> Floats:
    return frame_of_row([*place, *np.roll(wxyz, -1)])
