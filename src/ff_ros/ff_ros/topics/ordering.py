"""Telling a late message from a clock that was set back."""

import math
import time
from collections.abc import Hashable

_RESET_SECONDS = 0.3


class StampOrder:
    """Finds the late messages of each stream. If all are late for 0.3 s, the clock went back.

    A stamp is late if it is more than `slack` seconds before the newest. With `repeats`, one that
    equals the newest is in order.
    """

    def __init__(self, repeats: bool = True, slack: float = 0.0) -> None:
        self._repeats, self._slack = repeats, slack
        self._newest: dict[Hashable, float] = {}
        self._old_since: dict[Hashable, float] = {}

    def is_late(self, stamp: float, stream: Hashable = None) -> bool:
        """Note a message's stamp, in seconds, and return whether to drop the message."""
        newest = self._newest.get(stream, -math.inf)
        if stamp == newest and not self._repeats:
            return True
        if stamp < newest - self._slack:
            now = time.monotonic()
            if now - self._old_since.setdefault(stream, now) < _RESET_SECONDS:
                return True
            newest = stamp
        self._newest[stream] = max(stamp, newest)
        self._old_since.pop(stream, None)
        return False
