"""The node markers: the things, the past, the plan and the PB, for rviz."""

from typing import NoReturn

from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from ff_ros.network import qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.parameters import declare, declare_positive
from ff_ros.node.startup import run_node
from ff_ros.node.timers import steady_timer
from ff_ros.topics.channels import TABLE
from ff_viz.live.history import History
from ff_viz.live.table_watch import TableWatch
from ff_viz.rviz.markers import draw_markers

_PERIOD = 0.1


class Markers(Node):
    """Draws only while someone subscribes. It has no heartbeat, so its death stops no motion."""

    def __init__(self) -> None:
        super().__init__("markers")
        self._past = declare_positive(self, "past", 6.0, "Seconds of the past to draw, up to 60.")
        self._frame = declare(self, "frame", TABLE, "The frame of the arm's base.")
        self._history, self._table = History(self), TableWatch(self)
        self._shown = set[tuple[str, int]]()
        self._markers = self.create_publisher(MarkerArray, "markers", qos.PICTURES)
        steady_timer(self, _PERIOD, self._draw)

    def diagnose(self, health: Health) -> None:
        """Whether the model could be read."""
        health.warnings += filter(None, [self._history.fault])

    def _draw(self) -> None:
        if not self._markers.get_subscription_count():
            return
        markers = draw_markers(self._history.snapshot(self._past), self._table.state())
        drawn = {(marker.ns, marker.id) for marker in markers}
        # A viewer may miss a message, so whatever was ever shown is deleted again each time.
        gone = [Marker(ns=ns, id=n, action=Marker.DELETE) for ns, n in sorted(self._shown - drawn)]
        # Stamps stay 0, which rviz takes for the latest time on any clock.
        for marker in markers + gone:
            marker.header.frame_id = self._frame
        self._shown |= drawn
        self._markers.publish(MarkerArray(markers=markers + gone))


def main() -> NoReturn:
    """Run the node."""
    run_node(Markers)
