"""Any arm, from a shipped name or a maker's URDF, xacro or MJCF file."""

from ff_description.robot.loading import Robot, load_robot, robot_from_text

__all__ = ["Robot", "load_robot", "robot_from_text"]
