"""Every kind of arm. This imports no arm, so that one's libraries are not needed for another."""

from typing import NamedTuple


class ArmKind(NamedTuple):
    """One value of the parameter `arm`, which is also the name of its module in this folder."""

    class_name: str
    """Its subclass of `base.Arm`."""
    parameter_file: str
    """Its default parameters: a file in launch/config, without `.yaml`."""
    simulated: bool = False
    """Whether it has a clock, a camera and an object of its own."""


ARMS = {
    "sim": ArmKind("SimArm", "sim", simulated=True),
    "gazebo": ArmKind("GazeboArm", "sim", simulated=True),
    "ros2_control": ArmKind("Ros2ControlArm", "open_manipulator_x"),
    "dynamixel": ArmKind("DynamixelArm", "dynamixel"),
    "feetech": ArmKind("FeetechArm", "so101"),
}
SIMULATORS = tuple(name for name, kind in ARMS.items() if kind.simulated)
