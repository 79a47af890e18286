"""What the driver needs of an arm."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from rclpy.node import Node

from arm_driver.limiter import Limits
from arm_driver.safety import Reading
from ff_description.scene import Scene
from ff_model.arrays import Floats
from ff_ros.startup import declare


class Arm(ABC):
    """Joints are in the order of `limits.names`. A new arm must not move until it is written to."""

    publishes_joint_states = False
    """Whether someone else already publishes the arm's joints on `joint_states`."""

    def __init__(self, node: Node, limits: Limits) -> None:
        self.node, self.limits = node, limits

    @abstractmethod
    def read(self) -> Reading | None:
        """The newest measurement, or None before the first."""

    @abstractmethod
    def write(self, positions: Floats, velocities: Floats) -> None:
        """Have the servos follow this reference. It is also called while the arm is limp."""

    @abstractmethod
    def set_limp(self, limp: bool) -> None:
        """Switch the torque. Raises InputError with the reason if that cannot be done."""

    def close(self) -> None:  # noqa: B027
        """Let go of the arm, leaving it holding its pose."""


class SimulatedArm(Arm):
    """An arm in the table scene. It owns the clock, and does not fall when it is limp."""

    def __init__(self, node: Node, limits: Limits) -> None:
        super().__init__(node, limits)
        self.scene = Scene.load()
        self.lock_step = declare(
            node, "lock_step", False, "Simulated time passes only when sim/step is called."
        )

    @abstractmethod
    def advance(self, dt: float, then: Callable[[], None]) -> None:
        """Let `dt` of simulated time pass, and call `then` once `read` shows it."""

    @abstractmethod
    def pull_hand(self, target: Floats | None) -> None:
        """Pull the limp hand towards a point in space, as a person would, or let go of it."""

    @abstractmethod
    def place_object(self, x: float, y: float) -> None:
        """Put the object down at rest."""
