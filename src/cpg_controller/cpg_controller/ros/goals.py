"""Sending the node a goal and waiting for its end, as a command or a script does."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient

from ff_interfaces.action import Babble, RunProgram
from ff_ros.client.graph_client import GraphClient

_ACTIONS = {Babble.Goal: (Babble, "cpg/babble"), RunProgram.Goal: (RunProgram, "cpg/run")}
_CANCEL_SECONDS = 2.0
# Feedback comes all the time, except before the claim and while a map is fitted.
_SILENCE_SECONDS = 90.0


def run_goal(
    client: GraphClient,
    goal: Any,
    on_progress: Callable[[float], Any] = lambda progress: None,
    wait: Callable[[], Any] | None = None,
) -> Any:
    """Send a Babble or RunProgram goal, and return its result. An interrupt cancels it.

    `on_progress` gets the share that is done, from 0 to 1. `wait` is called to let a little time
    pass, and in lock step it must step the simulator.
    """
    action, name = _ACTIONS[type(goal)]
    server, heard = ActionClient(client.node, action, name), time.monotonic()

    def on_feedback(feedback: Any) -> None:
        nonlocal heard
        heard = time.monotonic()
        on_progress(feedback.progress)

    try:
        outcome = client.send_goal(server, name, goal, on_feedback).get_result_async()
        heard = time.monotonic()
        while not outcome.done():
            if time.monotonic() - heard > _SILENCE_SECONDS or not server.server_is_ready():
                message = "cpg_controller stopped answering, so the arm holds."
                return action.Result(started=True, message=message)
            (wait or (lambda: client.spin_for(0.05)))()
        return outcome.result().result
    except BaseException:
        client.cancel_goal(_CANCEL_SECONDS)
        raise
    finally:
        server.destroy()
