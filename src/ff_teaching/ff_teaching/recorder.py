"""The node recorder: writes the raw topics of a lesson to a bag."""

import math
import time
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from rclpy.time import Time
from sensor_msgs.msg import JointState

from ff_interfaces.msg import Tracks
from ff_interfaces.srv import EndLesson, StartLesson
from ff_model.errors import InputError
from ff_ros import qos
from ff_ros.heartbeat import steady_timer
from ff_ros.messages import answering
from ff_ros.startup import run_node
from ff_teaching.lesson_bag import LessonBag, stamp_of

_RECENT_MESSAGES = 200
_STRAGGLER_SECONDS = 1.0


class Recorder(Node):
    """A lesson is bounded by stamps, so it is the same however late its messages arrive."""

    def __init__(self) -> None:
        super().__init__("recorder")
        self._bag: LessonBag | None = None
        self._recent: deque[tuple[str, bytes]] = deque(maxlen=_RECENT_MESSAGES)
        self._newest: dict[str, float] = {}
        self._start, self._end, self._deadline = 0.0, math.inf, math.inf
        self._closed: Future[None] = Future()
        for kind, topic, profile in (
            (JointState, "joint_states", qos.SENSOR),
            (Tracks, "tracks", qos.STREAM),
        ):
            self.create_subscription(kind, topic, partial(self._hear, topic), profile, raw=True)
        self.create_service(StartLesson, "lesson/start", answering(self._start_lesson))
        own_group = MutuallyExclusiveCallbackGroup()
        self.create_service(EndLesson, "lesson/end", self._end_lesson, callback_group=own_group)
        steady_timer(self, _STRAGGLER_SECONDS / 4, self._close_if_complete)

    def destroy_node(self) -> None:
        """Keep what was recorded of a lesson that is cut short."""
        self._close()
        super().destroy_node()

    def _hear(self, topic: str, message: bytes) -> None:
        self._recent.append((topic, message))
        self._newest[topic] = stamp_of(message)
        self._record(topic, message)
        self._close_if_complete()

    def _record(self, topic: str, message: bytes) -> None:
        if self._bag is not None and self._start <= stamp_of(message) <= self._end:
            self._bag.write(topic, message)

    def _start_lesson(self, request: Any, _: Any) -> None:
        if self._bag is not None:
            raise InputError("A lesson is being recorded. End it first.")
        if "joint_states" not in self._newest:
            raise InputError("No joint states have arrived, so there is nothing to record.")
        self._bag = LessonBag(Path(request.path).expanduser(), request.name, self.get_namespace())
        self._start = Time.from_msg(request.start).nanoseconds or self._newest["joint_states"]
        self._end = self._deadline = math.inf
        for topic, message in self._recent:
            self._record(topic, message)

    async def _end_lesson(self, request: Any, response: Any) -> Any:
        if self._bag is None:
            response.message = "No lesson is being recorded."
            return response
        self._end = Time.from_msg(request.end).nanoseconds or self._newest["joint_states"]
        self._deadline, closed = time.monotonic() + _STRAGGLER_SECONDS, self._closed
        self._close_if_complete()
        await closed
        response.success = True
        return response

    def _close_if_complete(self) -> None:
        if min(self._newest.values(), default=0) >= self._end or time.monotonic() > self._deadline:
            self._close()

    def _close(self) -> None:
        bag, self._bag = self._bag, None
        if bag is not None:
            bag.close()
            self._closed.set_result(None)
            self._closed = Future()


def main() -> NoReturn:
    """Run the node."""
    run_node(Recorder)
