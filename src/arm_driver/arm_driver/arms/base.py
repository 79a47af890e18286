"""What the driver needs of an arm: the class to subclass for a new one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

from rclpy.node import Node

from arm_driver.arms.transport.joint_listener import JointListener
from arm_driver.robot_parameters import declare_robot, declare_scene
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_description.home import home_grip
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.node.parameters import declare

if TYPE_CHECKING:
    from ff_sim.guiding import Pull

# The share of its stroke by which a gripper's reference must move to count as a new command.
_MOVED = 0.02


class Leader(ABC):
    """A second arm, which a person moves for the first to follow."""

    @abstractmethod
    def begin(self) -> None:
        """Get ready to lead. Raises InputError if it cannot."""

    @abstractmethod
    def read(self) -> Floats | None:
        """Its pose as the follower's (joints,) target, or None if there is no new one."""


class Arm(ABC):
    """A new arm implements `read`, `write` and `set_limp`, and gets a row in `registry.ARMS`.

    - The constructor declares the arm's own parameters on `node`, and connects. It raises
      InputError if that fails. The arm must not move until it is written to.
    - Arrays are (joints,), in the order of `limits.names`: the chain's joints in radians or
      metres, and then the grippers.
    - Every `period` seconds the driver calls `read`, and then `write` unless the arm rests. They
      run in the node's one thread, so they must return well within the period.
    - An arm enforces no limits: what it is given has passed the safety layer. If it knows them
      better than its robot does, the constructor replaces `limits`.
    - To stop the arm until `ffmodel resume`, set `fault` to the cause.
    - While there is no reading, `awaited` tells the user what is missing.
    """

    falls_when_limp = True
    """Whether a person must hold the arm before its torque is switched off."""
    owns_joint_states = False
    """Whether someone else already publishes this arm's joints on our `joint_states`."""
    listener: JointListener | None = None
    """Set it if the joints come on a topic, so that a second publisher is noticed and named."""
    leader: Leader | None = None
    """Set it if the arm has one to be taught from."""
    speed_scale = 1.0
    """The share of its speed, from 0 to 1, that the arm's own controls now allow."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        self.node, self.limits, self.period = node, limits, period
        self.fault, self.awaited = "", "the arm"

    @abstractmethod
    def read(self) -> Reading | None:
        """The newest measurement, or None before the first."""

    @abstractmethod
    def write(self, positions: Floats, velocities: Floats) -> None:
        """Have the servos reach this reference in one period, and hold it if no other follows.

        While the arm is limp, the reference is its measured pose.
        """

    @abstractmethod
    async def set_limp(self, limp: bool) -> None:
        """Switch the torque, which clears a fault. Raises InputError if that cannot be done."""

    def close(self) -> None:  # noqa: B027
        """The driver is about to end. The arm must go on holding."""


class SimulatedArm(Arm):
    """An arm in the table scene, whose physics owns the clock.

    `grip` is the gripper's target: (1,), or (0,) without a gripper. It is never limp.
    """

    falls_when_limp = False

    def __init__(self, node: Node, limits: Limits, period: float, time_step: float) -> None:
        super().__init__(node, limits, period)
        self.robot, self.scene = declare_robot(node), declare_scene(node)
        self.robot.require_shapes()
        self.lock_step = declare(
            node, "lock_step", False, "Simulated time passes only when sim/step is called."
        )
        self.limp, self.grip = False, home_grip(self.robot.chain)
        self._left_at: Floats | None = None
        if len(limits.names) != len(limits.chain.names) + len(self.grip):
            raise InputError(f"In a simulator, grippers must fit the robot: {self.robot.summary}")
        if not _is_whole(period / time_step):
            raise InputError(f"In this simulator the rate must divide {1 / time_step:g} Hz.")
        if self.lock_step and not _is_whole(1 / (rate := self.scene.camera.rate) / period):
            raise InputError(
                f"In lock step the rate must be a multiple of the camera's {rate:g} Hz."
            )

    @property
    @abstractmethod
    def poses(self) -> dict[str, Floats]:
        """Each thing's true (4, 4) pose."""

    @abstractmethod
    def advance(self, then: Callable[[], None]) -> None:
        """Let one period of simulated time pass, and call `then` once `read` shows it."""

    @abstractmethod
    def pull_hand(self, pull: "Pull | None") -> None:
        """Pull the hand as a person would, or let go of it."""

    @abstractmethod
    def place(self, name: str, pose: Floats) -> None:
        """Put a thing at rest in a (4, 4) pose."""

    async def set_limp(self, limp: bool) -> None:
        self.limp = limp

    def squeeze(self, target: float) -> None:
        """Work a limp arm's gripper, as a person would."""
        if self.limp:
            self.grip[:] = target

    def follow_gripper(self, positions: Floats) -> None:
        """Take the gripper's target from a reference.

        A limp arm's reference is where the fingers are, which would not squeeze. So the target
        that a person left holds until the reference moves on.
        """
        reference = positions[len(self.limits.chain.names) :]
        stroke = (self.limits.upper - self.limits.lower)[-1]
        if self.limp:
            self._left_at = reference.copy()
        elif self._left_at is None or (abs(reference - self._left_at) > _MOVED * stroke).any():
            self._left_at, self.grip[:] = None, reference


def _is_whole(ratio: float) -> bool:
    return abs(ratio - round(ratio)) < 1e-6
