"""A goal of the actions `cpg/babble` and `cpg/run`, from claiming the arm to its result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node

from cpg_controller.ros.activities import SETTLE_SECONDS, Activity
from cpg_controller.ros.senses import Senses
from ff_description.chain import Chain
from ff_description.collision import BlockedError, Route, plan_path
from ff_description.collision.route import approach_pace
from ff_description.collision.workspace import ITSELF, TABLE
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.lease import Lease, LeaseClient, end_goal
from ff_ros.node.timers import until
from ff_ros.topics.things import read_workspace

Begin = Callable[[Any, Chain, Senses], Activity]

# How long to wait for the driver, and for the first image of a graph that is starting.
_PATIENCE_SECONDS, _TRACKS_SECONDS = 5.0, 2.0
_FEEDBACK_SECONDS = 0.2


class Session:
    """Runs one goal at a time. While there is a `lease`, the node commands its `poses`."""

    def __init__(self, node: Node, senses: Senses) -> None:
        self.activity: Activity | None = None
        self.lease: Lease | None = None
        self._node, self._senses = node, senses
        self._leases = LeaseClient(node)
        self._busy = self._arrived = False
        self._progress, self._done_at, self._failure = 0.0, math.inf, ""
        # The way to the activity's first pose, the seconds of it that are done, and when.
        self._approach: Route
        self._approached = self._stamp = 0.0

    async def execute(self, action: Any, begin: Begin, handle: Any, asked: dict[str, int]) -> Any:
        """The result of a goal. One that cannot run is aborted with the reason."""
        result = action.Result(message="cpg_controller is busy. Cancel its goal first.")
        if not self._busy:
            self._busy = True
            try:
                activity, lease = await self._claim(begin, handle.request, asked)
                result.started = True
                await self._run(activity, lease, action, handle)
                result.message, result.success = activity.conclude(), True
            except InputError as error:
                result.message = str(error)
            finally:
                self._busy = False
        return end_goal(handle, result)

    def poses(self, times: Floats) -> Floats:
        """The joints at some times to come: those of the approach, and then the activity's."""
        if self._arrived and self.activity is not None:
            return self.activity.poses(times)
        return np.array([self._approach.at(self._approached + t - times[0]) for t in times])

    def advance(self) -> None:
        """Move the activity on, from when the arm has reached its first pose."""
        if self.activity is None or self.lease is None:
            return
        last, self._stamp = self._stamp, self._senses.now
        # The approach waits for an arm that lags, which would otherwise cut its corners.
        if not self._arrived and self.lease.caught_up(self._senses.arm):
            self._approached += max(0, self._stamp - last)
            self._arrived = self._approached >= self._approach.duration
        if self._arrived:
            try:
                self._progress = self.activity.advance()
            except InputError as error:
                self._failure = str(error)
            if self._progress >= 1:
                self._done_at = min(self._done_at, self._senses.now + SETTLE_SECONDS)

    async def _claim(
        self, begin: Begin, goal: Any, asked: dict[str, int]
    ) -> tuple[Activity, Lease]:
        node, senses = self._node, self._senses

        def ready() -> bool:
            return senses.pose() is not None and bool(senses.arm.arm) and self._leases.ready

        if not await until(node, ready, _PATIENCE_SECONDS) or senses.chain is None:
            raise InputError("arm_driver or the joint states do not answer.")
        await until(node, senses.tracking, _TRACKS_SECONDS)
        activity, joints = begin(goal, senses.chain, senses), list(senses.chain.names)
        approach = self._plan(activity.poses(np.array([senses.now]))[0])
        lease = await self._leases.claim(sender=node.get_name(), channels=joints, **asked)
        self._approach, self._approached, self._stamp = approach, 0.0, senses.now
        return activity, lease

    def _plan(self, first: Floats) -> Route:
        """A free way to a (joints,) pose. Raises InputError if there is none."""
        senses = self._senses
        space = read_workspace(senses.description, senses.joints, senses.things)
        start = space.chain.nearest_turn(np.array(senses.pose()), first)
        try:
            stops = plan_path(space, start, first, (TABLE, ITSELF))
        except BlockedError as error:
            raise InputError(f"The arm stays where it is: {error}.") from error
        return Route(space.chain, stops, approach_pace(space.chain))

    async def _run(self, activity: Activity, lease: Lease, action: Any, handle: Any) -> None:
        """Give the activity the arm until it ends. Raises InputError if it ends early."""

        def over() -> bool:
            reason = (
                "Cancelled." if handle.is_cancel_requested else lease.why_lost(self._senses.arm)
            )
            self._failure = reason or self._failure
            return bool(self._failure) or self._senses.now >= self._done_at

        self._arrived, self._progress, self._done_at, self._failure = False, 0.0, math.inf, ""
        self.activity, self.lease = activity, lease
        try:
            while not await until(self._node, over, _FEEDBACK_SECONDS):
                handle.publish_feedback(action.Feedback(progress=float(self._progress)))
        finally:
            released = self._leases.release(lease)
            self.activity = self.lease = None
        await until(self._node, released.done, _PATIENCE_SECONDS)
        if self._failure:
            raise InputError(self._failure)
