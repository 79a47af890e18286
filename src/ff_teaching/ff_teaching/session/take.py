"""One take on the live graph: make the arm limp or follow its leader, record, and have it hold."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

from std_srvs.srv import SetBool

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
# Motion is noticed only after it has begun, so a take starts this much earlier.
_LEAD_IN_SECONDS = 0.7
# A key within this time of the start is a bounce of the one that started the take.
_BOUNCE_SECONDS = 0.3
_SILENCE_SECONDS = 3.0
_CAMERA_SECONDS = 3.0
_RATE_NAMES = {"joint_states": "joints", "tracks": "tracks"}
_CAMERA_NAMES = {IMAGE_TOPIC: "images", COMPRESSED_TOPIC: "images"}


@dataclass(frozen=True)
class TakeOptions:
    """How takes are made: the options of `ffmodel teach`. Times are in seconds."""

    name: str
    """The behaviour's name."""
    out: Path
    """The folder of the takes."""
    duration: float | None = None
    """If given, a take starts at once and lasts this long. Otherwise a key or motion starts it."""
    still: float = 3.0
    """This much rest ends a take. It may be infinite."""
    keys_only: bool = False
    """Motion and rest neither start nor end a take."""
    images: bool = False
    """Record the camera's images too."""
    countdown: int = 3
    held: bool = False
    """The person has confirmed that they hold the arm."""
    stay: bool = False
    """The arm does not return to its start after a take."""
    limp: bool = False
    """The arm is guided by hand, even if it has a leader."""


class TakeRunner:
    """Makes one take after another."""

    def __init__(
        self, client: GraphClient, arm: ArmWatch, console: Console, options: TakeOptions
    ) -> None:
        self._client, self._arm, self._console, self._options = client, arm, console, options
        start_heartbeat(client.node, topic=TEACHER_TOPIC)
        client.watch(Tracks, "tracks")
        client.watch(LessonStatus, _STATUS)
        client.service(StartLesson, "lesson/start")
        client.wait_for(lambda: _STATUS in client.latest, "the recorder")
        if client.latest[_STATUS].recording:
            raise InputError(f"{client.latest[_STATUS].path} is still being recorded.")
        if options.images and not client.spin_until(
            lambda: _CAMERA_NAMES.keys() & client.latest[_STATUS].topics, _CAMERA_SECONDS
        ):
            raise InputError(f"There are no images to record: nothing publishes {IMAGE_TOPIC}.")
        self._last_status, self._heard = None, time.monotonic()
        self._ended_lease: int | None = None

    def senses(self) -> str:
        """Which marks are seen, and how fast messages arrive."""
        status = self._client.latest[_STATUS]
        rates = dict(zip(status.topics, status.rates, strict=True))
        names = _RATE_NAMES | (_CAMERA_NAMES if self._options.images else {})
        parts = [", ".join(f"{name} {rates[t]:.0f} Hz" for t, name in names.items() if t in rates)]
        if (tracks := self._client.latest.get("tracks")) is not None:
            marks = zip(tracks.names, tracks.seen, strict=True)
            live = rates.get("tracks", 0) > 0
            parts.insert(
                0, ", ".join(f"{n} {'seen' if s and live else 'HIDDEN'}" for n, s in marks)
            )
        return " | ".join(parts)

    def make(self, bag: Path) -> None:
        """Record one take to `bag`. However it ends, the arm holds and the bag is kept.

        Raises MotionError, which says what is left, if the recording ended by itself.
        """
        client, say, recording, fault = self._client, self._console.say, False, ""
        try:
            self._hand_over()
            start = self._wait_for_start()
            client.call(
                StartLesson,
                "lesson/start",
                name=self._options.name,
                path=str(bag.resolve()),
                start=stamp_at(start),
                images=self._options.images,
                watched=True,
            )
            recording = True
            fault = self._follow(bag, start)
        finally:
            lost, limp = self._why_unled(), self._options.limp
            if limp:
                holds = client.try_call(SetTeaching, "arm/teach", limp=False)
            else:
                holds = client.try_call(SetBool, "arm/lead", data=False)
            if holds:
                say("The arm holds itself.")
            elif limp:
                say("Keep holding the arm until you feel its torque.")
            if recording:
                self._end(bag, fault)
        # The lesson must not go on to tell the person to let go.
        if lost or not holds:
            raise MotionError(lost or "The driver could not make the arm hold. Check its cables.")

    def _hand_over(self) -> None:
        """Put the arm into the person's hands. A follower first has to get to its leader."""
        client, options = self._client, self._options
        if options.limp:
            client.call(SetTeaching, "arm/teach", limp=True, arm_is_held=options.held, watched=True)
            return
        self._ended_lease = client.arm_state().ended_lease
        client.call(SetBool, "arm/lead", data=True)
        self._console.say("The arm moves slowly until it meets its leader. Hold that still.")
        while client.arm_state().mode != ArmState.FOLLOWING:
            self._require_graph()
            client.spin_for(POLL_SECONDS)

    def _why_unled(self) -> str:
        """Why the arm has ceased to follow its leader, or ""."""
        state = self._client.arm_state()
        ended = self._ended_lease not in (None, state.ended_lease)
        return f"The arm no longer follows its leader: {state.reason}." if ended else ""

    def _require_graph(self) -> None:
        if lost := self._why_unled():
            raise MotionError(f"{lost} Nothing was recorded.")
        if self._client.arm_state().mode == ArmState.STOPPED or self._recorder_is_silent():
            raise MotionError("The graph stopped answering, and nothing was recorded.")

    def _wait_for_start(self) -> float:
        """The stamp from which to record."""
        options, arm = self._options, self._arm
        arm.reset()
        self._console.forget_keys()
        if options.duration:
            return arm.time
        guided = "arm" if options.limp else "leader"
        moving = "" if options.keys_only else f"move the {guided}, or "
        self._console.say(f"Recording starts when you {moving}press Enter.")
        while not self._console.key():
            if arm.moved and not options.keys_only:
                return max(POLL_SECONDS, arm.time - _LEAD_IN_SECONDS)
            self._require_graph()
            self._console.status(f"waiting | {self.senses()}")
            self._client.spin_for(POLL_SECONDS)
        arm.reset()
        return arm.time

    def _follow(self, bag: Path, start: float) -> str:
        """Wait for the take's end. Returns the fault that ended it, if one did."""
        options, arm, console = self._options, self._arm, self._console
        by_rest = not (options.duration or options.keys_only or options.still == math.inf)
        also = f", and so do {options.still:g} s of rest" if by_rest else ""
        console.say(f"Recording. Enter ends the take{also}.")
        began, acknowledged = time.monotonic(), False
        self._client.spin_for(min(_BOUNCE_SECONDS, options.duration or _BOUNCE_SECONDS))
        console.forget_keys()
        while not (console.key() or self._why_unled()):
            status = self._client.latest[_STATUS]
            ours = status.path == str(bag.resolve())
            if ours and not status.recording:
                return str(status.fault or "something else ended the lesson")
            if self._recorder_is_silent() or (acknowledged and not ours):
                return "the recorder died"
            acknowledged = acknowledged or ours
            if time.monotonic() - began >= (options.duration or math.inf):
                break
            if by_rest and arm.still_for >= options.still:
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
