"""Frames and kinematic chains as MuJoCo's bodies."""

from typing import Any

import mujoco
import numpy as np

from ff_description.chain import Chain, Floats


def quaternion(frame: Floats) -> Floats:
    """The rotation of a (4, 4) frame, as MuJoCo's w, x, y, z."""
    turn = np.empty(4)
    mujoco.mju_mat2Quat(turn, frame[:3, :3].ravel())
    return turn


def placed(frame: Floats) -> dict[str, Any]:
    """The arguments that put a body, a geom or a site at a (4, 4) frame."""
    return {"pos": frame[:3, 3], "quat": quaternion(frame)}


def add_body(parent: mujoco.MjsBody, frame: Floats) -> mujoco.MjsBody:
    """A body for kinematics or collision checks. MuJoCo asks for a mass, which those never use."""
    return parent.add_body(**placed(frame), mass=1, inertia=[1, 1, 1], explicitinertial=True)


def add_chain(base: mujoco.MjsBody, chain: Chain) -> list[mujoco.MjsBody]:
    """Add a body for each joint, without limits, and then one named `hand`. Returns the joints'."""
    links, kinds = [base], mujoco.mjtJoint
    for origin, axis, sliding in zip(chain.origins, chain.axes, chain.sliding, strict=False):
        links.append(add_body(links[-1], origin))
        links[-1].add_joint(type=kinds.mjJNT_SLIDE if sliding else kinds.mjJNT_HINGE, axis=axis)
    add_body(links[-1], chain.origins[-1]).name = "hand"
    return links[1:]
