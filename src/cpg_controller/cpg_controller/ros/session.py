"""The course of one of the node's own goals, from claiming the arm to its result."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from cpg_controller.ros.activities import SETTLE_SECONDS, Activity
from cpg_controller.ros.senses import Senses
from ff_description.chain import Chain
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import ClaimArm, ReleaseArm
from ff_model.errors import InputError
from ff_ros.node.services import call_service
from ff_ros.node.timers import until

Begin = Callable[[Any, Chain, Senses], Activity]

_PATIENCE_SECONDS = 5.0
_TRACKS_SECONDS = 2.0


class Session:
    """Runs one goal at a time. While `lease` is not 0, the node commands `activity`'s poses."""

    def __init__(self, node: Node, senses: Senses) -> None:
        self.activity: Activity | None = None
        self.lease = 0
        self._node, self._senses = node, senses
        self._claims = node.create_client(ClaimArm, "arm/claim")
        self._releases = node.create_client(ReleaseArm, "arm/release")
        self._busy = self._arrived = False
        self._progress, self._done_at, self._failure = 0.0, math.inf, ""

    async def execute(self, action: Any, begin: Begin, handle: Any, asked: dict[str, int]) -> Any:
        """The result of a goal. One that cannot run is aborted with the reason."""
        result = action.Result(message="cpg_controller is busy. Cancel its goal first.")
        if not self._busy:
            self._busy = True
            try:
                activity = await self._claim(begin, handle.request, asked)
                result.started = True
                await self._see_through(action, handle)
                result.message, result.success = activity.conclude(), True
            except InputError as error:
                result.message = str(error)
            finally:
                self._busy = False
        if handle.is_cancel_requested:
            handle.canceled()
        elif result.success:
            handle.succeed()
        else:
            handle.abort()
        return result

    def advance(self) -> None:
        """Move the activity on, from when the arm has reached its first pose."""
        arm = self._senses.arm
        following = arm.lease == self.lease and arm.mode == ArmState.FOLLOWING
        self._arrived = self._arrived or (following and not arm.lagging)
        if self.activity is not None and self._arrived:
            try:
                self._progress = self.activity.advance()
            except InputError as error:
                self._failure = str(error)
            if self._progress >= 1:
                self._done_at = min(self._done_at, self._senses.now + SETTLE_SECONDS)

    async def _claim(self, begin: Begin, goal: Any, asked: dict[str, int]) -> Activity:
        node, senses = self._node, self._senses

        def ready() -> bool:
            return (
                senses.pose() is not None
                and bool(senses.arm.arm)
                and self._claims.service_is_ready()
            )

        if not await until(node, ready, _PATIENCE_SECONDS) or senses.chain is None:
            raise InputError("arm_driver or the joint states do not answer.")
        # A graph that is starting gets time for its first image, and a busy node to catch up.
        await until(node, senses.tracking, _TRACKS_SECONDS)
        activity = begin(goal, senses.chain, senses)
        request = ClaimArm.Request(
            sender=node.get_name(), channels=list(senses.chain.names), **asked
        )
        claim = await call_service(node, self._claims, request, "arm_driver")
        self._arrived, self._progress, self._done_at, self._failure = False, 0.0, math.inf, ""
        self.activity, self.lease = activity, claim.lease
        return activity

    async def _see_through(self, action: Any, handle: Any) -> None:
        """Wait for the end, and release the arm."""
        senses, heard = self._senses, (self._senses.arm, time.monotonic())

        def over() -> bool:
            nonlocal heard
            heard = heard if senses.arm is heard[0] else (senses.arm, time.monotonic())
            if handle.is_cancel_requested:
                self._failure = "Cancelled."
            elif senses.arm.ended_lease == self.lease:
                self._failure = f"The arm holds: {senses.arm.reason}."
            elif time.monotonic() - heard[1] > _PATIENCE_SECONDS:
                self._failure = "arm_driver stopped answering."
            return bool(self._failure) or senses.now >= self._done_at

        try:
            while not await until(self._node, over, 0.2):
                handle.publish_feedback(action.Feedback(progress=float(self._progress)))
        finally:
            released = self._releases.call_async(ReleaseArm.Request(lease=self.lease))
            self.activity, self.lease = None, 0
        await until(self._node, released.done, _PATIENCE_SECONDS)
        if self._failure:
            raise InputError(self._failure)
