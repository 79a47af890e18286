"""The node cpg_controller."""

from typing import NoReturn

from rclpy.node import Node

from ff_ros.startup import run_node


def main() -> NoReturn:
    """Run the node."""
    run_node(lambda: Node("cpg_controller"))
