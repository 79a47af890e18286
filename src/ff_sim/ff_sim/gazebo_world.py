"""Writing a robot and a scene as a Gazebo world, using no feature that Harmonic lacks."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import jinja2
import numpy as np
from scipy.spatial.transform import Rotation

from ff_description.chain import Gripper
from ff_description.home import home_grip, home_pose
from ff_description.robot import Robot
from ff_description.scene import TABLE_HALF_WIDTH, Scene, Thing
from ff_model.arrays import Floats
from ff_sim.building import SERVOS, lever

WORLD = "table"
TIME_STEP = 0.005

# The servos' top speed in rad/s. Below it, they close their whole error in one time step.
_SERVO_SPEED = 2.0
# A finger's in m/s, and the metres of the gripper's width by which one may get ahead.
_FINGER_SPEED, _FINGER_LEAD = 0.1, 0.004
_GAMMA = 2.2
# Gazebo's camera looks along x with z up.
_FROM_OPTICAL = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


def joint_zeros(robot: Robot, scene: Scene) -> dict[str, float]:
    """The true position of each joint when Gazebo has it at 0, which is at home.

    Harmonic starts every joint at 0. The order is that of the servos' topics.
    """
    chain = robot.chain
    zeros = dict(zip(chain.names, home_pose(chain, scene).tolist(), strict=True))
    if gripper := chain.gripper:
        grip = zeros[gripper.name] = float(home_grip(chain)[0])
        zeros |= {name: a * grip + b for name, (a, b) in robot.followers.items()}
    return zeros


def model_name(scene: Scene, thing: str) -> str:
    """What Gazebo calls a thing or an obstacle, whose own name may be `table` or have a space."""
    return f"thing{[*scene.things, *scene.obstacles].index(thing) + 1}"


def write_world(folder: Path, robot: Robot, scene: Scene, lock_step: bool) -> Path:
    """Write the world and the files that it includes, and return the world's path.

    With `lock_step`, the world may run ten times as fast as real time.
    """
    zeros, tree = joint_zeros(robot, scene), robot.urdf(folder)
    speeds = dict(zip(robot.chain.names, (_SERVO_SPEED * robot.chain.radian).tolist(), strict=True))
    for joint in tree.findall("joint[axis]"):
        _move_zero(joint, zeros[joint.attrib["name"]])
    if robot.chain.gripper:
        speeds |= _limit_fingers(tree, robot, robot.chain.gripper)
    # Unlike a URDF, SDF forbids a link to have a joint's name.
    for tag, key in (("link", "name"), ("parent", "link"), ("child", "link")):
        for element in tree.iter(tag):
            if element.attrib[key] in zeros:
                element.attrib[key] += "_link"
    for colour in tree.iter("color"):
        colour.set("rgba", _linear(_numbers(colour, "rgba")[:3]))
    ElementTree.ElementTree(tree).write(folder / "arm.urdf")

    things = [
        _model(thing, folder / model_name(scene, thing.name))
        for thing in (*scene.things.values(), *scene.obstacles.values())
    ]
    loader = jinja2.PackageLoader("ff_sim", ".")
    text = (
        jinja2.Environment(loader=loader, autoescape=True)
        .get_template("world.sdf")
        .render(
            world=WORLD,
            scene=scene,
            things=things,
            table_width=2 * TABLE_HALF_WIDTH,
            camera_pose=_pose(scene.camera.pose @ _FROM_OPTICAL),
            arm=folder / "arm.urdf",
            speeds=speeds,
            time_step=TIME_STEP,
            lock_step=lock_step,
            colour=_linear,
        )
    )
    (folder / "world.sdf").write_text(text, "utf-8")
    return folder / "world.sdf"


def _move_zero(joint: ElementTree.Element, zero: float) -> None:
    origin, axis, limit = (joint.findall(tag)[0] for tag in ("origin", "axis", "limit"))
    pose = np.eye(4)
    turn, motion = Rotation.from_euler("xyz", _numbers(origin, "rpy")), zero * _numbers(axis, "xyz")
    sliding = joint.get("type") == "prismatic"
    pose[:3, 3] = _numbers(origin, "xyz") + sliding * turn.apply(motion)
    pose[:3, :3] = (turn * Rotation.from_rotvec((not sliding) * motion)).as_matrix()
    words = _pose(pose).split()
    origin.attrib = {"xyz": " ".join(words[:3]), "rpy": " ".join(words[3:])}
    # A servo that has reached a limit cannot leave it in DART, and the driver keeps them anyway.
    slack = 0.002 if sliding else 0.02
    for side, beyond in (("lower", -slack), ("upper", slack)):
        if side in limit.attrib:
            limit.set(side, str(float(limit.attrib[side]) - zero + beyond))
    # DART has no mimic joints, and a maker's friction would eat the gripper's force.
    for element in (*joint.findall("mimic"), *joint.findall("dynamics")):
        joint.remove(element)


def finger_targets(robot: Robot, goal: float, measured: Mapping[str, float]) -> dict[str, float]:
    """The target of each of the gripper's joints. All positions are from `joint_zeros`.

    DART cannot couple joints. So each makes for the goal, but only a little ahead of their mean.
    """
    assert robot.chain.gripper is not None
    ratios = _finger_ratios(robot, robot.chain.gripper)
    mean = sum(measured[name] / ratio for name, ratio in ratios.items()) / len(ratios)
    lead = _FINGER_LEAD / lever(robot.chain.gripper)
    return {
        name: ratio * min(max(goal, mean - lead), mean + lead) for name, ratio in ratios.items()
    }


def _finger_ratios(robot: Robot, gripper: Gripper) -> dict[str, float]:
    return {gripper.name: 1.0} | {name: a for name, (a, _) in robot.followers.items() if a}


def _limit_fingers(tree: ElementTree.Element, robot: Robot, gripper: Gripper) -> dict[str, float]:
    """Give the fingers the force that they have in MuJoCo, and return their joints' top speeds."""
    ratios, speeds = _finger_ratios(robot, gripper), {}
    for name in (gripper.name, *robot.followers):
        # Where both fingers move, each covers half of the stroke.
        own_lever = lever(gripper) / min(2, len(ratios)) / abs(ratios.get(name, 1))
        speeds[name] = _FINGER_SPEED / own_lever
        limit = tree.findall(f"joint[@name='{name}']/limit")[0]
        limit.set("effort", str(SERVOS.grip_force * own_lever))
        limit.set("velocity", str(2 * speeds[name]))
    return speeds


def _model(thing: Thing, stem: Path) -> dict[str, Any]:
    """What the template needs of a thing. Meshes are written beside `stem`."""
    import trimesh

    hulls = [trimesh.convex.convex_hull(piece) for piece in thing.pieces]
    solid: Any = trimesh.util.concatenate(hulls)
    solid.density = thing.mass / solid.volume
    model = {"name": stem.name, "thing": thing, "pose": _pose(thing.pose), "solid": solid}
    if thing.shape in ("bowl", "mesh"):
        drawn = trimesh.util.concatenate([trimesh.convex.convex_hull(p) for p in thing.outline])
        for key, mesh in (("collision", solid), ("visual", drawn)):
            model[key] = stem.with_suffix(f".{key}.stl")
            mesh.export(model[key])
    return model


def _pose(pose: Floats) -> str:
    """x, y, z, roll, pitch and yaw."""
    angles = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz", suppress_warnings=True)
    return _words([*pose[:3, 3], *angles])


def _numbers(element: ElementTree.Element, key: str) -> Floats:
    return np.array(element.attrib[key].split(), float)


def _linear(colour: Iterable[float]) -> str:
    """A colour in linear light, since Gazebo's camera applies the gamma itself."""
    return _words([*(part**_GAMMA for part in colour), 1])


def _words(values: Iterable[float]) -> str:
    return " ".join(f"{value:.9g}" for value in values)
