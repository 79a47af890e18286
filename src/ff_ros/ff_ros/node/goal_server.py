"""An action server for goals that move the arm."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node


def serve_goals(
    node: Node, action: Any, name: str, execute: Callable[[Any, dict[str, int]], Awaitable[Any]]
) -> ActionServer:
    """Accept every goal, and every cancellation.

    `execute` gets the goal's handle, and the fields of ClaimArm that say who asked and when,
    so that the driver can end the goal if its caller dies or a stop has come since.
    """
    accepted: dict[int, int] = {}

    def accept(goal: Any) -> GoalResponse:
        # Once the answer is sent, a stop and its release may both come before `execute` runs.
        accepted[id(goal)] = time.time_ns()
        return GoalResponse.ACCEPT

    async def run(handle: Any) -> Any:
        goal = handle.request
        return await execute(handle, {"asked_ns": accepted.pop(id(goal)), "caller": goal.caller})

    return ActionServer(
        node,
        action,
        name,
        run,
        goal_callback=accept,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        callback_group=ReentrantCallbackGroup(),
    )
