"""What the recorder hears, still serialised, and with a time on the clock of the joints."""

import importlib
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import partial

from rclpy.node import Node
from std_msgs.msg import String

from ff_interfaces.msg import ArmDescription
from ff_recordings.bag.writer import CAMERA_TOPICS, stamp_of
from ff_ros.network import qos
from ff_ros.topics.camera import CameraListener
from ff_ros.topics.names import DESCRIPTION_TOPIC, INFO_TOPIC, RIG_TOPIC
from ff_ros.topics.ordering import StampOrder
from ff_ros.topics.sensors import SensorSubscription

Entry = tuple[str, int, bytes]
"""A topic, a time in nanoseconds, and a message."""

LATE_NS = 10**9
"""A message that is this much older than its topic's newest is dropped, unless the clock jumped."""

_MEMORY_NS = 2 * 10**9
_MOST_REMEMBERED = 20_000
# A stamp this far from the joints' is on another clock, and theirs is used instead.
_OTHER_CLOCK_NS = 10 * 10**9
_RATE_SECONDS = 1.0
# The messages that may wait while the disk is busy.
_DEPTH, _IMAGE_DEPTH = 2000, 100


class Feed:
    """Passes each message to `hear`.

    `topics` maps each topic to its type's name. `recent` has the last two seconds' messages,
    `newest` each topic's last time, and `latched` the rig and the arm's description.
    """

    def __init__(
        self, node: Node, topics: Mapping[str, str], hear: Callable[[Entry], None]
    ) -> None:
        self.recent = deque[Entry](maxlen=_MOST_REMEMBERED)
        self.newest: dict[str, int] = {}
        self.latched: dict[str, bytes] = {}
        self._node, self._pass_on, self._stamped = node, hear, False
        self._order = StampOrder(slack=LATE_NS / 1e9)
        self._arrivals: dict[str, deque[float]] = defaultdict(deque)
        self._camera: tuple[CameraListener, SensorSubscription] | None = None
        for topic, kind in topics.items():
            self._subscribe(topic, kind)
        for message, topic in ((String, RIG_TOPIC), (ArmDescription, DESCRIPTION_TOPIC)):
            hear_latched = partial(self._hear_latched, topic)
            node.create_subscription(message, topic, hear_latched, qos.LATCHED, raw=True)

    @property
    def now(self) -> int:
        """The newest time of the joints, or 0."""
        return self.newest.get("joint_states", 0)

    def rates(self) -> dict[str, float]:
        """The messages a second of each topic that was ever heard."""
        rates = {}
        for topic, arrivals in self._arrivals.items():
            _forget(arrivals)
            span = arrivals[-1] - arrivals[0] if arrivals else 0.0
            rates[topic] = (len(arrivals) - 1) / span if span else len(arrivals) / _RATE_SECONDS
        return rates

    def want_camera(self, wanted: bool) -> None:
        """Images cost time to receive, so they are heard only on demand."""
        if wanted and self._camera is None:
            info = self._subscribe(INFO_TOPIC, CAMERA_TOPICS[INFO_TOPIC])
            self._camera = CameraListener(self._node, self._hear, _IMAGE_DEPTH, raw=True), info
        elif not wanted and self._camera is not None:
            for each in self._camera:
                each.close()
            self._camera = None

    def _subscribe(self, topic: str, kind: str) -> SensorSubscription:
        package, _, name = kind.split("/")
        message = getattr(importlib.import_module(f"{package}.msg"), name)
        hear = partial(self._hear, topic)
        return SensorSubscription(self._node, message, topic, hear, _DEPTH, raw=True)

    def _hear(self, topic: str, message: bytes) -> None:
        entry = topic, self._time_of(topic, stamp_of(message)), message
        if self._order.is_late(entry[1] / 1e9, topic):
            return
        self.newest[topic] = entry[1]
        self.recent.append(entry)
        while self.recent and abs(self.now - self.recent[0][1]) > _MEMORY_NS:
            self.recent.popleft()
        self._arrivals[topic].append(time.monotonic())
        _forget(self._arrivals[topic])
        self._pass_on(entry)

    def _hear_latched(self, topic: str, message: bytes) -> None:
        self.latched[topic] = message
        if self.now:
            self._pass_on((topic, self.now, message))

    def _time_of(self, topic: str, stamp: int) -> int:
        if topic != "joint_states":
            trusted = stamp and (not self.now or abs(stamp - self.now) < _OTHER_CLOCK_NS)
            return stamp if trusted else self.now
        self._stamped = self._stamped or stamp != 0
        return stamp or (self.now if self._stamped else self._node.get_clock().now().nanoseconds)


def _forget(arrivals: deque[float]) -> None:
    while arrivals and arrivals[0] < time.monotonic() - _RATE_SECONDS:
        arrivals.popleft()
