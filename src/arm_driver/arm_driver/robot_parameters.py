"""The parameters that name the robot and the scene, which the driver and Gazebo's server share."""

from functools import cache

from rclpy.node import Node

from ff_description.resources import is_topic
from ff_description.robot import Robot, load_robot, robot_from_text
from ff_description.scene import Scene
from ff_ros.node.parameters import declare
from ff_ros.topics.robot_description import receive_urdf


def declare_robot(node: Node, simulated: bool = True) -> Robot:
    """The node's robot, which is loaded once. A real one keeps its file's base frame."""
    return _load(node).facing_the_table() if simulated else _load(node)


@cache
def _load(node: Node) -> Robot:
    name = declare(
        node, "urdf", "arm", "A shipped robot, a URDF, xacro or MJCF file, or robot_description."
    )
    hand = declare(node, "hand_link", "", "The link at the hand's tip. By default it is found.")
    gripper = declare(
        node, "gripper_joint", "", "The joint that drives the gripper, or none. By default found."
    )
    if is_topic(name):
        return robot_from_text(receive_urdf(node, name), name, hand, gripper)
    return load_robot(name, hand, gripper)


@cache
def declare_scene(node: Node) -> Scene:
    """The node's scene. By default it is a shipped one that suits the robot."""
    return Scene.load(scene_name(node), gripper=_load(node).chain.gripper is not None)


@cache
def scene_name(node: Node) -> str:
    """The scene that the user chose, if any."""
    return declare(node, "scene", "", "A shipped scene, or a scene's YAML file.")
