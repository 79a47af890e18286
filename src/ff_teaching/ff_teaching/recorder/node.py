"""The node recorder: writes the raw topics of a lesson, or of a whole run, to a bag."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

import ff_ros.prelude

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.time import Time

from ff_interfaces.msg import LessonStatus
from ff_interfaces.srv import EndLesson, StartLesson
from ff_model.errors import InputError
from ff_recordings.bag.writer import CAMERA_TOPICS, LESSON_TOPICS, RUN_TOPICS, LessonBag
from ff_ros.network import qos
from ff_ros.node.diagnostics import Health
from ff_ros.node.parameters import declare
from ff_ros.node.services import service_callback
from ff_ros.node.startup import run_node
from ff_ros.node.timers import steady_timer, until
from ff_ros.topics.names import SENT_TOPIC
from ff_teaching.recorder.feed import LATE_NS, Entry, Feed
from ff_teaching.recorder.take_names import next_take

_PATIENCE_SECONDS = 2.0
_FLUSH_SECONDS = 0.5
_STATUS_SECONDS = 0.2


class Recorder(Node):
    """A take starts and ends at given stamps, so it is the same however late messages arrive."""

    def __init__(self) -> None:
        super().__init__("recorder")
        path = declare(self, "path", "", "Record the whole run to this bag, instead of lessons.")
        self._bag: LessonBag | None = None
        self._lesson, self._status = StartLesson.Request(), LessonStatus()
        self._start, self._end = 0, math.inf
        self._reached, self._latched_are_due = 0, True
        self._feed = Feed(self, RUN_TOPICS if path else LESSON_TOPICS, self._record)
        steady_timer(self, _FLUSH_SECONDS, self._flush)
        if path:
            self._record_run(Path(path).expanduser())
            return
        self._statuses = self.create_publisher(LessonStatus, "lesson/status", qos.STREAM)
        steady_timer(self, _STATUS_SECONDS, self._show_status)
        group = MutuallyExclusiveCallbackGroup()
        for kind, name, handle in (
            (StartLesson, "lesson/start", self._start_lesson),
            (EndLesson, "lesson/end", self._end_lesson),
        ):
            self.create_service(kind, name, service_callback(handle), callback_group=group)

    def diagnose(self, health: Health) -> None:
        """What is being recorded, and why the last bag ended early."""
        health.values["recording"] = self._bag.path if self._bag else "nothing"
        health.values["recorded (s)"] = f"{self._status.seconds:.1f}"
        if self._status.fault:
            health.errors.append(f"the last bag ended early: {self._status.fault}")

    def destroy_node(self) -> None:
        """Keep what was recorded."""
        if self._bag is not None:
            self.get_logger().info(f"Saving {self._bag.path}.")
        self._close()
        super().destroy_node()

    def _record_run(self, path: Path) -> None:
        free = next_take(path.parent, path.name) if path.exists() else path
        self._bag = LessonBag(free, path.name, self.get_namespace())
        self.get_logger().info(f"Recording the run to {free}.")

    def _record(self, entry: Entry) -> None:
        topic, time, _ = entry
        if self._bag is None or (topic in CAMERA_TOPICS and not self._lesson.images):
            return
        if self._start and topic == "joint_states":
            self._reached = max(self._reached, time)
            if time < self._reached - LATE_NS:
                self._give_up("the clock of the joint states jumped back")
                return
        if self._start <= time <= self._end and time > 0:
            with self._catching_disk_errors():
                self._bag.write(*entry)
                for other in (
                    sorted(self._feed.latched.keys() - {topic}) if self._latched_are_due else ()
                ):
                    self._bag.write(other, time, self._feed.latched[other])
                self._latched_are_due = False

    def _flush(self) -> None:
        if self._bag is not None:
            with self._catching_disk_errors():
                self._bag.flush()
                self._status.seconds = self._bag.seconds

    @contextmanager
    def _catching_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._give_up(f"the disk is full or failed ({error.strerror})")

    def _give_up(self, fault: str) -> None:
        if (bag := self._bag) is not None:
            self._bag = None
            with suppress(OSError):
                bag.close()
            self._status.fault, self._status.seconds = fault, bag.seconds
            self.get_logger().error(f"Stopped {bag.path} after {bag.seconds:.1f} s: {fault}.")

    def _show_status(self) -> None:
        watched, status = self._statuses.get_subscription_count() > 0, self._status
        if self._lesson.watched and not watched:
            self._give_up("the command that began it has gone")
        status.recording = self._bag is not None
        self._feed.want_camera(self._lesson.images if status.recording else watched)
        if watched:
            rates = self._feed.rates()
            status.topics, status.rates = list(rates), list(rates.values())
            self._statuses.publish(status)

    async def _start_lesson(self, request: Any, _: Any) -> None:
        if self._bag is not None:
            raise InputError("A lesson is being recorded. End it first, with lesson/end.")
        if not await until(self, lambda: self._feed.now, _PATIENCE_SECONDS):
            raise InputError("No joint states have arrived, so there is nothing to record.")
        self._bag = LessonBag(Path(request.path).expanduser(), request.name, self.get_namespace())
        self._lesson, self._status = request, LessonStatus(path=request.path)
        self._start, self._end = self._or_now(request.start), math.inf
        self._reached, self._latched_are_due = 0, True
        self._feed.want_camera(request.images)
        for entry in self._feed.recent:
            self._record(entry)

    async def _end_lesson(self, request: Any, response: Any) -> None:
        if self._bag is None:
            raise InputError("No lesson is being recorded.")
        self._end, newest = self._or_now(request.end), self._feed.newest
        # A leader arm's commands have ended by now.
        topics = {*LESSON_TOPICS, *(CAMERA_TOPICS if self._lesson.images else ())} - {SENT_TOPIC}
        await until(
            self,
            lambda: all(newest.get(topic, math.inf) >= self._end for topic in topics),
            _PATIENCE_SECONDS / 2,
        )
        self._close()
        if self._status.fault:
            raise InputError(self._status.fault)
        response.seconds = self._status.seconds

    def _or_now(self, stamp: Any) -> int:
        return int(Time.from_msg(stamp).nanoseconds) or self._feed.now

    def _close(self) -> None:
        if self._bag is not None:
            with self._catching_disk_errors():
                self._bag.close()
                self._status.seconds, self._bag = self._bag.seconds, None


def main() -> NoReturn:
    """Run the node."""
    run_node(Recorder)
