"""The safety layer that every arm shares: who may move the arm, and when it must hold.

`now` is always the steady clock. Stamps, and the steps `dt`, are on the arm's own clock.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from arm_driver.hand_over import HandOver
from arm_driver.horizon import Horizon
from arm_driver.limiter import Limiter, Limits
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

# After this much silence from anything that the motion needs, the arm brakes...
STALE_SECONDS = 0.11
# ...and after this much, the owner loses it.
LOST_SECONDS = 1.5
BLOCKED_SECONDS = 3.0

_APPROACH_SPEED_SHARE = 0.3
_CLOCK_JUMP_SECONDS = 0.25
_FORGETTING = 0.05
_SETTLE_SECONDS = 0.5
_ARRIVED_SECONDS_AWAY = 0.01
_RESTING_SPEED_SHARE = 0.01
# In units of `max_lag`. The reference leads by no more, so that a freed arm does not lunge.
_LEASH = 2.5


class Mode(StrEnum):
    """The values of ArmState.mode."""

    HOLDING = "holding"
    APPROACHING = "approaching"
    FOLLOWING = "following"
    TEACHING = "teaching"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Reading:
    """The measured joints, in the order of `Limits.names`, and when they were received."""

    stamp: float
    positions: Floats
    received: float


@dataclass
class Owner:
    """The one lease that is obeyed, and the nodes that were alive when it was claimed.

    `name` is the sender that holds it now.
    """

    name: str
    lease: int
    joints: tuple[str, ...]
    peers: list[tuple[str, int]]
    heard: float
    horizon: Horizon | None = None
    stamp: float = -np.inf
    arrived: bool = False
    hand_over: HandOver | None = None


class SafetyLayer:
    """Decides, tick by tick, the reference that the arm's servos get."""

    def __init__(self, limits: Limits, reading: Reading) -> None:
        self.limits = limits
        self.limiter = Limiter(limits, reading.positions)
        self.reading = reading
        self.owner: Owner | None = None
        self.ended_lease, self.reason = 0, ""
        self.lagging = False
        self._stopped = self.teaching = False
        self._heartbeats: dict[tuple[str, int], float] = {}
        self._stuck_at, self._stuck_for = reading.positions, 0.0
        self._resting_for, self._adrift = np.inf, True
        self._best_offset = reading.stamp - reading.received

    @property
    def mode(self) -> Mode:
        if self.teaching:
            return Mode.TEACHING
        if self._stopped:
            return Mode.STOPPED
        if self.owner is None:
            return Mode.HOLDING
        return Mode.FOLLOWING if self.owner.arrived else Mode.APPROACHING

    @property
    def in_charge(self) -> bool:
        """Whether the servos need the reference. At rest they hold by themselves."""
        return self._resting_for <= _SETTLE_SECONDS

    def hear(self, node: str, started: int, now: float) -> None:
        """Note a node's heartbeat."""
        self._heartbeats[node, started] = now

    def claim(self, sender: str, channels: Sequence[str], now: float) -> Owner:
        """Give the arm to a sender. Raises InputError with the reason if it cannot have it."""
        needed = self.limits.names[self.limits.arm]
        if not set(needed) <= set(channels):
            raise InputError(
                f"That was made for other joints. It has: {listing(channels)}. "
                f"The arm has: {listing(self.limits.names)}."
            )
        if self._stopped:
            raise InputError(f"The arm is stopped: {self.reason}. Call arm/resume to release it.")
        if self.teaching:
            raise InputError("The arm is limp for teaching.")
        if self.owner is not None:
            raise InputError(f"{self.owner.name} owns the arm.")
        self._heartbeats = {k: t for k, t in self._heartbeats.items() if now - t < LOST_SECONDS}
        latest = {node: (node, started) for node, started in sorted(self._heartbeats)}
        joints = tuple(name for name in self.limits.names if name in channels)
        lease = 1 + secrets.randbits(62)
        self.owner = Owner(sender, lease, joints, list(latest.values()), heard=now)
        return self.owner

    def release(self, lease: int) -> None:
        """End a lease, if it is the current one."""
        if self.owner is not None and self.owner.lease == lease:
            self.revoke("its owner released the arm")

    def revoke(self, reason: str) -> None:
        """Take the arm from its owner, if it has one."""
        if self.owner is not None:
            self.ended_lease, self.reason, self.owner = self.owner.lease, reason, None

    def command(
        self, lease: int, stamp: float, horizon: Horizon, now: float, sender: str = ""
    ) -> None:
        """Take the owner's next horizon. Raises InputError with the reason if it is refused.

        Another sender that has the lease takes the arm over with a later stamp.
        A gripper that a command leaves out keeps its grip.
        """
        owner = self.owner
        if owner is None or lease != owner.lease:
            raise InputError("its sender does not own the arm")
        needed = self.limits.names[self.limits.arm]
        expected = [name for name in owner.joints if name in needed or name in horizon.names]
        if sorted(horizon.names) != sorted(expected):
            raise InputError(f"it is for {listing(horizon.names)}, not {listing(owner.joints)}")
        newcomer = sender not in ("", owner.name)
        if newcomer and stamp <= owner.stamp:
            return  # The last sender's final commands may still be on their way.
        if stamp < owner.stamp or abs(stamp - self.reading.stamp) > LOST_SECONDS:
            raise InputError("its stamp is out of order, or far from that of joint_states")
        if newcomer:
            owner.name, owner.hand_over = sender, HandOver(self.limiter) if owner.arrived else None
        owner.horizon, owner.stamp, owner.heard = horizon, stamp, now

    def stop(self, reason: str) -> None:
        """Brake, and refuse every sender until `resume`."""
        self.revoke(reason)
        self._stopped, self.reason = True, reason

    def resume(self) -> None:
        """Release a stop. Nothing moves until the arm is claimed again."""
        self._stopped = False

    def set_teaching(self, teaching: bool) -> None:
        """While teaching the reference is the measured pose, so torque returns with no jolt."""
        if teaching and self.owner is not None:
            raise InputError(f"{self.owner.name} owns the arm.")
        if teaching or self.teaching:
            self.limiter.reset(self.reading.positions)
            self._resting_for, self._adrift = 0.0, False
        self.teaching = teaching

    def observe(self, reading: Reading) -> None:
        """Take the newest measurement."""
        stamped = reading.stamp - self.reading.stamp
        waited = reading.received - self.reading.received
        # A delayed message is followed by a prompt one, so compare with the promptest of late.
        offset, best = reading.stamp - reading.received, self._best_offset - _FORGETTING * waited
        jumped = stamped < -_CLOCK_JUMP_SECONDS or offset > best + _CLOCK_JUMP_SECONDS
        self._best_offset = offset if jumped else max(offset, best)
        if jumped:
            self.revoke(f"the clock jumped by {stamped:+.2f} s")
        self.reading = reading
        away = bool(np.abs(self._in_lags(self.limiter.position - reading.positions)).max() > 0.5)
        if not self.in_charge:
            # Something else may move a resting arm, and the next motion must start from there.
            self._adrift = self._adrift or away
            if self._adrift:
                self.limiter.reset(reading.positions)
        elif away and waited > (LOST_SECONDS if self.limiter.velocity.any() else STALE_SECONDS):
            # The link was down, or a simulator restarted: the servos missed the reference too.
            self._relieve()

    def longest_silence(self, now: float, due: float | None = None) -> tuple[float, str]:
        """For how long the quietest thing that the motion needs has been silent, and its name.

        In lock step the joint states are never late, and the next command is `due` from some time.
        """
        heard = [(self.reading.received if due is None else now, "the joint states")]
        if (owner := self.owner) is not None:
            heard += [(self._heartbeats[peer], f"the node {peer[0]}") for peer in owner.peers]
            heard += [(owner.heard if due is None else due, f"the commands of {owner.name}")]
        last, name = min(heard)
        return now - last, name

    def update(self, time: float, dt: float, silence: tuple[float, str]) -> None:
        """Advance `limiter` from `time` by `dt`, given the `longest_silence`."""
        if silence[0] > LOST_SECONDS:
            self.revoke(f"{silence[1]} fell silent")
        owner, limiter = self.owner, self.limiter
        if self.teaching:
            limiter.reset(self.reading.positions)
        elif owner is None or owner.horizon is None or silence[0] > STALE_SECONDS:
            limiter.brake(dt)
        else:
            self._follow(owner, owner.horizon, time, dt)
        self._watch_for_block(dt)

        commanded = self.owner is not None and self.owner.horizon is not None
        if commanded or self.teaching or limiter.velocity.any():
            self._resting_for, self._adrift = 0.0, False
        else:
            self._resting_for += dt
            settled = _SETTLE_SECONDS / 2 < self._resting_for <= _SETTLE_SECONDS
            if settled and self.lagging and silence[0] <= STALE_SECONDS:
                self._relieve()

    def _follow(self, owner: Owner, horizon: Horizon, time: float, dt: float) -> None:
        limits, limiter = self.limits, self.limiter
        target, upcoming = (
            horizon.at(t, limits.names, limiter.position) for t in (time, time + dt)
        )
        if owner.hand_over is not None:
            target, upcoming = owner.hand_over.blend(target, upcoming, dt)
        lead = self._in_lags(limiter.position - self.reading.positions)
        pulling = (lead * (target - limiter.position)[limits.arm] > 0) & (np.abs(lead) > _LEASH)
        if pulling.any():
            limiter.brake(dt)
            return
        limiter.follow(target, upcoming, dt, 1.0 if owner.arrived else _APPROACH_SPEED_SHARE)
        if not owner.arrived:
            near = (
                np.abs((upcoming - limiter.position) / limits.speed).max() < _ARRIVED_SECONDS_AWAY
            )
            # A target beyond a limit is never reached: coming to rest as near as allowed counts.
            resting = np.abs(limiter.velocity / limits.speed).max() < _RESTING_SPEED_SHARE
            owner.arrived = bool(near or resting)

    def _watch_for_block(self, dt: float) -> None:
        """Stop an arm that lags and gets nowhere. A gripper may: that is how it grips."""
        measured = self.reading.positions
        lead = np.abs(self._in_lags(self.limiter.position - measured))
        self.lagging = bool(lead.max() > 1)
        moved = np.abs(self._in_lags(measured - self._stuck_at))[lead.argmax()]
        if not self.lagging or moved > 1:
            self._stuck_at, self._stuck_for = measured, 0.0
        self._stuck_for += dt
        if self._stuck_for > BLOCKED_SECONDS and self.owner is not None:
            self.stop(f"{self.limits.names[lead.argmax()]} was blocked for {BLOCKED_SECONDS:g} s")

    def _relieve(self) -> None:
        """Stop pushing against whatever holds the arm back, but keep the grip."""
        relieved = self.limiter.position.copy()
        relieved[self.limits.arm] = self.reading.positions[self.limits.arm]
        self.limiter.reset(relieved)

    def _in_lags(self, distances: Floats) -> Floats:
        return distances[self.limits.arm] / self.limits.chain.radian / self.limits.max_lag
