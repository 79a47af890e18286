"""What a user does from the monitor. Every method returns at once, and reports as a notice."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from std_srvs.srv import Trigger

from ff_interfaces.action import Perform
from ff_interfaces.msg import LessonStatus, ParametricBias
from ff_interfaces.srv import EndLesson, SetTeaching, StartLesson
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_teaching.recorder.take_names import next_take
from ff_viz.monitor.graph_link import GraphLink

_PATIENCE = 3.0
_COUNTDOWN_SECONDS = 3
# A goal is lost once nobody has owned the arm for this long.
_LOST_SECONDS = 5.0
_RECALL = ("recall", "k_top")


class Actions:
    """The buttons' requests to the graph, run on `link`.

    `goal` is the monitor's own running goal, if any. `recall` has higher_rnn's parameters by name.
    """

    def __init__(self, link: GraphLink) -> None:
        self.goal: Perform.Goal | None = None
        self.teaching = False
        self.recall: dict[str, Any] = {}
        self._link, self._client = link, link.client
        self._lesson: Any = None
        self._goal_seen = 0.0
        self._stop = link.client.node.create_client(Trigger, "arm/stop")
        self._read = link.client.node.create_client(GetParameters, "higher_rnn/get_parameters")
        self._held = link.client.publisher(ParametricBias, "pb/held")

    def stop(self) -> None:
        """Latch the driver's stop. The request goes out at once, ahead of any queued job."""
        if not self._stop.service_is_ready():
            self._link.say("No arm_driver answers, so nothing was stopped.", failed=True)
            return
        self._stop.call_async(Trigger.Request()).add_done_callback(self._on_stopped)
        if self.teaching:
            self.end_lesson()

    def resume(self) -> None:
        """Release a stop."""
        self._link.run(partial(self._call, Trigger, "arm/resume"))
        self._link.say("")

    def perform(self, **fields: Any) -> None:
        """Send a `Perform.Goal` of these fields."""
        self._link.run(partial(self._perform, Perform.Goal(**fields)))

    def cancel(self) -> None:
        """End the monitor's own goal."""
        self._link.run(self._cancel)

    def drop_lost_goal(self) -> None:
        """Give up a goal whose higher_rnn has died, and will send no result. Call regularly."""
        if self.goal is None or self._link.arm.owner:
            self._goal_seen = time.monotonic()
        elif time.monotonic() - self._goal_seen > _LOST_SECONDS:
            self.goal = None
            self._link.run(partial(self._client.cancel_goal, _PATIENCE))
            self._link.say("The goal was given up: higher_rnn did not answer.", failed=True)

    def hold(self, bias: Sequence[float]) -> None:
        """Change the (PB units,) bias of the running goal, if it is one that holds a bias."""
        if (goal := self.goal) is not None and len(goal.bias):
            self._held.publish(ParametricBias(bias=list(bias)))

    def set_recall(self, name: str, value: str | float) -> None:
        """Set one of higher_rnn's parameters."""
        self._link.run(partial(self._set, Parameter(name, value=value).to_parameter_msg()))

    def read_recall(self) -> None:
        """Have `recall` brought up to date, since others may set it too."""
        if self._read.service_is_ready():
            answer = self._read.call_async(GetParameters.Request(names=_RECALL))
            answer.add_done_callback(self._on_recall)

    def start_lesson(self, name: str, folder: Path, held: bool) -> None:
        """Make the arm limp, and record. `held` is the user's word that it will not fall."""
        if not name.strip():
            self._link.say("A lesson needs a name.", failed=True)
        elif self._link.arm.falls_when_limp and not held:
            self._link.say("This arm falls without torque. Hold it, and tick the box.", failed=True)
        else:
            self.teaching = True
            self._link.run(partial(self._start_lesson, name, folder.expanduser().resolve(), held))

    def end_lesson(self) -> None:
        """Keep the bag, and bring the torque back."""
        self.teaching = False
        self._link.run(self._end_lesson)

    def close(self) -> None:
        """Leave nothing running that was started from here."""
        self.cancel()
        self.end_lesson()

    def _call(self, kind: Any, service: str, **fields: Any) -> Any:
        return self._client.call(kind, service, _PATIENCE, **fields)

    def _on_stopped(self, answer: Any) -> None:
        result = answer.result()
        self._link.say("Stopped." if result.success else result.message, not result.success)

    def _perform(self, goal: Perform.Goal) -> None:
        def on_result(outcome: Any) -> None:
            # A dry run's result may arrive after the next goal has begun.
            if self.goal is None or self.goal is goal:
                self.goal, result = None, outcome.result().result
                failed = not result.success and result.message != "Cancelled."
                self._link.say(result.message, failed)

        if self.goal is not None:
            raise InputError("A goal is running. Cancel it first.")
        handle = self._client.start_performing(goal)
        # A dry run does not take the arm, and its path can be on show before its result is in.
        if not goal.dry_run:
            self._goal_seen, self.goal = time.monotonic(), goal
        self._link.say("")
        handle.get_result_async().add_done_callback(on_result)

    def _cancel(self) -> None:
        if self.goal is not None:
            self._client.cancel_goal(_PATIENCE)

    def _set(self, parameter: Any) -> None:
        answer = self._call(SetParameters, "higher_rnn/set_parameters", parameters=[parameter])
        if not answer.results[0].successful:
            raise InputError(answer.results[0].reason)

    def _on_recall(self, answer: Any) -> None:
        values = map(parameter_value_to_python, answer.result().values)
        self.recall = dict(zip(_RECALL, values, strict=False))

    def _start_lesson(self, name: str, folder: Path, held: bool) -> None:
        client, heard = self._client, list[LessonStatus]()

        def hear(status: LessonStatus) -> None:
            heard[:] = [status]
            if self.teaching and status.path == str(bag) and status.recording:
                self._link.say(f"Recording {name}: {status.seconds:.0f} s.")
            elif self.teaching and status.path == str(bag) and status.fault:
                self.end_lesson()

        bag = next_take(folder, name)
        # The recorder closes the bag if this subscription goes, as when the monitor is killed.
        listener = client.node.create_subscription(LessonStatus, "lesson/status", hear, qos.SENSOR)
        self._lesson = listener, heard, bag
        try:
            client.wait_for(lambda: heard, "the recorder", _PATIENCE)
            for left in range(_COUNTDOWN_SECONDS * self._link.arm.falls_when_limp, 0, -1):
                self._link.say(f"Hold the arm. It goes limp in {left}.")
                if client.spin_until(lambda: not self.teaching, 1.0):
                    raise InputError("The lesson was not started.")
            if self._link.arm.owner:
                raise InputError(f"{self._link.arm.owner} owns the arm.")
            self._call(StartLesson, "lesson/start", name=name, path=str(bag), watched=True)
        except InputError:
            client.node.destroy_subscription(listener)
            self.teaching, self._lesson = False, None
            raise
        try:
            self._call(SetTeaching, "arm/teach", limp=True, arm_is_held=held)
        except InputError:
            with suppress(InputError):
                self._end_lesson()
            raise

    def _end_lesson(self) -> None:
        if self._lesson is None:
            return
        (listener, heard, bag), self._lesson, self.teaching = self._lesson, None, False
        try:
            if heard[-1].path == str(bag) and heard[-1].fault:
                raise InputError(f"The lesson ended early: {heard[-1].fault}.")
            self._link.say(f"Saved {self._call(EndLesson, 'lesson/end').seconds:.1f} s to {bag}.")
        finally:
            self._client.node.destroy_subscription(listener)
            self._call(SetTeaching, "arm/teach", limp=False)
