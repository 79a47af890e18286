"""Turns any target into a motion within the limits of position, speed and acceleration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Flags, Floats

# An error decays with this time constant, and the table is seen this far ahead.
_RESPONSE_SECONDS = 0.08
_TABLE_MARGIN = 0.001
_WRIST_AND_HAND = (-2, -1)


@dataclass(frozen=True)
class Limits:
    """A value for each of `names`: the chain's joints, then any grippers.

    The wrist and the hand stay at or above `floor`, in metres in the base frame. A joint
    that is further than `max_lag` from its reference lags.
    """

    chain: Chain
    names: tuple[str, ...]
    lower: Floats
    upper: Floats
    speed: Floats
    acceleration: Floats
    floor: float
    max_lag: float

    @classmethod
    def of(cls, chain: Chain) -> "Limits":
        """The default limits of a chain that has no gripper."""
        speed = np.minimum(chain.max_speed, chain.radian)
        return cls(
            chain, chain.names, chain.lower, chain.upper, speed, 16 * chain.radian, 0.01, 0.1
        )

    @property
    def arm(self) -> slice:
        """The joints that are not grippers."""
        return slice(len(self.chain.names))

    @cached_property
    def continuous(self) -> Flags:
        """Whether each joint turns without end."""
        return np.pad(self.chain.continuous, (0, len(self.names) - len(self.chain.names)))

    def braking_time(self, velocity: Floats) -> float:
        """The seconds that it takes to stop along a straight line."""
        return float(np.abs(velocity / self.acceleration).max())


class Limiter:
    """The reference that the servos follow. From every state that it takes, it can stop safely."""

    def __init__(self, limits: Limits, position: Floats) -> None:
        self.limits = limits
        self.reset(position)

    def reset(self, position: Floats) -> None:
        """Come to rest at a pose at once. For when the arm is already there."""
        self.position = np.array(position, dtype=float)
        self.velocity = np.zeros_like(self.position)

    def brake(self, dt: float) -> None:
        """Slow down as fast as allowed, along a straight line."""
        self._advance(self._towards(np.zeros_like(self.velocity), dt), dt)

    def follow(self, target: Floats, upcoming: Floats, dt: float, speed_share: float = 1.0) -> None:
        """Advance by `dt` after a target that moves from `target` to `upcoming` in that time."""
        limits = self.limits
        target, upcoming = np.clip([target, upcoming], *self._bounds())
        error = target - self.position
        # Close in no faster than half the braking can undo, so that the pose is not overshot.
        closing_time = max(
            _RESPONSE_SECONDS, dt, np.sqrt(np.abs(error / limits.acceleration).max())
        )
        wanted = _within(
            (upcoming - target) / dt + error / closing_time, speed_share * limits.speed
        )
        wanted = _within(self._over_table(wanted), speed_share * limits.speed)
        velocity = self._towards(wanted, dt)
        if self._can_stop(self.position + velocity * dt, velocity):
            self._advance(velocity, dt)
        else:
            self.brake(dt)

    def _advance(self, velocity: Floats, dt: float) -> None:
        self.position, self.velocity = self.position + velocity * dt, velocity

    def _towards(self, wanted: Floats, dt: float) -> Floats:
        return self.velocity + _within(wanted - self.velocity, self.limits.acceleration * dt)

    def _over_table(self, velocity: Floats) -> Floats:
        """The nearest velocity that slides along the table instead of into it."""
        limits, velocity = self.limits, velocity.copy()
        frames = limits.chain.frames((self.position + velocity * _RESPONSE_SECONDS)[limits.arm])
        for frame in _WRIST_AND_HAND:
            depth = limits.floor + _TABLE_MARGIN - frames[frame, 2, 3]
            if depth > 0:
                rise = limits.chain.jacobian(frames, frame)[2]
                velocity[limits.arm] += rise * depth / (rise @ rise + 1e-6) / _RESPONSE_SECONDS
        return velocity

    def _can_stop(self, position: Floats, velocity: Floats) -> bool:
        """Whether braking ends within bounds or, from outside them, no further out."""
        limits = self.limits
        rest = position + velocity * limits.braking_time(velocity) / 2
        low, high = self._bounds()
        if (rest < low).any() or (rest > high).any():
            return False
        height = self._height(rest)
        return height >= limits.floor or height >= self._height(self.position)

    def _bounds(self) -> tuple[Floats, Floats]:
        """The limits, widened to a joint that is found outside them: it need not move back."""
        limits = self.limits
        return np.minimum(limits.lower, self.position), np.maximum(limits.upper, self.position)

    def _height(self, position: Floats) -> float:
        frames = self.limits.chain.frames(position[self.limits.arm])
        return float(frames[_WRIST_AND_HAND, 2, 3].min())


def _within(vector: Floats, bounds: Floats) -> Floats:
    """The vector, shortened without turning until no element passes its bound."""
    shortened: Floats = vector / max(1.0, np.abs(vector / bounds).max())
    return shortened
