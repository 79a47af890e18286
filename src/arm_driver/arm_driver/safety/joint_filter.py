"""Which joint states to believe. A topic may have a second publisher, and a joint may wrap."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.settings import JOINT_FILTER as SETTINGS
from ff_model.arrays import Floats

# A continuous joint that seems to move further than this in one reading has wrapped.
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

    def __init__(self, limits: Limits, first: Reading) -> None:
        stamp, positions, received = first.stamp, first.positions, first.received
        self.received = received
        self._limits, self._last = limits, (stamp, received)
        self._time = 0.0
        self._turns: Floats = np.zeros(len(positions))
        self._speed = np.zeros(len(limits.chain.names))
        self._believed = deque([_Sample(0.0, stamp, positions)])
        self._doubted: _Sample | None = None
        self._contradiction = -math.inf, ""

    @property
    def positions(self) -> Floats:
        return self._believed[-1].positions

    @property
    def doubting(self) -> bool:
        """Whether the last reading was not believed."""
        return self._doubted is not None

    @property
    def contradiction(self) -> str:
        """The two values that a joint was lately said to have at once, or ""."""
        time, words = self._contradiction
        return words if self._time - time < SETTINGS.contradiction_seconds else ""

    def at_rest(self) -> Floats | None:
        """The pose on which all recent readings agree, if there is one."""
        limits, since = self._limits, self._time - SETTINGS.steady_seconds
        recent = []
        for sample in reversed(self._believed):
            recent.append(sample.positions)
            if sample.time <= since:
                break
        band = SETTINGS.steady_strokes * (limits.upper - limits.lower)
        band[limits.arm] = SETTINGS.steady_radians * limits.chain.radian
        steady = (
            not (self.doubting or self.contradiction) and (np.ptp(recent, axis=0) <= band).all()
        )
        return np.median(recent, axis=0) if steady else None

    def update(self, reading: Reading) -> bool:
        """Take a reading, and return whether the believed pose has jumped to it.

        A late one is never believed, but may contradict. Its missing joints are NaN.
        """
        stamp, positions, late = reading.stamp, reading.positions, reading.late
        if np.isinf(positions).any() or (np.isnan(positions).any() and not late):
            return False
        # Stamps may stall, and messages may arrive in a burst.
        stamped = 0.0 if late else min(stamp - self._last[0], SETTINGS.doubt_seconds)
        self._time += max(reading.received - self._last[1], stamped, 0.0)
        self._last = self._last[0] if late else stamp, reading.received
        turns = self._turns_of(positions)
        sample = _Sample(self._time, stamp, positions + math.tau * turns)
        last, doubted = self._believed[-1], self._doubted
        jumped = self._excess(last, sample).max() > 0
        if not jumped and doubted and (excess := self._excess(doubted, sample)).max() > 0:
            joint = int(excess.argmax())
            one, other = (each.positions[joint] for each in (sample, doubted))
            words = f"{self._limits.names[joint]} is at {one:.2f} and {other:.2f}"
            self._contradiction = self._time, words
        if late:
            self._doubted = sample if jumped and not self._matches_history(sample) else doubted
            return False
        if jumped and sample.time - last.time < SETTINGS.doubt_seconds:
            self._doubted = sample
            return False
        moved = np.abs(sample.positions - last.positions)[self._limits.arm]
        passed = max(sample.time - last.time, SETTINGS.shortest_seconds)
        self._speed = (not jumped) * moved / passed
        self._doubted, self._turns, self.received = None, turns, reading.received
        self._believed.append(sample)
        oldest = self._time - SETTINGS.memory_seconds
        while len(self._believed) > 2 and self._believed[1].time < oldest:
            self._believed.popleft()
        return bool(jumped or (doubted and self._excess(doubted, sample).max() == 0))

    def _excess(self, earlier: _Sample, later: _Sample) -> Floats:
        """How much further each joint of the chain is said to have moved than it can have."""
        limits = self._limits
        speed = SETTINGS.headroom * (limits.speed[limits.arm] + self._speed)
        reach = SETTINGS.noise * limits.chain.radian + speed * (later.time - earlier.time)
        return np.fmax(np.abs(later.positions - earlier.positions)[limits.arm] - reach, 0)

    def _matches_history(self, sample: _Sample) -> bool:
        """Whether a late reading agrees with those that were believed at its stamp."""
        chain, arm = self._limits.chain, self._limits.arm
        then = [
            each.positions[arm]
            for each in self._believed
            if abs(each.stamp - sample.stamp) < SETTINGS.same_moment_seconds
        ]
        if not then:
            return False
        said = np.where(np.isnan(sample.positions[arm]), then[0], sample.positions[arm])
        said = chain.nearest_turn(said, then[0])
        beyond = np.abs(said - np.clip(said, np.min(then, axis=0), np.max(then, axis=0)))
        return bool((beyond <= SETTINGS.noise * chain.radian).all())

    def _turns_of(self, positions: Floats) -> Floats:
        """A joint has wrapped if it went from one end of ±π, or of 0 to 2π, to the other."""
        continuous = self._limits.continuous
        if not continuous.any():
            return self._turns
        before = self.positions - math.tau * self._turns
        pair = np.array([before, positions])
        in_one_turn = [
            np.abs(pair - middle).max(axis=0) < math.pi + SETTINGS.noise for middle in (0, math.pi)
        ]
        wrapped = (
            continuous & np.any(in_one_turn, axis=0) & (np.abs(positions - before) > _WRAP_JUMP)
        )
        return self._turns + np.where(wrapped, np.sign(before - positions), 0)
