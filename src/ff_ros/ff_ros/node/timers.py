"""Timers and waits on the steady clock, which neither simulated time nor a clock change affects."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future
from rclpy.timer import Timer

_POLL_SECONDS = 0.01


def steady_timer(
    node: Node, period: float, callback: Callable[[], Any], group: CallbackGroup | None = None
) -> Timer:
    """Call back every `period` seconds. Without a `group`, also while another callback awaits."""
    clock = Clock(clock_type=ClockType.STEADY_TIME)
    return node.create_timer(period, callback, group or ReentrantCallbackGroup(), clock)


async def until(node: Node, done: Callable[[], Any], timeout: float) -> bool:
    """Let the node spin until `done()` is true, and return whether that was within `timeout` s."""
    deadline, finished = time.monotonic() + timeout, Future()

    def poll() -> None:
        if not finished.done() and (done() or time.monotonic() > deadline):
            finished.set_result(None)

    timer = steady_timer(node, _POLL_SECONDS, poll)
    poll()
    await finished
    node.destroy_timer(timer)
    return bool(done())
