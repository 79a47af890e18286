"""One take on the live graph: make the arm limp, record, and make it stiff again."""

import time
from dataclasses import dataclass
from pathlib import Path

from ff_interfaces.msg import ArmState, LessonStatus, Tracks
from ff_interfaces.srv import EndLesson, SetTeaching, StartLesson
from ff_model.errors import InputError
from ff_recordings.bag.writer import mend
from ff_recordings.reading import read_raw
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_ros.topics.heartbeat import TEACHER_TOPIC, start_heartbeat
from ff_ros.topics.messages import stamp_at
from ff_ros.topics.names import COMPRESSED_TOPIC, IMAGE_TOPIC
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.playback import MotionError
from ff_teaching.session.console import Console

POLL_SECONDS = 0.05

_STATUS = "lesson/status"
# Motion is noticed only after it has begun.
_LEAD_IN_SECONDS = 0.7
_BOUNCE_SECONDS = 0.3
_SILENCE_SECONDS = 3.0
_CAMERA_SECONDS = 3.0
_RATE_NAMES = {"joint_states": "joints", "tracks": "tracks"}
_CAMERA_NAMES = {IMAGE_TOPIC: "images", COMPRESSED_TOPIC: "images"}


@dataclass(frozen=True)
class Plan:
    """How takes are made. Times are in seconds.

    With a `duration`, a take starts at once. Otherwise a key or motion starts it, and a key or
    `still` seconds of rest end it. With `keys_only`, motion and rest do neither.
    """

    name: str
    out: Path
    duration: float | None = None
    still: float = 3.0
    keys_only: bool = False
    images: bool = False
    countdown: int = 3
    held: bool = False
    stay: bool = False


class Takes:
    """Makes one take after another."""

    def __init__(self, client: GraphClient, arm: ArmWatch, console: Console, plan: Plan) -> None:
        self._client, self._arm, self._console, self._plan = client, arm, console, plan
        start_heartbeat(client.node, topic=TEACHER_TOPIC)
        client.watch(Tracks, "tracks")
        client.watch(LessonStatus, _STATUS)
        client.service(StartLesson, "lesson/start")
        client.wait_for(lambda: _STATUS in client.latest, "the recorder")
        if client.latest[_STATUS].recording:
            raise InputError(f"{client.latest[_STATUS].path} is still being recorded.")
        if plan.images and not client.spin_until(
            lambda: _CAMERA_NAMES.keys() & client.latest[_STATUS].topics, _CAMERA_SECONDS
        ):
            raise InputError(f"There are no images to record: nothing publishes {IMAGE_TOPIC}.")
        self._last_status, self._heard = None, time.monotonic()

    def senses(self) -> str:
        """Which marks are seen, and how fast messages arrive."""
        status = self._client.latest[_STATUS]
        rates = dict(zip(status.topics, status.rates, strict=True))
        names = _RATE_NAMES | (_CAMERA_NAMES if self._plan.images else {})
        parts = [", ".join(f"{name} {rates[t]:.0f} Hz" for t, name in names.items() if t in rates)]
        if (tracks := self._client.latest.get("tracks")) is not None:
            marks = zip(tracks.names, tracks.seen, strict=True)
            live = rates.get("tracks", 0) > 0
            parts.insert(
                0, ", ".join(f"{n} {'seen' if s and live else 'HIDDEN'}" for n, s in marks)
            )
        return " | ".join(parts)

    def make(self, bag: Path) -> None:
        """However this ends, the torque returns and what was recorded is kept.

        Raises MotionError, which says what is left, if the recording ended by itself.
        """
        client, say, recording, fault = self._client, self._console.say, False, ""
        try:
            client.call(
                SetTeaching, "arm/teach", limp=True, arm_is_held=self._plan.held, watched=True
            )
            start = self._wait_for_start()
            client.call(
                StartLesson,
                "lesson/start",
                name=self._plan.name,
                path=str(bag.resolve()),
                start=stamp_at(start),
                images=self._plan.images,
                watched=True,
            )
            recording = True
            fault = self._follow(bag, start)
        finally:
            stiff = client.try_call(SetTeaching, "arm/teach", limp=False)
            say(
                "The arm holds itself."
                if stiff
                else "Keep holding the arm until you feel its torque."
            )
            if recording:
                self._end(bag, fault)

    def _wait_for_start(self) -> float:
        """The stamp from which to record."""
        plan, arm = self._plan, self._arm
        arm.reset()
        self._console.forget_keys()
        if plan.duration:
            return arm.time
        self._console.say(
            f"Recording starts when you {'' if plan.keys_only else 'move the arm, or '}press a key."
        )
        while not self._console.key():
            if arm.moved and not plan.keys_only:
                return max(POLL_SECONDS, arm.time - _LEAD_IN_SECONDS)
            if self._client.arm_state().mode == ArmState.STOPPED or self._recorder_is_silent():
                raise MotionError("The graph stopped answering, and nothing was recorded.")
            self._console.status(f"waiting | {self.senses()}")
            self._client.spin_for(POLL_SECONDS)
        arm.reset()
        return arm.time

    def _follow(self, bag: Path, start: float) -> str:
        """Wait for the take's end. Returns the fault that ended it, if one did."""
        plan, arm, console = self._plan, self._arm, self._console
        by_rest = not (plan.duration or plan.keys_only)
        also = f", and so do {plan.still:g} s of rest" if by_rest else ""
        console.say(f"Recording. A key ends the take{also}.")
        began, acknowledged = time.monotonic(), False
        self._client.spin_for(min(_BOUNCE_SECONDS, plan.duration or _BOUNCE_SECONDS))
        console.forget_keys()
        while not console.key():
            status = self._client.latest[_STATUS]
            ours = status.path == str(bag.resolve())
            if ours and not status.recording:
                return str(status.fault or "something else ended the lesson")
            if self._recorder_is_silent() or (acknowledged and not ours):
                return "the recorder died"
            acknowledged = acknowledged or ours
            if time.monotonic() - began >= (plan.duration or float("inf")):
                break
            if by_rest and arm.still_for >= plan.still:
                break
            rest = f", at rest for {arm.still_for:.0f}" if by_rest and arm.still_for > 1 else ""
            console.status(f"{arm.time - start:5.1f} s{rest} | {self.senses()}")
            self._client.spin_for(POLL_SECONDS)
        return ""

    def _recorder_is_silent(self) -> bool:
        if (status := self._client.latest[_STATUS]) is not self._last_status:
            self._last_status, self._heard = status, time.monotonic()
        return time.monotonic() - self._heard > _SILENCE_SECONDS

    def _end(self, bag: Path, fault: str) -> None:
        if not fault:
            try:
                length = self._client.call(EndLesson, "lesson/end", _SILENCE_SECONDS).seconds
                self._console.say(f"Saved {bag}, {length:.1f} s long.")
                return
            except GraphError as error:
                fault = str(error).rstrip(".")
        raise MotionError(f"The take ended early: {fault}. {_what_is_left(bag)}")


def _what_is_left(bag: Path) -> str:
    try:
        length = read_raw(bag, quiet=True).duration
    except InputError:
        return f"Nothing that can be read reached {bag}."
    index = "" if mend(bag) else " It lacks its index, which ffmodel does not need."
    return f"{bag} has its first {length:.1f} s: all but at most the last second.{index}"
