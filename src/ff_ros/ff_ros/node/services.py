"""Calling and offering services whose response has `success` and `message`."""

from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.node import Node

from ff_model.errors import InputError
from ff_ros.node.timers import until

_ANSWER_SECONDS = 5.0


async def call_service(node: Node, client: Any, request: Any, server: str) -> Any:
    """Send a request through a service's `client`, and await the response.

    Raises InputError if it reports no success, or if the node named `server` does not answer.
    """
    if await until(node, client.service_is_ready, _ANSWER_SECONDS):
        answer = client.call_async(request)
        if await until(node, answer.done, _ANSWER_SECONDS):
            if not answer.result().success:
                raise InputError(answer.result().message)
            return answer.result()
        client.remove_pending_request(answer)
    raise InputError(f"{server} does not answer.")


def service_callback(
    handle: Callable[[Any, Any], Awaitable[None] | None],
) -> Callable[[Any, Any], Any]:
    """A service callback that reports success, or the InputError that `handle` raises.

    If `handle` awaits, give its service a callback group of its own.
    """

    async def answer(request: Any, response: Any) -> Any:
        try:
            if (pending := handle(request, response)) is not None:
                await pending
            response.success = True
        except InputError as error:
            response.success, response.message = False, str(error)
        return response

    return answer
