"""What a user chooses about the graph: the launch arguments, and the options of `ffmodel up`."""

from dataclasses import dataclass, field, fields
from typing import Any

from arm_driver.arms.registry import ARMS


def _offer(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Choices:
    """The options of a graph. Each field that has a description is an option of the user."""

    arm: str = _offer("sim", f"The kind of arm: {', '.join(ARMS)}.")
    robot: str = _offer(
        "",
        "A shipped robot (arm, so101, open_manipulator_x, planar5), a URDF, xacro or MJCF file, "
        "or the topic robot_description.",
    )
    hand_link: str = _offer("", "The robot's link at the hand's tip. By default it is found.")
    gripper_joint: str = _offer("", "The joint that drives its gripper, or none. By default found.")
    port: str = _offer("", "The serial port of a feetech or dynamixel arm.")
    calibration: str = _offer("", "LeRobot's file of a feetech arm. By default it is found.")
    leader: str = _offer("", "The serial port of a leader arm, to teach a feetech arm from.")
    leader_calibration: str = _offer("", "LeRobot's file of the leader. By default it is found.")
    scene: str = _offer("", "What is on the table: a shipped scene, or a YAML file.")
    model: str = _offer("", "The model file to perform with.")
    rig: str = _offer("", "The rig file, with which a real arm gets a tracker.")
    camera: str = _offer("", "A V4L2 device or a video file to publish as the camera.")
    namespace: str = _offer("", "The namespace of every node.")
    params_file: str = _offer(
        "", "A ROS parameter file, or a shipped one such as so101. It overrides the arm's own."
    )
    record: str = _offer("", "A new bag for the whole run, or true for one named by the date.")
    network: bool = _offer(False, "Let other hosts see and command the graph.")
    headless: bool = _offer(False, "Do not open Gazebo's window.")
    gui: bool = _offer(False, "Open the monitor.")
    rviz: bool = _offer(False, "Open rviz, with the arm, the markers and the camera.")
    markers: bool = _offer(False, "Publish the markers, for a viewer of your own.")
    only: str = _offer("", "Start only these nodes, separated by commas.")
    without: str = _offer("", "Leave these nodes out, separated by commas.")
    lock_step: bool = False
    seed: int = 0


OFFERED: dict[str, tuple[Any, str]] = {
    each.name: (each.default, each.metadata["description"])
    for each in fields(Choices)
    if each.metadata
}
"""The default and the description of each choice that users have."""
