"""Running one goal of the action `perform`, as a command does."""

import time
from collections.abc import Callable
from typing import Any

from ff_interfaces.action import Perform
from ff_ros.client.graph_client import GraphClient

_CANCEL_SECONDS = 2.0
# Feedback comes at every step, and a goal that cannot start is aborted sooner than this.
_SILENCE_SECONDS = 8.0


def perform_to_the_end(
    client: GraphClient, goal: Perform.Goal, say: Callable[[str], None]
) -> Perform.Result:
    """Name each primitive as it starts, and return the result. An interrupt cancels the goal."""
    heard, primitive, behaviour = time.monotonic(), None, goal.behaviour

    def on_feedback(feedback: Any) -> None:
        nonlocal heard, primitive, behaviour
        if feedback.behaviour and feedback.behaviour != behaviour:
            behaviour = feedback.behaviour
            say(f"The world changed: switching to {behaviour}.")
        if feedback.primitive != primitive and (feedback.primitive or primitive is None):
            say(f"{feedback.progress:4.0%} {feedback.primitive or 'approaching the start'}")
        heard, primitive = time.monotonic(), feedback.primitive

    try:
        outcome = client.start_performing(goal, on_feedback).get_result_async()
        heard = time.monotonic()
        while not client.spin_until(outcome.done, 0.5):
            if time.monotonic() - heard > _SILENCE_SECONDS:
                message = "higher_rnn stopped answering, so the arm holds."
                return Perform.Result(success=False, started=True, message=message)
    except KeyboardInterrupt:
        client.cancel_goal(_CANCEL_SECONDS)
        raise
    result: Perform.Result = outcome.result().result
    return result
