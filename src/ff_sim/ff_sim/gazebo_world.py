"""Writing the table scene as a Gazebo world, using no feature that Harmonic lacks."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import jinja2
import numpy as np
from scipy.spatial.transform import Rotation

from ff_description.chain import Chain
from ff_description.scene import Scene
from ff_description.urdf import read_urdf

WORLD = "table"
TIME_STEP = 0.005

# The servos' top speed in rad/s. Below it, they close their whole error in one time step.
_SERVO_SPEED = 2.0
_GAMMA = 2.2


def write_world(folder: Path, urdf: Path, chain: Chain, scene: Scene, lock_step: bool) -> Path:
    """Write the world and the arm that it includes, and return the world's path.

    With `lock_step`, the world may run ten times as fast as real time.
    """
    arm = folder / "arm.urdf"
    _at_home(urdf, chain, scene).write(arm)
    loader = jinja2.PackageLoader("ff_sim", ".")
    text = (
        jinja2.Environment(loader=loader, autoescape=True)
        .get_template("world.sdf")
        .render(
            world=WORLD,
            scene=scene,
            arm=arm,
            joints=chain.names,
            time_step=TIME_STEP,
            servo_speed=_SERVO_SPEED,
            lock_step=lock_step,
            colour=_linear,
        )
    )
    (folder / "world.sdf").write_text(text, "utf-8")
    return folder / "world.sdf"


def _at_home(urdf: Path, chain: Chain, scene: Scene) -> ElementTree.ElementTree:
    """The URDF with each joint's zero moved to home: Harmonic starts every joint at 0."""
    tree = read_urdf(urdf)
    joints = {joint.get("name"): joint for joint in tree.findall("joint")}
    homes = scene.home_pose(chain)
    for name, axis, sliding, home in zip(
        chain.names, chain.axes, chain.sliding, homes, strict=True
    ):
        origin = joints[name].find("origin")
        if origin is None:
            origin = ElementTree.SubElement(joints[name], "origin")
        turn = Rotation.from_euler("xyz", np.array(origin.get("rpy", "0 0 0").split(), float))
        if sliding:
            place = np.array(origin.get("xyz", "0 0 0").split(), float)
            origin.set("xyz", _words(place + turn.apply(home * axis)))
        else:
            origin.set("rpy", _words((turn * Rotation.from_rotvec(home * axis)).as_euler("xyz")))
        for limit in joints[name].findall("limit"):
            for side in ("lower", "upper"):
                limit.set(side, str(float(limit.get(side, "0")) - home))
    for colour in tree.iter("color"):
        colour.set("rgba", _linear([float(part) for part in colour.get("rgba", "").split()[:3]]))
    return ElementTree.ElementTree(tree)


def _linear(colour: Sequence[float]) -> str:
    """A colour in linear light, since Gazebo's camera applies the gamma itself."""
    return _words([*np.power(colour, _GAMMA), 1])


def _words(values: Sequence[float]) -> str:
    return " ".join(f"{value:.9g}" for value in values)
