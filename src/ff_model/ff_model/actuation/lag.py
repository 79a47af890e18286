"""Making up for a servo's lag, and for a thing that resists the hand."""

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.bounds import shortened

_LEAST_SHARE = 0.15
_PRESS_GAIN, _PRESS_STRIDES = 0.2, 4


class LagCompensator:
    """What to tell a hand so that it keeps to its path, whatever its servo's lag.

    It learns the lag from how much of each command the hand makes up in a period. Recorded commands
    also show the force that a thing took. Without them, it presses on where a thing resists.
    """

    def __init__(self, stride: float, share: float) -> None:
        self._made, self._asked = share * stride**2, stride**2
        self._last: tuple[Floats, Floats] | None = None
        self._pull: Floats = np.zeros(3)
        self._press: Floats = np.zeros(3)

    def observe(self, hand: Floats, expected: Floats, touching: bool, stride: float) -> None:
        """Take where the hand is and should be. `stride` is its longest step."""
        if self._last is not None and not touching:
            before, told = self._last
            asked = told - before
            self._made += float((hand - before) @ asked)
            self._asked += float(asked @ asked)
        miss = expected - hand
        self._pull = shortened((self._pull + miss) / 2, stride)
        if touching:
            self._press = shortened(self._press + _PRESS_GAIN * miss, _PRESS_STRIDES * stride)
        else:
            self._press = (1 - _PRESS_GAIN) * self._press

    def ahead(
        self,
        hand: Floats,
        last: Floats,
        target: Floats,
        effort: Floats | None,
        pulling: bool,
        stride: float,
    ) -> Floats:
        """The command for going from `last` to `target`, at most `stride` from the one before.

        `effort` is what the lesson's command had beyond its lead. `pulling` adds the hand's miss.
        """
        lag = lag_of(self._made / self._asked)
        told = (
            target
            + lag * (target - last)
            + pulling * self._pull
            + (self._press if effort is None else effort)
        )
        before = last if self._last is None else self._last[1]
        self._last = hand, before + shortened(told - before, stride)
        return self._last[1]


def lag_of(share: float) -> float:
    """The periods by which a servo trails, if it makes up this share of its command in each."""
    return 1 / min(1, max(_LEAST_SHARE, share)) - 1
