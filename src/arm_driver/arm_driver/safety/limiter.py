"""Turns any target into a motion within the limits of position, speed and acceleration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arm_driver.safety.settings import REFERENCE
from arm_driver.safety.shape_guard import ShapeGuard
from ff_description.chain import Chain
from ff_description.scene import Scene
from ff_model.arrays import Flags, Floats

_WRIST_AND_HAND = (-2, -1)
# The defaults of the driver's parameters.
MAX_SPEED, MAX_ACCELERATION, MIN_HAND_HEIGHT, MAX_LAG = 1.0, 16.0, 0.01, 0.1
# A gripper's units vary, so its limits are in strokes: from closed to open.
GRIPPER_STROKES_PER_SECOND, GRIPPER_BRAKING_SECONDS = 3.0, 0.05


@dataclass(frozen=True)
class Limits:
    """Each array has a value for each of `names`: the chain's joints, then any grippers.

    They are in the joints' units and seconds. The wrist and the hand stay at or above `floor`, in
    metres in the base frame. A joint *lags* if it is over `max_lag` radians from its reference.
    The links' shapes stay out of the table, of each other and of the obstacles of `scene`.
    """

    chain: Chain
    names: tuple[str, ...]
    lower: Floats
    upper: Floats
    speed: Floats
    acceleration: Floats
    floor: float
    max_lag: float
    scene: Scene | None = None

    @classmethod
    def of(cls, chain: Chain, scene: Scene | None = None) -> "Limits":
        """The default limits of a chain, with its gripper."""
        grippers = [chain.gripper] if chain.gripper else []
        speeds = np.array([GRIPPER_STROKES_PER_SECOND * (g.upper - g.lower) for g in grippers])
        return cls(
            chain=chain,
            names=(*chain.names, *(each.name for each in grippers)),
            lower=np.append(chain.lower, [each.lower for each in grippers]),
            upper=np.append(chain.upper, [each.upper for each in grippers]),
            speed=np.append(np.minimum(chain.max_speed, MAX_SPEED * chain.radian), speeds),
            acceleration=np.append(
                MAX_ACCELERATION * chain.radian, speeds / GRIPPER_BRAKING_SECONDS
            ),
            floor=MIN_HAND_HEIGHT,
            max_lag=MAX_LAG,
            scene=scene,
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
    """A (joints,) `position` and `velocity`. It takes no state from which it cannot stop safely."""

    def __init__(self, limits: Limits, position: Floats) -> None:
        self.limits, self.shapes = limits, ShapeGuard(limits.chain, limits.scene, limits.floor)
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
        # Close in so slowly that half the acceleration limit stops it, or it would overshoot.
        gentle = np.sqrt(np.abs(error / limits.acceleration).max())
        closing_time = max(REFERENCE.response_seconds, dt, gentle)
        fastest = speed_share * limits.speed
        wanted = _within((upcoming - target) / dt + error / closing_time, fastest)
        wanted = self.shapes.sliding(self.position, self._over_table(wanted), limits.acceleration)
        wanted = _within(wanted, fastest)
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
        limits, velocity, ahead = self.limits, velocity.copy(), REFERENCE.response_seconds
        frames = limits.chain.frames((self.position + velocity * ahead)[limits.arm])
        for frame in _WRIST_AND_HAND:
            depth = limits.floor + REFERENCE.table_margin - frames[frame, 2, 3]
            if depth > 0:
                rise = limits.chain.jacobian(frames, frame)[2]
                velocity[limits.arm] += rise * depth / (rise @ rise + 1e-6) / ahead
        return velocity

    def _can_stop(self, position: Floats, velocity: Floats) -> bool:
        """Whether braking ends within bounds or, from outside them, no further out."""
        limits = self.limits
        rest = position + velocity * limits.braking_time(velocity) / 2
        low, high = self._bounds()
        if (rest < low).any() or (rest > high).any():
            return False
        height = self._height(rest)
        if height < limits.floor and height < self._height(self.position):
            return False
        return self.shapes.is_clear(self.position, rest)

    def _bounds(self) -> tuple[Floats, Floats]:
        """The limits, widened to a joint that is found outside them: it need not move back."""
        limits = self.limits
        return np.minimum(limits.lower, self.position), np.maximum(limits.upper, self.position)

    def _height(self, position: Floats) -> float:
        frames = self.limits.chain.frames(position[self.limits.arm])
        return float(frames[_WRIST_AND_HAND, 2, 3].min())


def _within(vector: Floats, bounds: Floats) -> Floats:
    """The vector, shortened without turning until no element passes its bound."""
    return vector / max(1.0, np.abs(vector / bounds).max())
