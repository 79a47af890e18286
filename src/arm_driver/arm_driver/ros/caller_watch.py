"""Noticing that the program which asked for a motion has been killed or suspended."""

import time

from rclpy.node import Node

from ff_interfaces.msg import Heartbeat
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.timers import until
from ff_ros.topics import heartbeat

# With braking, this leaves the arm still within a second.
_SILENCE_SECONDS = 0.7
_DISCOVERY_SECONDS = 3.0
# While the driver itself is held up it hears nobody, so one update counts at most this much.
_LONGEST_COUNT_SECONDS = 0.2


class CallerWatch:
    """Hears the heartbeats of commands and windows. A caller is known by its start time."""

    def __init__(self, node: Node) -> None:
        self._node, self._counted = node, time.monotonic()
        self._silences: dict[int, float] = {}
        node.create_subscription(Heartbeat, heartbeat.CALLER_TOPIC, self._hear, qos.SENSOR)

    def update(self) -> None:
        """Age the callers' last heartbeats. Call this regularly."""
        last, self._counted = self._counted, time.monotonic()
        passed = min(self._counted - last, _LONGEST_COUNT_SECONDS)
        silences = {caller: silence + passed for caller, silence in self._silences.items()}
        self._silences = {
            c: silence for c, silence in silences.items() if silence < _SILENCE_SECONDS
        }

    def is_silent(self, caller: int) -> bool:
        """Whether a caller is not heard. The caller 0 means none, and is never silent."""
        return caller != 0 and caller not in self._silences

    async def require(self, caller: int) -> None:
        """Raise InputError unless the caller is heard. One that has just started gets time."""
        if self.is_silent(caller) and not await until(
            self._node, lambda: not self.is_silent(caller), _DISCOVERY_SECONDS
        ):
            raise InputError("The arm holds: the program that asked for the motion is not heard.")

    def _hear(self, beat: Heartbeat) -> None:
        self._silences[beat.started_ns] = 0.0
