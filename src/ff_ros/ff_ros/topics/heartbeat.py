"""Heartbeats, by which the driver learns at once that a node or a command has died."""

import threading
import time
from collections.abc import Callable

from rclpy.node import Node

from ff_interfaces.msg import Heartbeat
from ff_ros.network import qos
from ff_ros.node.timers import steady_timer

# Hidden from `ros2 bag record -a`: a replayed heartbeat would make a dead node seem alive.
TOPIC = "_heartbeat"
TEACHER_TOPIC = "_teacher"
CALLER_TOPIC = "_caller"
PERIOD = 0.03
_CALLER_PERIOD = 0.1


def start_heartbeat(
    node: Node, also: Callable[[], None] = lambda: None, topic: str = TOPIC
) -> Heartbeat:
    """Publish a heartbeat while the node spins, calling `also` each time. Returns the message."""
    publisher = node.create_publisher(Heartbeat, topic, qos.SENSOR)
    message = Heartbeat(node=node.get_name(), started_ns=time.time_ns())

    def beat() -> None:
        publisher.publish(message)
        also()

    steady_timer(node, PERIOD, beat)
    return message


class CallerHeartbeat:
    """A command's heartbeat. The driver ends a motion that names `identity` if it stops.

    It has a thread, since a command does not spin while it reads a file or draws.
    """

    def __init__(self, node: Node) -> None:
        self.identity = time.time_ns()
        self._node, self._closed = node, threading.Event()
        self._publisher = node.create_publisher(Heartbeat, CALLER_TOPIC, qos.SENSOR)
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Call before the node is destroyed."""
        self._closed.set()
        self._thread.join()

    def _beat(self) -> None:
        message = Heartbeat(node=self._node.get_name(), started_ns=self.identity)
        while not self._closed.wait(_CALLER_PERIOD):
            try:
                self._publisher.publish(message)
            except Exception:
                # Under rqt, a signal shuts ROS down before the window closes.
                if self._node.context.ok():
                    raise
                return
