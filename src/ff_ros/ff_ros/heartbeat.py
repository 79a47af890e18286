"""Heartbeats, by which the driver learns at once that a node has died."""

import time
from collections.abc import Callable

from rclpy.node import Node

from ff_interfaces.msg import Heartbeat
from ff_ros import qos
from ff_ros.waiting import steady_timer

# Hidden, so that `ros2 bag record -a` does not record the living to replay them as ghosts.
TOPIC = "_heartbeat"
TEACHER_TOPIC = "_teacher"
PERIOD = 0.03


def start_heartbeat(
    node: Node, also: Callable[[], None] = lambda: None, topic: str = TOPIC
) -> Heartbeat:
    """Beat for as long as the node spins, calling `also` each time. Returns the message."""
    publisher = node.create_publisher(Heartbeat, topic, qos.SENSOR)
    message = Heartbeat(node=node.get_name(), started_ns=time.time_ns())

    def beat() -> None:
        publisher.publish(message)
        also()

    steady_timer(node, PERIOD, beat)
    return message
