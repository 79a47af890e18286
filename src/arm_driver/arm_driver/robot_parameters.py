"""The parameters that name the robot, which the driver and Gazebo's server share."""

from pathlib import Path

from rclpy.node import Node

from ff_description.chain import Chain
from ff_description.resources import urdf_path
from ff_description.urdf import read_chain
from ff_ros.node.parameters import declare


def declare_chain(node: Node) -> tuple[Path, Chain]:
    """The URDF, and its chain up to the hand."""
    urdf = urdf_path(declare(node, "urdf", "arm", "A URDF's path, or the name of a shipped one."))
    hand = declare(node, "hand_link", "hand", "The URDF's link at the tip of the hand.")
    return urdf, read_chain(urdf, hand)
