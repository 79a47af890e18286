"""The executor of every node and client."""

import time
from typing import Any

from rclpy.event_handler import EventHandler
from rclpy.executors import SingleThreadedExecutor

_EVENT_SECONDS = 0.1


class Executor(SingleThreadedExecutor):
    """Looks for events, such as an incompatible quality of service, only ten times a second.

    rclpy builds a new wait set for each callback, and every publisher and subscription adds two
    such events to it. That is a third of the cost of a callback. An event keeps until it is taken.
    """

    _events_due, _looking = 0.0, False

    def spin_once(self, timeout_sec: float | None = None) -> None:
        self._looking = time.monotonic() >= self._events_due
        super().spin_once(timeout_sec)

    def can_execute(self, entity: Any) -> bool:
        if type(entity) is EventHandler:
            if not self._looking:
                return False
            self._events_due = time.monotonic() + _EVENT_SECONDS
        return bool(super().can_execute(entity))
