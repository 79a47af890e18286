"""The physics: the arm, the table and the things in MuJoCo."""

from collections.abc import Mapping
from functools import cached_property

import mujoco
import numpy as np

from ff_description.home import home_grip, home_pose
from ff_description.mujoco_bodies import quaternion
from ff_description.robot import Robot
from ff_description.scene import Scene
from ff_model.arrays import Floats
from ff_sim.building import ARM, SERVOS, TIME_STEP, WORLD, build_model, inertia, joint_name
from ff_sim.guiding import Guide, Pull
from ff_sim.poses import pose_matrix

# A person's grip on a light paddle: against shifts in N/m and N s/m, against tilts in N m/rad.
_PADDLE_STIFFNESS = np.repeat([300.0, 2.0], 3)
_PADDLE_DAMPING = np.repeat([10.0, 0.02], 3)
# Any other hand is held as firmly as its arm is heavy: the frequency in rad/s, and the damping.
_GRIP_FREQUENCY, _GRIP_DAMPING_RATIO = 30.0, 0.8


class MujocoWorld:
    """An arm with position servos, among things that it can push and grip.

    While `pull` is set, a spring pulls the hand, as a person does.
    Positions are (joints,) of the chain, and then the gripper's if there is one.
    """

    def __init__(self, robot: Robot, scene: Scene) -> None:
        self.scene, self.chain = scene, robot.chain
        self._home = home_pose(self.chain, scene)
        self.model = model = build_model(robot, scene, self._home)
        self.data = mujoco.MjData(model)
        self._arm, self._followers = slice(len(self._home)), robot.followers
        self.grip = self.data.ctrl[self._arm.stop :]
        """The gripper's target, to be set in place: (1,), or (0,) without one. It is never limp."""
        self._servo_gains = model.actuator_gainprm.copy(), model.actuator_biasprm.copy()
        self._bodies = {name: model.body(joint_name(name)).id for name in scene.things}
        self._joints = {name: self.data.joint(joint_name(name)) for name in scene.things}
        light = np.allclose(model.dof_damping[self._arm], SERVOS.drag)
        self._has_paddle = light and self.chain.gripper is None
        self.reset()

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
        """Of the joints and the gripper."""
        return np.array(self.data.qpos[: self.model.nu])

    @property
    def hand(self) -> Floats:
        """The hand's (4, 4) pose."""
        return np.asarray(self.chain.frames(self.data.qpos[self._arm])[-1])

    @property
    def poses(self) -> dict[str, Floats]:
        """Each thing's (4, 4) pose."""
        return {name: pose_matrix(j.qpos[:3], j.qpos[3:]) for name, j in self._joints.items()}

    @property
    def loads(self) -> Floats:
        """The torque or force with which the arm's weight would now drive each joint."""
        return -np.array(self.data.qfrc_gravcomp[: self.model.nu])

    def reset(self, poses: Mapping[str, Floats] | None = None) -> None:
        """Set the time to 0, with the arm at home under torque and its gripper open.

        Things start in their (4, 4) `poses`, or else where the scene has them.
        """
        data = self.data
        mujoco.mj_resetData(self.model, data)
        data.ctrl[:] = np.append(self._home, home_grip(self.chain))
        data.qpos[: self.model.nu] = data.ctrl
        for name, (ratio, offset) in self._followers.items():
            data.joint(name).qpos = ratio * data.ctrl[-1] + offset
        self.pull: Pull | None = None
        self.set_limp(False)
        self._knocked = set[str]()
        for name, pose in {**self.scene.poses, **(poses or {})}.items():
            self._let_arm_touch(self.scene.thing(name).name, True)
            self.place(name, pose)
        mujoco.mj_forward(self.model, data)

    def servo(self, positions: Floats, velocities: Floats) -> None:
        """Set the reference of the arm's servos, and of the gripper's if the arrays have it."""
        self.data.ctrl[: len(positions)] = positions
        self.data.ctrl[self._arm] += velocities[self._arm] * SERVOS.lead

    def set_limp(self, limp: bool) -> None:
        """Switch the arm's servos off or on."""
        self.limp, arm = limp, self._arm
        self.model.actuator_gainprm[arm] = 0 if limp else self._servo_gains[0][arm]
        self.model.actuator_biasprm[arm] = 0 if limp else self._servo_gains[1][arm]

    def place(self, name: str, pose: Floats) -> None:
        """Put a thing at rest in a (4, 4) pose."""
        joint = self._joints[name]
        joint.qpos[:3], joint.qpos[3:], joint.qvel[:] = pose[:3, 3], quaternion(pose), 0
        mujoco.mj_forward(self.model, self.data)

    def knock(self, name: str, velocity: Floats) -> None:
        """Set a thing flying at (3,) m/s. It slips through the fingers until it is clear."""
        self._joints[name].qvel[:3] = velocity
        self._let_arm_touch(name, False)
        self._knocked.add(name)

    def advance(self, dt: float) -> None:
        """Run the physics for `dt` seconds, rounded to a whole number of time steps."""
        model, data, steps = self.model, self.data, round(dt / TIME_STEP)
        if self.pull is None:
            data.qfrc_applied[:] = 0
            mujoco.mj_step(model, data, steps)
        else:
            positions, velocities = data.qpos[self._arm], data.qvel[self._arm]
            # The spring is linearised once, and evaluated at every step to stay stable.
            start = positions.copy()
            pull, stiffness, damping = self._spring(self.pull, start)
            for _ in range(steps):
                torques = pull - stiffness @ (positions - start) - damping @ velocities
                data.qfrc_applied[self._arm] = torques
                mujoco.mj_step(model, data)
        for name in [name for name in self._knocked if not self._overlaps_arm(name)]:
            self._let_arm_touch(name, True)
            self._knocked.remove(name)

    @cached_property
    def _guide(self) -> Guide:
        return Guide(self.chain, self._home)

    def _spring(self, pull: Pull, positions: Floats) -> tuple[Floats, Floats, Floats]:
        """The (joints,) torques of a pull, and its (joints, joints) stiffness and damping."""
        if self._has_paddle and pull.turn is None:
            frames = self.chain.frames(positions)
            hand, jacobian = frames[-1], self.chain.jacobian(frames)
            error = np.concatenate([pull.place - hand[:3, 3], [hand[1, 2], -hand[0, 2], 0]])
            return (
                jacobian.T @ (_PADDLE_STIFFNESS * error),
                jacobian.T * _PADDLE_STIFFNESS * [1, 1, 1, 1, 1, 0] @ jacobian,
                jacobian.T * _PADDLE_DAMPING @ jacobian,
            )
        mass = inertia(self.model, self.data, len(positions))
        stiffness = _GRIP_FREQUENCY**2 * mass
        lead = self._guide.lead(pull, positions) - positions
        return stiffness @ lead, stiffness, 2 * _GRIP_DAMPING_RATIO * _GRIP_FREQUENCY * mass

    def _let_arm_touch(self, name: str, touch: bool) -> None:
        self.model.geom_conaffinity[self.model.geom_bodyid == self._bodies[name]] = (
            ARM | WORLD if touch else WORLD
        )

    def _overlaps_arm(self, name: str) -> bool:
        model = self.model
        return any(
            mujoco.mj_geomDistance(model, self.data, own, other, 1e-3, None) < 0
            for own in np.flatnonzero(model.geom_bodyid == self._bodies[name])
            for other in np.flatnonzero(model.geom_contype == ARM)
        )
