"""Telling a late message from a clock that was set back."""

import math
import time
from collections.abc import Hashable

_RESET_SECONDS = 0.3


class StampOrder:
    """The newest stamp of each stream. If only old stamps come for a while, the clock went back.

    A stamp is old if it is more than `slack` seconds before the newest. With `repeats`, one that
    equals the newest is in order.
    """

    def __init__(self, repeats: bool = True, slack: float = 0.0) -> None:
        self._repeats, self._slack = repeats, slack
        self._newest: dict[Hashable, float] = {}
        self._old_since: dict[Hashable, float] = {}

    def is_late(self, stamp: float, stream: Hashable = None) -> bool:
        """Note a message, and return whether to drop it."""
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
