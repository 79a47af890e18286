"""The physics: the arm, the table and the object in MuJoCo."""

from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from ff_description.chain import Chain
from ff_description.errors import DescriptionError
from ff_description.scene import Scene
from ff_description.urdf import read_urdf
from ff_model.arrays import Floats

TIME_STEP = 0.002

# A geared servo: its rotor's inertia, and the gains of its position loop.
_ARMATURE = 0.01
_SERVO_STIFFNESS, _SERVO_DAMPING = 60.0, 1.5
# A person's grip on the hand: against shifts in N/m and N s/m, against tilts in N m/rad.
_GRIP_STIFFNESS = np.repeat([300.0, 2.0], 3)
_GRIP_DAMPING = np.repeat([10.0, 0.02], 3)


class MujocoWorld:
    """An arm with position servos and no weight, and an object that it can push.

    While `hand_target` is a point (3,) in metres, a spring pulls the hand to it and keeps the hand
    upright, as a person does. Raises DescriptionError if MuJoCo cannot build the URDF.
    """

    def __init__(self, urdf: Path, chain: Chain, scene: Scene) -> None:
        robot = read_urdf(urdf)
        try:
            self.model = _build(robot, chain, scene)
        except ValueError as error:
            cause = " ".join(str(error).removeprefix("Error: ").split()).rstrip(".")
            raise DescriptionError(f"MuJoCo cannot simulate {urdf}: {cause}.") from error
        self.data = mujoco.MjData(self.model)
        self.scene, self._chain, self._home = scene, chain, scene.home_pose(chain)
        self._joints = slice(len(chain.names))
        self._servo_gains = self.model.actuator_gainprm.copy(), self.model.actuator_biasprm.copy()
        self.reset(*scene.thing().start)

    @property
    def time(self) -> float:
        """Seconds since the reset."""
        return round(self.data.time, 6)

    @property
    def frame(self) -> int:
        """The number of the camera's newest frame."""
        return int(self.time * self.scene.camera.rate + 1e-4)

    @property
    def positions(self) -> Floats:
        """The (joints,) positions of the chain."""
        return np.array(self.data.qpos[self._joints])

    @property
    def marks(self) -> Floats:
        """(2, 2): x and y in metres of the hand, then of the object."""
        return np.array([self._chain.hand(self.positions)[:2], self.data.joint("object").qpos[:2]])

    def reset(self, x: float, y: float) -> None:
        """Set the time to 0, with the arm at home under torque and the object at x and y."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[self._joints] = self.data.ctrl[:] = self._home
        self.hand_target: Floats | None = None
        self.set_limp(False)
        self.place_object(x, y)

    def servo(self, positions: Floats, velocities: Floats) -> None:
        """Set the servos' reference. Both arrays are (joints,)."""
        self.data.ctrl[:] = positions + velocities * _SERVO_DAMPING / _SERVO_STIFFNESS

    def set_limp(self, limp: bool) -> None:
        """Switch the servos off or on."""
        self.model.actuator_gainprm[:] = 0 if limp else self._servo_gains[0]
        self.model.actuator_biasprm[:] = 0 if limp else self._servo_gains[1]

    def place_object(self, x: float, y: float) -> None:
        """Put the object down at rest, at x and y in metres."""
        joint = self.data.joint("object")
        joint.qpos[:] = [x, y, self.scene.thing().size[2] / 2, 1, 0, 0, 0]
        joint.qvel[:] = 0
        mujoco.mj_forward(self.model, self.data)

    def advance(self, dt: float) -> None:
        """Run the physics for `dt` seconds, rounded to a whole number of time steps."""
        steps = round(dt / TIME_STEP)
        if self.hand_target is None:
            self.data.qfrc_applied[:] = 0
            mujoco.mj_step(self.model, self.data, steps)
            return
        frames = self._chain.frames(self.positions)
        jacobian, start = self._chain.jacobian(frames), self.positions
        hand = frames[-1]
        shift, righting_turn = self.hand_target - hand[:3, 3], [hand[1, 2], -hand[0, 2], 0]
        pull = jacobian.T @ (_GRIP_STIFFNESS * np.concatenate([shift, righting_turn]))
        # The spring is linearised once, and evaluated at every step to stay stable.
        stiffness = jacobian.T * _GRIP_STIFFNESS * [1, 1, 1, 1, 1, 0] @ jacobian
        damping = jacobian.T * _GRIP_DAMPING @ jacobian
        positions, velocities = self.data.qpos[self._joints], self.data.qvel[self._joints]
        for _ in range(steps):
            torques = pull - stiffness @ (positions - start) - damping @ velocities
            self.data.qfrc_applied[self._joints] = torques
            mujoco.mj_step(self.model, self.data)


def _build(robot: ElementTree.Element, chain: Chain, scene: Scene) -> mujoco.MjModel:
    # MuJoCo drops a URDF's visual shapes unless the file itself says otherwise.
    keep_visuals = '<mujoco><compiler discardvisual="false"/></mujoco></robot>'
    text = ElementTree.tostring(robot, "unicode")
    spec = mujoco.MjSpec.from_string(text.replace("</robot>", keep_visuals))
    spec.option.timestep = TIME_STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    # A sliding joint has the same servo, which drives it through a rack and pinion.
    for name, gearing in zip(chain.names, chain.radian**-2, strict=True):
        spec.joint(name).armature = gearing * _ARMATURE
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=gearing * _SERVO_STIFFNESS, kv=gearing * _SERVO_DAMPING)

    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 0.1])
    thing = spec.worldbody.add_body()
    thing.add_freejoint(name="object")
    thing.add_geom(
        name="object",
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        size=[scene.thing().radius, scene.thing().size[2] / 2, 0],
        mass=scene.thing().mass,
        rgba=[*scene.thing().colour, 1],
    )
    for geom in spec.geoms:
        geom.friction[0] = scene.friction
    return spec.compile()
