"""The node recorder: writes the raw topics of a lesson, or of a whole run, to a bag."""

import importlib
import math
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.time import Time

from ff_interfaces.srv import EndLesson, StartLesson
from ff_model.errors import InputError
from ff_ros import qos
from ff_ros.messages import answering
from ff_ros.startup import declare, run_node
from ff_ros.waiting import until
from ff_teaching.lesson import next_take
from ff_teaching.lesson_bag import LESSON_TOPICS, RUN_TOPICS, LessonBag, stamp_of

_RECENT_MESSAGES = 200
_PATIENCE_SECONDS = 2.0


class Recorder(Node):
    """A lesson is bounded by stamps, so it is the same however late its messages arrive."""

    def __init__(self) -> None:
        super().__init__("recorder")
        path = declare(self, "path", "", "Record the whole run to this bag, instead of lessons.")
        self._bag: LessonBag | None = None
        self._recent: deque[tuple[str, int, bytes]] = deque(maxlen=_RECENT_MESSAGES)
        self._newest: dict[str, int] = {}
        self._start, self._end = 0, math.inf
        for topic, kind in (RUN_TOPICS if path else LESSON_TOPICS).items():
            package, _, name = kind.split("/")
            message = getattr(importlib.import_module(f"{package}.msg"), name)
            profile = qos.SENSOR if topic == "joint_states" else qos.STREAM
            self.create_subscription(message, topic, partial(self._hear, topic), profile, raw=True)
        if path:
            self._record_run(Path(path).expanduser())
            return
        group = MutuallyExclusiveCallbackGroup()
        for kind, name, handle in (
            (StartLesson, "lesson/start", self._start_lesson),
            (EndLesson, "lesson/end", self._end_lesson),
        ):
            self.create_service(kind, name, answering(handle), callback_group=group)

    def destroy_node(self) -> None:
        """Keep what was recorded."""
        if self._bag is not None:
            self.get_logger().info(f"Saving {self._bag.path}.")
        self._close()
        super().destroy_node()

    def _record_run(self, path: Path) -> None:
        free = next_take(path.parent, path.name) if path.exists() else path
        self._bag = LessonBag(free, path.name, self.get_namespace(), RUN_TOPICS)
        self.get_logger().info(f"Recording the run to {free}.")

    def _hear(self, topic: str, message: bytes) -> None:
        time = stamp_of(message)
        if topic == "joint_states":
            time = time or self.get_clock().now().nanoseconds
        self._recent.append((topic, time, message))
        self._newest[topic] = time
        self._record(topic, time, message)

    def _record(self, topic: str, time: int, message: bytes) -> None:
        if self._bag is not None and self._start <= time <= self._end:
            self._bag.write(topic, time, message)

    async def _start_lesson(self, request: Any, _: Any) -> None:
        if self._bag is not None:
            raise InputError("A lesson is being recorded. End it first, with lesson/end.")
        if not await until(self, lambda: "joint_states" in self._newest, _PATIENCE_SECONDS):
            raise InputError("No joint states have arrived, so there is nothing to record.")
        self._bag = LessonBag(Path(request.path).expanduser(), request.name, self.get_namespace())
        self._start, self._end = self._or_now(request.start), math.inf
        for entry in self._recent:
            self._record(*entry)

    async def _end_lesson(self, request: Any, _: Any) -> None:
        if self._bag is None:
            raise InputError("No lesson is being recorded.")
        self._end = self._or_now(request.end)
        await until(self, lambda: min(self._newest.values()) >= self._end, _PATIENCE_SECONDS / 2)
        self._close()

    def _or_now(self, stamp: Any) -> int:
        return int(Time.from_msg(stamp).nanoseconds) or self._newest["joint_states"]

    def _close(self) -> None:
        bag, self._bag = self._bag, None
        if bag is not None:
            bag.close()


def main() -> NoReturn:
    """Run the node."""
    run_node(Recorder)
