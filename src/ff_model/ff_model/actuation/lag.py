"""Making up for a servo's lag, and for a thing that resists the hand."""

import numpy as np

from ff_model.actuation.settings import ACTUATION
from ff_model.arrays import Floats
from ff_model.data.bounds import shortened


class LagCompensator:
    """Leads the hand's command so that the hand keeps to its path, whatever its servo's lag.

    It estimates the lag from the share of each command that the hand covers in a period, starting
    from the taught `share`. `stride` is the hand's longest step. Where the lesson has no commands
    to show the force that a thing took, it presses harder while the thing resists.
    """

    def __init__(self, stride: float, share: float) -> None:
        self._made, self._asked = share * stride**2, stride**2
        self._last: tuple[Floats, Floats] | None = None
        self._pull: Floats = np.zeros(3)
        self._press: Floats = np.zeros(3)

    def observe(self, hand: Floats, expected: Floats, touching: bool, stride: float) -> None:
        """Take the hand's measured and expected places, each (3,)."""
        if self._last is not None and not touching:
            before, told = self._last
            asked = told - before
            self._made += float((hand - before) @ asked)
            self._asked += float(asked @ asked)
        miss = expected - hand
        self._pull = shortened((self._pull + miss) / 2, stride)
        if touching:
            self._press = shortened(
                self._press + ACTUATION.press_gain * miss, ACTUATION.press_strides * stride
            )
        else:
            self._press = (1 - ACTUATION.press_gain) * self._press

    def ahead(
        self,
        hand: Floats,
        last: Floats,
        target: Floats,
        effort: Floats | None,
        pulling: bool,
        stride: float,
        carrying: bool,
    ) -> Floats:
        """The (3,) command that takes the hand from the place `last` to `target`.

        Args:
            hand: Its measured place.
            last: Where it was to be in this period.
            target: Where it is to be in the next.
            effort: What the lesson's command had beyond its lead, if it had commands.
            pulling: Whether to add the hand's recent miss.
            stride: The furthest that the command may be from the one before.
            carrying: Whether the hand carries a thing.
        """
        lag = lag_of(self._made / self._asked) * (ACTUATION.carrying_lead if carrying else 1)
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
    return 1 / min(1, max(ACTUATION.least_servo_share, share)) - 1
