"""Slowing a graph in lock step down, so that a person can follow it."""

import time

from ff_interfaces.msg import ArmState
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.messages import seconds

_LESSON_SPEED = 4.0
_LONGEST_STEP_SECONDS = 0.5


class Pace:
    """Holds lock step to real time as the arm performs. Teaching runs a few times faster."""

    def __init__(self, client: GraphClient) -> None:
        self._client, self._stamp, self._due = client, 0.0, 0.0
        self._performing = False
        client.watch(ArmState, "arm/state", qos.LATCHED)

    def keep(self) -> None:
        """Sleep until the last step is due."""
        latest = self._client.latest
        if "pb" not in latest or "arm/state" not in latest:
            return
        stamp = seconds(latest["pb"].header.stamp)
        if stamp != self._stamp:
            step = min(abs(stamp - self._stamp), _LONGEST_STEP_SECONDS)
            # A motor program that a behaviour calls takes the arm over from lower_rnn.
            owner = latest["arm/state"].owner
            self._performing = owner == "lower_rnn" or (self._performing and owner != "")
            self._stamp, now = stamp, time.monotonic()
            teaching = latest["arm/state"].mode == ArmState.TEACHING
            slowness = 1.0 if self._performing else teaching / _LESSON_SPEED
            self._due = max(now, self._due + step * slowness)
            time.sleep(self._due - now)
