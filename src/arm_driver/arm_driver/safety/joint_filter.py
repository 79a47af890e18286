"""Which joint states to believe. A topic may have a second publisher, and a joint may wrap."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from arm_driver.safety.limiter import Limits
from ff_model.arrays import Floats

# A reading may differ from the last by this many radians, and by what the joint can have moved:
# at twice its speed limit and twice its last speed together.
_NOISE, _HEADROOM = 0.05, 2.0
_SHORTEST_SECONDS = 0.02
# A reading is believed after all if no other speaks for the old pose in this time.
_DOUBT_SECONDS = 0.3
_DISPUTE_SECONDS = 2.0
_MEMORY_SECONDS, _SAME_MOMENT_SECONDS = 5.0, 0.1
_STEADY_SECONDS, _STEADY_RADIANS, _STEADY_STROKES = 0.25, 0.025, 0.1
_WRAP_JUMP = 1.5 * math.pi


class _Sample(NamedTuple):
    time: float
    stamp: float
    positions: Floats


class JointFilter:
    """`positions` is the last reading that was believed, which came at `received`.

    One that the arm cannot have reached is doubted. If the next is back at the old pose, the two
    contradict each other. A continuous joint counts its turns, even if its readings wrap.
    """

    def __init__(self, limits: Limits, stamp: float, positions: Floats, received: float) -> None:
        self.received = received
        self._limits, self._last = limits, (stamp, received)
        self._time = 0.0
        self._turns: Floats = np.zeros(len(positions))
        self._speed = np.zeros(len(limits.chain.names))
        self._believed = deque([_Sample(0.0, stamp, positions)])
        self._doubted: _Sample | None = None
        self._dispute = -math.inf, ""

    @property
    def positions(self) -> Floats:
        return self._believed[-1].positions

    @property
    def doubting(self) -> bool:
        """Whether the last reading was not believed."""
        return self._doubted is not None

    @property
    def contradiction(self) -> str:
        """The two values that a joint was lately said to have at once, or nothing."""
        time, words = self._dispute
        return words if self._time - time < _DISPUTE_SECONDS else ""

    def at_rest(self) -> Floats | None:
        """The pose on which all recent readings agree, if there is one."""
        limits, since = self._limits, self._time - _STEADY_SECONDS
        recent = []
        for sample in reversed(self._believed):
            recent.append(sample.positions)
            if sample.time <= since:
                break
        band = _STEADY_STROKES * (limits.upper - limits.lower)
        band[limits.arm] = _STEADY_RADIANS * limits.chain.radian
        steady = (
            not (self.doubting or self.contradiction) and (np.ptp(recent, axis=0) <= band).all()
        )
        return np.median(recent, axis=0) if steady else None

    def hear(self, stamp: float, positions: Floats, received: float, late: bool = False) -> bool:
        """Take a reading, and return whether the believed pose has leapt to it.

        A `late` one is never believed, but may contradict. Its missing joints are NaN.
        """
        if np.isinf(positions).any() or (np.isnan(positions).any() and not late):
            return False
        # Stamps may stall, and messages may arrive in a burst.
        stamped = 0.0 if late else min(stamp - self._last[0], _DOUBT_SECONDS)
        self._time += max(received - self._last[1], stamped, 0.0)
        self._last = self._last[0] if late else stamp, received
        turns = self._turns_of(positions)
        sample = _Sample(self._time, stamp, positions + math.tau * turns)
        last, doubted = self._believed[-1], self._doubted
        jumped = self._excess(last, sample).max() > 0
        if not jumped and doubted and (excess := self._excess(doubted, sample)).max() > 0:
            joint = int(excess.argmax())
            one, other = (each.positions[joint] for each in (sample, doubted))
            self._dispute = (
                self._time,
                f"{self._limits.names[joint]} is at {one:.2f} and {other:.2f}",
            )
        if late:
            self._doubted = sample if jumped and not self._was_so(sample) else doubted
            return False
        if jumped and sample.time - last.time < _DOUBT_SECONDS:
            self._doubted = sample
            return False
        moved = np.abs(sample.positions - last.positions)[self._limits.arm]
        self._speed = (not jumped) * moved / max(sample.time - last.time, _SHORTEST_SECONDS)
        self._doubted, self._turns, self.received = None, turns, received
        self._believed.append(sample)
        while len(self._believed) > 2 and self._believed[1].time < self._time - _MEMORY_SECONDS:
            self._believed.popleft()
        return bool(jumped or (doubted and self._excess(doubted, sample).max() == 0))

    def _excess(self, earlier: _Sample, later: _Sample) -> Floats:
        """How much further each joint of the chain is said to have moved than it can have."""
        limits = self._limits
        speed = _HEADROOM * (limits.speed[limits.arm] + self._speed)
        reach = _NOISE * limits.chain.radian + speed * (later.time - earlier.time)
        return np.fmax(np.abs(later.positions - earlier.positions)[limits.arm] - reach, 0)

    def _was_so(self, sample: _Sample) -> bool:
        """Whether a late reading agrees with those that were believed at its stamp."""
        chain, arm = self._limits.chain, self._limits.arm
        then = [
            each.positions[arm]
            for each in self._believed
            if abs(each.stamp - sample.stamp) < _SAME_MOMENT_SECONDS
        ]
        if not then:
            return False
        said = np.where(np.isnan(sample.positions[arm]), then[0], sample.positions[arm])
        said = chain.nearest_turn(said, then[0])
        beyond = np.abs(said - np.clip(said, np.min(then, axis=0), np.max(then, axis=0)))
        return bool((beyond <= _NOISE * chain.radian).all())

    def _turns_of(self, positions: Floats) -> Floats:
        """A joint has wrapped if it went from one end of ±π, or of 0 to 2π, to the other."""
        continuous = self._limits.continuous
        if not continuous.any():
            return self._turns
        before = self.positions - math.tau * self._turns
        pair = np.array([before, positions])
        in_one_turn = [
            np.abs(pair - middle).max(axis=0) < math.pi + _NOISE for middle in (0, math.pi)
        ]
        wrapped = (
            continuous & np.any(in_one_turn, axis=0) & (np.abs(positions - before) > _WRAP_JUMP)
        )
        return self._turns + np.where(wrapped, np.sign(before - positions), 0)
