"""Building MuJoCo's model: a robot gets servos, and the scene's table, obstacles and things."""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ff_description.chain import Gripper
from ff_description.errors import DescriptionError
from ff_description.robot import Robot
from ff_description.scene import Scene, Thing
from ff_model.arrays import Floats

TIME_STEP = 0.002

ARM, WORLD = 1, 2
"""Bits of MuJoCo's contype and conaffinity. The arm meets the world, and the world itself."""


class ServoSettings(NamedTuple):
    """A joint's values are for a turning one. A slide has the same through a rack and pinion."""

    armature: float = 0.01
    """The geared rotor's inertia, in kg m²."""
    stiffness: float = 60.0
    """A hobby servo's, in N m/rad. No joint has less."""
    frequency: float = 45.0
    """In rad/s. A joint that carries more is stiffer, so that it answers at least this quickly."""
    lead: float = 0.025
    """The loop's damping over its stiffness, in seconds."""
    drag: float = 0.05
    """A hobby servo's damping when it is limp, in N m s/rad. It grows with the stiffness."""
    grip_force: float = 15.0
    """The most newtons with which the fingers squeeze, if the maker allows so many."""
    grip_stiffness: float = 5000.0
    """In N/m, so the force is full when the target is 3 mm inside a thing."""
    grip_mass: float = 0.5
    """The rotor's inertia as felt at the fingers, in kilograms."""
    grip_drag: float = 75.0
    """In N s/m, so the fingers close at no more than 0.2 m/s."""
    pad_friction: float = 1.0
    """Rubber on wood or plastic."""


SERVOS = ServoSettings()

# MuJoCo's default contacts are so soft that a light thing sinks into the fingers and creeps out.
_FIRM_REFERENCE, _FIRM_IMPEDANCE = [4 * TIME_STEP, 1], [0.99, 0.999, 0.001, 0.5, 2]
_FIRM_FRICTION_RATIO = 10.0


def joint_name(thing: str) -> str:
    """The name of a thing's body and free joint, which no robot's link or joint can have."""
    return f"thing {thing}"


def build_model(robot: Robot, scene: Scene, home: Floats) -> mujoco.MjModel:
    """The arm has no weight, as if its servos or a person bore it, and gains for its `home`.

    The first joints and actuators are the chain's, and then the gripper's.
    """
    spec, chain = robot.spec(), robot.chain
    spec.option.timestep = TIME_STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for geom in spec.geoms:
        geom.friction[0] = scene.friction
    for joint in spec.joints:
        joint.frictionloss = 0
    for name, gearing in zip(chain.names, chain.radian**-2, strict=True):
        spec.joint(name).armature = gearing * SERVOS.armature
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_position(kp=1)
    _add_scene(spec, scene)
    if chain.gripper:
        _add_gripper(spec, robot, chain.gripper)
    try:
        model = spec.compile()
    except ValueError as error:
        cause = " ".join(str(error).removeprefix("Error: ").split()).rstrip(".")
        raise DescriptionError(f"MuJoCo cannot simulate this arm and scene: {cause}.") from error
    _tune(model, home, SERVOS.stiffness / chain.radian**2)
    return model


def lever(gripper: Gripper) -> float:
    """The metres by which the fingers part for each unit of the gripper's joint, on average."""
    return float(np.ptp(gripper.widths) / abs(gripper.open - gripper.closed))


def inertia(model: mujoco.MjModel, data: mujoco.MjData, joints: int) -> Floats:
    """The (joints, joints) mass matrix of the first joints, in the present pose."""
    rows = np.zeros((joints, model.nv))
    for row, unit in zip(rows, np.eye(joints, model.nv), strict=True):
        mujoco.mj_mulM(model, data, row, unit)
    return rows[:, :joints]


def _tune(model: mujoco.MjModel, home: Floats, least: Floats) -> None:
    data, joints = mujoco.MjData(model), slice(len(home))
    data.qpos[joints] = home
    mujoco.mj_forward(model, data)
    stiffness = np.maximum(least, SERVOS.frequency**2 * inertia(model, data, len(home)).diagonal())
    model.actuator_gainprm[joints, 0] = stiffness
    model.actuator_biasprm[joints, 1:3] = -np.outer(stiffness, [1, SERVOS.lead])
    model.dof_damping[joints] = SERVOS.drag * stiffness / least


def _add_gripper(spec: mujoco.MjSpec, robot: Robot, gripper: Gripper) -> None:
    """A servo of limited force, and contacts that hold a thing by friction alone."""
    arm = lever(gripper)
    ratios = {gripper.name: 1.0} | {name: ratio for name, (ratio, _) in robot.followers.items()}
    # The linkage shares the rotor, or the light fingers would stretch their couplings.
    share = arm**2 / sum(ratio**2 for ratio in ratios.values())
    for joint in map(spec.joint, ratios):
        joint.armature = share * SERVOS.grip_mass
        joint.damping = [share * SERVOS.grip_drag, 0, 0]
        joint.solref_limit, joint.solimp_limit = _FIRM_REFERENCE, _FIRM_IMPEDANCE
    servo = spec.add_actuator(target=gripper.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=arm**2 * SERVOS.grip_stiffness)
    servo.forcerange = arm * SERVOS.grip_force * np.array([-1, 1])

    spec.option.impratio = _FIRM_FRICTION_RATIO
    for geom in spec.geoms:
        geom.solref, geom.solimp = _FIRM_REFERENCE, _FIRM_IMPEDANCE
    for geom in spec.joint(robot.chain.names[-1]).parent.find_all("geom"):
        # A pad is soft, so it also resists a twist about the point of contact.
        geom.friction[0], geom.condim, geom.priority = SERVOS.pad_friction, 4, 2


def _add_scene(spec: mujoco.MjSpec, scene: Scene) -> None:
    table = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 0.1])
    table.friction[0], table.contype, table.conaffinity = scene.friction, WORLD, ARM | WORLD
    for thing in (*scene.obstacles.values(), *scene.things.values()):
        turn = Rotation.from_matrix(thing.pose[:3, :3]).as_quat(scalar_first=True)
        body = spec.worldbody.add_body(name=joint_name(thing.name), pos=thing.place, quat=turn)
        movable = thing.name in scene.things
        if movable:
            body.add_freejoint(name=body.name)
        for geom in _add_shapes(spec, body, thing):
            geom.contype, geom.conaffinity = WORLD, ARM | WORLD
            geom.friction[0], geom.priority = thing.friction, int(movable)


def _add_shapes(spec: mujoco.MjSpec, body: mujoco.MjsBody, thing: Thing) -> list[mujoco.MjsGeom]:
    kinds, half = mujoco.mjtGeom, thing.size / 2
    if thing.shape == "box":
        return [body.add_geom(type=kinds.mjGEOM_BOX, size=half, mass=thing.mass)]
    if thing.shape == "cylinder":
        return [body.add_geom(type=kinds.mjGEOM_CYLINDER, size=[*half[1:], 0], mass=thing.mass)]
    density = thing.mass / sum(ConvexHull(piece).volume for piece in thing.pieces)
    geoms = []
    for index, piece in enumerate(thing.pieces):
        mesh = spec.add_mesh(name=f"{body.name} {index}", uservert=piece.ravel())
        geoms.append(body.add_geom(type=kinds.mjGEOM_MESH, meshname=mesh.name, density=density))
    return geoms
