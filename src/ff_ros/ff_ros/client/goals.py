"""Sending a goal and waiting for its end, as a command or a script does."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.action import ActionClient

from ff_interfaces.action import Babble, Perform, RunProgram
from ff_ros.client.graph_client import GraphClient

_CANCEL_SECONDS = 2.0


class _Server(NamedTuple):
    """An action, the node that serves it, and the seconds for which that may send no feedback."""

    action: Any
    name: str
    node: str
    silence: float


_SERVERS = {
    # Feedback comes at every step, and a goal that cannot start is aborted sooner than this.
    Perform.Goal: _Server(Perform, "perform", "higher_rnn", 8.0),
    # Feedback comes all the time, except before the claim and while a map is fitted.
    Babble.Goal: _Server(Babble, "cpg/babble", "cpg_controller", 90.0),
    RunProgram.Goal: _Server(RunProgram, "cpg/run", "cpg_controller", 90.0),
}


def run_goal(
    client: GraphClient,
    goal: Any,
    on_feedback: Callable[[Any], Any] = lambda feedback: None,
    wait: Callable[[], Any] | None = None,
) -> Any:
    """Send a goal, and return its result. An interrupt cancels it.

    `wait` is called to let a little time pass, and in lock step it must step the simulator.
    """
    action, name, node, silence = _SERVERS[type(goal)]
    server, heard = ActionClient(client.node, action, name), time.monotonic()

    def hear(feedback: Any) -> None:
        nonlocal heard
        heard = time.monotonic()
        on_feedback(feedback)

    try:
        outcome = client.send_goal(server, name, goal, hear).get_result_async()
        heard = time.monotonic()
        while not outcome.done():
            if time.monotonic() - heard > silence or not server.server_is_ready():
                message = f"{node} stopped answering, so the arm holds."
                return action.Result(started=True, message=message)
            (wait or (lambda: client.spin_for(0.05)))()
        return outcome.result().result
    except BaseException:
        client.cancel_goal(_CANCEL_SECONDS)
        raise
    finally:
        server.destroy()


def perform_to_the_end(client: GraphClient, goal: Perform.Goal, say: Callable[[str], None]) -> Any:
    """`run_goal`, which says each switch of behaviour, and each primitive as it starts."""
    primitive, behaviour = None, "" if goal.finish else goal.behaviour

    def on_feedback(feedback: Any) -> None:
        nonlocal primitive, behaviour
        if behaviour and feedback.behaviour not in ("", behaviour):
            say(f"The world changed: switching to {feedback.behaviour}.")
        behaviour = feedback.behaviour or behaviour
        if feedback.primitive != primitive and (feedback.primitive or primitive is None):
            say(f"{feedback.progress:4.0%} {feedback.primitive or 'approaching the start'}")
        primitive = feedback.primitive

    return run_goal(client, goal, on_feedback)
