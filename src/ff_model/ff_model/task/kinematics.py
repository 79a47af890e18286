"""Inverse kinematics through mink, staying near a taught posture."""

import mink
import mujoco
import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats

# The place comes first, then staying upright, then the turn, which a small arm cannot choose.
_TILT_COST, _YAW_COST, _POSTURE_COST = 0.05, 0.01, 1e-3
_DAMPING = 1e-4
_SETTLED_RADIANS, _LARGEST_RADIANS = 0.02, 0.3


class InverseKinematics:
    """Solves for the joints of one chain, whose base is at `origin`. Metres and radians."""

    def __init__(self, chain: Chain, origin: Floats) -> None:
        model = _model(chain, origin)
        self._chain, self._origin = chain, origin
        self._configuration = mink.Configuration(model)
        self._hand = mink.FrameTask("hand", "body", position_cost=1.0, orientation_cost=_TILT_COST)
        self._posture = mink.PostureTask(model, cost=_POSTURE_COST / chain.radian)
        self._limits = [mink.ConfigurationLimit(model)]

    def solve(
        self, place: Floats, turn: Floats, posture: Floats, start: Floats, iterations: int = 30
    ) -> tuple[Floats, float]:
        """The joints that bring the hand to a pose, and by how far they miss its place.

        The search begins at the joints `start`. Spare joints stay near `posture`.
        """
        chain, configuration = self._chain, self._configuration
        rotation = mink.SO3.from_matrix(turn)
        self._hand.set_target(mink.SE3.from_rotation_and_translation(rotation, place))
        # The costs are along the hand's own axes, and the vertical among them is the cheap one.
        self._hand.set_orientation_cost(_TILT_COST + (_YAW_COST - _TILT_COST) * turn[2] ** 2)
        self._posture.set_target(posture)
        joints = start.clip(chain.lower, chain.upper)
        configuration.update(joints)
        tasks = [self._hand, self._posture]
        for _ in range(iterations):
            step = mink.solve_ik(configuration, tasks, 1.0, "daqp", _DAMPING, limits=self._limits)
            largest = np.abs(step / chain.radian).max()
            joints = joints + step * _LARGEST_RADIANS / max(largest, _LARGEST_RADIANS)
            configuration.update(joints)
            if largest < _SETTLED_RADIANS:
                break
        return joints, float(np.linalg.norm(configuration.data.xpos[-1] - place))


def _model(chain: Chain, origin: Floats) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    body = spec.worldbody.add_body(pos=origin)
    for index, frame in enumerate(chain.origins):
        quaternion = np.empty(4)
        mujoco.mju_mat2Quat(quaternion, frame[:3, :3].ravel())
        # MuJoCo asks for a mass, which kinematics never uses.
        body = body.add_body(pos=frame[:3, 3], quat=quaternion, mass=1, inertia=[1, 1, 1])
        if index < len(chain.names):
            kind = (
                mujoco.mjtJoint.mjJNT_SLIDE if chain.sliding[index] else mujoco.mjtJoint.mjJNT_HINGE
            )
            limits = [chain.lower[index], chain.upper[index]]
            body.add_joint(
                type=kind,
                axis=chain.axes[index],
                range=limits if np.isfinite(limits).all() else [0, 0],
            )
    body.name = "hand"
    return spec.compile()
