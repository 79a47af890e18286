"""The lease on the arm: the driver obeys one sender at a time, the one whose claim it granted."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.node import Node
from rclpy.task import Future

from ff_interfaces.msg import ArmState
from ff_interfaces.srv import ClaimArm, ReleaseArm
from ff_ros.client.graph_client import GraphClient
from ff_ros.node.services import call_service

_CLAIM, _RELEASE = "arm/claim", "arm/release"
# The driver repeats its state twice a second, even when nothing changes.
_SILENCE_SECONDS = 5.0


class Lease:
    """A granted claim, made from the driver's answer to ClaimArm.

    Every command must carry `id`. `joint_names` are the channels that the driver obeys,
    `max_speeds` their limits in rad/s or m/s, and `grippers` those that may be blocked.
    """

    def __init__(self, grant: Any) -> None:
        self.id: int = grant.lease
        self.joint_names: list[str] = list(grant.joint_names)
        self.max_speeds: list[float] = list(grant.max_speeds)
        self.grippers: list[str] = list(grant.grippers)
        self._state: ArmState | None = None
        self._heard = time.monotonic()

    def why_lost(self, state: ArmState) -> str:
        """Why the lease no longer holds, or "" if it does.

        Pass the driver's latest message. Passing the same one for long means that it is silent.
        """
        if state is not self._state:
            self._state, self._heard = state, time.monotonic()
        if state.ended_lease == self.id:
            return f"The arm holds: {state.reason}."
        if time.monotonic() - self._heard > _SILENCE_SECONDS:
            return "arm_driver stopped answering."
        return ""

    def caught_up(self, state: ArmState) -> bool:
        """Whether the arm follows this lease's commands, and has reached the last one."""
        return state.lease == self.id and state.mode == ArmState.FOLLOWING and not state.lagging


class LeaseClient:
    """Claims and releases the arm for a node, without blocking its executor."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._claims = node.create_client(ClaimArm, _CLAIM)
        self._releases = node.create_client(ReleaseArm, _RELEASE)

    @property
    def ready(self) -> bool:
        """Whether a driver takes claims."""
        return bool(self._claims.service_is_ready())

    async def claim(self, **fields: Any) -> Lease:
        """Send a ClaimArm request of these fields. Raises InputError unless it is granted."""
        return Lease(
            await call_service(self._node, self._claims, ClaimArm.Request(**fields), "arm_driver")
        )

    def release(self, lease: Lease) -> Future:
        """Give the arm back, so that it holds still. The future is done once the driver answers."""
        return self._releases.call_async(ReleaseArm.Request(lease=lease.id))


@contextmanager
def leased(client: GraphClient, **fields: Any) -> Iterator[Lease]:
    """Hold the arm for a command or a script. Raises InputError unless the claim is granted.

    `fields` are those of ClaimArm, less `sender` and `caller`. The lease is tied to the client's
    heartbeat, so it also ends if the process is killed or suspended.
    """
    sender, caller = client.node.get_name(), client.caller.identity
    lease = Lease(client.call(ClaimArm, _CLAIM, sender=sender, caller=caller, **fields))
    try:
        yield lease
    finally:
        client.try_call(ReleaseArm, _RELEASE, lease=lease.id)


def end_goal(handle: Any, result: Any) -> Any:
    """Mark an action's goal as cancelled, succeeded or aborted, and return its `result`."""
    if handle.is_cancel_requested:
        handle.canceled()
    elif result.success:
        handle.succeed()
    else:
        handle.abort()
    return result
