"""The safety layer that every arm shares: who may move the arm, and when it must hold.

`now` is always the steady clock. Stamps, and the steps `dt`, are on the arm's own clock.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from arm_driver.safety.gate import Gate
from arm_driver.safety.hand_over import HandOver
from arm_driver.safety.joint_filter import JointFilter
from arm_driver.safety.limiter import Limiter, Limits
from arm_driver.safety.targets import TimedTargets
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
_SETTLE_SECONDS, _RELIEF_SECONDS = 0.5, 0.25
_ARRIVED_SECONDS_AWAY = 0.01
_RESTING_SPEED_SHARE, _LEAST_SPEED_SHARE = 0.01, 0.001
# In units of `max_lag`. The reference leads by no more, so that a freed arm does not lunge, and a
# controller's tolerance of the path is kept.
_LEASH = 1.85
_JOINT_STATES = "the joint states"


class Mode(StrEnum):
    """The values of ArmState.mode."""

    HOLDING = "holding"
    APPROACHING = "approaching"
    FOLLOWING = "following"
    TEACHING = "teaching"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Reading:
    """The measured joints, in the order of `Limits.names`, and when they were received.

    A `late` one came after one with a newer stamp.
    """

    stamp: float
    positions: Floats
    received: float
    late: bool = False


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
    horizon: TimedTargets | None = None
    stamp: float = -np.inf
    arrived: bool = False
    hand_over: HandOver | None = None
    unsettled: float = 0.0


class SafetyLayer:
    """Decides, tick by tick, the reference that the arm's servos get while it is `in_charge`.

    `reading` has the newest stamp, and the last pose that was believed. `sources` says who
    publishes the joint states. `speed_scale` is the share of its speed that the arm now allows.
    """

    def __init__(self, limits: Limits, reading: Reading, sources: Callable[[], str] = str) -> None:
        self.limits, self._sources, self.speed_scale = limits, sources, 1.0
        self.joints = JointFilter(limits, reading.stamp, reading.positions, reading.received)
        self._gate = Gate(limits, reading.positions)
        self.limiter = Limiter(limits, reading.positions)
        self.reading = reading
        self.owner: Owner | None = None
        self.ended_lease, self.reason = 0, ""
        self.lagging = False
        self.stopped = self.teaching = False
        self._heartbeats: dict[tuple[str, int], float] = {}
        self._stuck_at, self._stuck_for = reading.positions, 0.0
        # While the arm is adrift, it is not known to be at the reference, and is told nothing.
        self._resting_for, self._adrift = np.inf, True
        self._relief: Floats | None = None
        self._relieved = False
        self._best_offset = reading.stamp - reading.received

    @property
    def mode(self) -> Mode:
        if self.teaching:
            return Mode.TEACHING
        if self.stopped:
            return Mode.STOPPED
        if self.owner is None:
            return Mode.HOLDING
        return Mode.FOLLOWING if self.owner.arrived else Mode.APPROACHING

    @property
    def in_charge(self) -> bool:
        """Whether the servos need the reference. At rest they hold by themselves."""
        return self._resting_for <= _SETTLE_SECONDS

    @property
    def contradiction(self) -> str:
        """Why the joint states cannot be trusted, or nothing if they can."""
        words = self.joints.contradiction
        return words and f"the joint states contradict each other: {words}{self._name_sources()}"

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
        if self.stopped:
            raise InputError(
                f"The arm is stopped: {self.reason}. Release it with ffmodel resume, or arm/resume."
            )
        if self.joints.contradiction:
            raise InputError(f"The arm holds: {self.contradiction}.")
        if self.speed_scale == 0:
            raise InputError("The arm holds: its speed scaling is at 0.")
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
        self, lease: int, stamp: float, horizon: TimedTargets, now: float, sender: str = ""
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
        owner.horizon = self._on_our_turn(horizon, owner.horizon)
        owner.stamp, owner.heard = stamp, now

    def stop(self, reason: str) -> None:
        """Brake, and refuse every sender until `resume`."""
        self.revoke(reason)
        self.stopped, self.reason = True, reason

    def resume(self) -> None:
        """Release a stop. Nothing moves until the arm is claimed again."""
        self.stopped = False

    def set_teaching(self, teaching: bool) -> None:
        """While teaching the reference is the measured pose, so torque returns with no jolt."""
        if teaching and self.owner is not None:
            raise InputError(f"{self.owner.name} owns the arm.")
        if teaching or self.teaching:
            self._go_with_limp_arm()
        self.teaching = teaching

    def observe(self, reading: Reading) -> None:
        """Take each measurement. None moves the reference: it can only hold the arm."""
        joints = self.joints
        leapt = joints.hear(reading.stamp, reading.positions, reading.received, reading.late)
        if self.owner is not None and joints.contradiction:
            self.revoke(self.contradiction)
        if reading.late:
            return
        stamped = reading.stamp - self.reading.stamp
        waited = reading.received - self.reading.received
        # A delayed message is followed by a prompt one, so compare with the promptest of late.
        offset, best = reading.stamp - reading.received, self._best_offset - _FORGETTING * waited
        jumped = stamped < -_CLOCK_JUMP_SECONDS or offset > best + _CLOCK_JUMP_SECONDS
        self._best_offset = offset if jumped else max(offset, best)
        if jumped:
            self.revoke(f"the clock jumped by {stamped:+.2f} s")
        self.reading = replace(reading, positions=joints.positions)
        if not (self._adrift or self.teaching) and (leapt or not self.in_charge):
            # Something else has moved the arm, or the servos missed the reference.
            lead = np.abs(self._lead())
            self._adrift = bool(lead.max() > 0.5)
            if lead.max() > 2 * _LEASH and self.owner is not None and self.owner.horizon:
                self.revoke(f"the state of {self.limits.names[lead.argmax()]} jumped")

    def longest_silence(self, now: float, due: float | None = None) -> tuple[float, str]:
        """For how long the quietest thing that the motion needs has been silent, and its name.

        In lock step the joint states are never late, and the next command is `due` from some time.
        """
        heard = [(self.joints.received if due is None else now, _JOINT_STATES)]
        if (owner := self.owner) is not None:
            heard += [(self._heartbeats[peer], f"the node {peer[0]}") for peer in owner.peers]
            heard += [(owner.heard if due is None else due, f"the commands of {owner.name}")]
        last, name = min(heard)
        return now - last, name

    def update(self, time: float, dt: float, silence: tuple[float, str]) -> None:
        """Advance `limiter` from `time` by `dt`, given the `longest_silence`."""
        if silence[0] > LOST_SECONDS:
            self.revoke(f"{silence[1]} fell silent")
        if self.teaching:
            self._go_with_limp_arm()
            return
        owner, limiter, silent = self.owner, self.limiter, silence[0] > STALE_SECONDS
        was_moving, horizon = limiter.velocity.any(), owner.horizon if owner else None
        if owner and horizon and self._adrift and not (silent or was_moving):
            self._take_up(owner, dt)
        if horizon or silent or self._adrift or self.joints.contradiction:
            self._relief = None
        behind = False
        if owner and horizon and not (silent or self._adrift):
            behind = self._follow(owner, horizon, time, dt)
        elif self._relief is not None:
            self._relieve(self._relief, dt)
        else:
            limiter.brake(dt)

        if was_moving or limiter.velocity.any():
            self._resting_for = 0.0
        elif self._adrift or (silent and silence[1] == _JOINT_STATES):
            self._resting_for = np.inf
        else:
            self._resting_for = 0.0 if horizon else self._resting_for + dt
        self._pass_gate(dt)
        pushing = self._watch_for_block(dt)
        self.lagging = pushing or behind or (self._adrift and horizon is not None)
        # Only once, or false joint states could lead the arm about with no owner.
        self._relieved = self._relieved and horizon is None
        if (
            pushing
            and not self._relieved
            and self.in_charge
            and self._resting_for > _RELIEF_SECONDS
        ):
            self._relief, self._relieved = self.reading.positions, True

    def _go_with_limp_arm(self) -> None:
        self.limiter.reset(self.reading.positions)
        self._gate.reset(self.limiter.position)
        self._resting_for, self._relief = 0.0, None
        self._adrift = self._relieved = self.lagging = False

    def _take_up(self, owner: Owner, dt: float) -> None:
        """Begin from where the arm is, once it is known to rest there. A grip is kept."""
        if (pose := self.joints.at_rest()) is None:
            owner.unsettled += dt
            if owner.unsettled > BLOCKED_SECONDS:
                self.revoke(f"the joint states do not come to rest{self._name_sources()}")
            return
        pose = self._with_grip(pose) if owner.arrived else pose
        if self._gate.restart(pose):
            self.limiter.reset(pose)
            self._adrift, owner.unsettled = False, 0.0

    def _follow(self, owner: Owner, horizon: TimedTargets, time: float, dt: float) -> bool:
        """Returns whether the arm's speed scaling keeps the reference behind its target."""
        limits, limiter = self.limits, self.limiter
        target, upcoming = (
            horizon.at(t, limits.names, limiter.position) for t in (time, time + dt)
        )
        if owner.hand_over is not None:
            target, upcoming = owner.hand_over.blend(target, upcoming, dt)
        allowed = self.speed_scale * (1.0 if owner.arrived else _APPROACH_SPEED_SHARE)
        share = min(allowed, self._share_on_leash(upcoming, dt))
        if share < _LEAST_SPEED_SHARE:
            limiter.brake(dt)
            return True
        limiter.follow(target, upcoming, dt, share)
        # A target beyond a limit is never reached: coming to rest as near as allowed counts.
        resting = np.abs(limiter.velocity / limits.speed).max() < _RESTING_SPEED_SHARE * share
        away = upcoming - limiter.position
        near = np.abs(away / limits.speed).max() < _ARRIVED_SECONDS_AWAY
        owner.arrived = bool(owner.arrived or near or resting)
        return bool(self.speed_scale < 1 and not resting and np.abs(self._in_lags(away)).max() > 1)

    def _share_on_leash(self, target: Floats, dt: float) -> float:
        """The share of its speed from which the reference can still stop within its leash."""
        limits, lead = self.limits, self._lead()
        pulling = lead * (target - self.limiter.position)[limits.arm] > 0
        room = (_LEASH - np.abs(lead)) / self._in_lags(limits.speed)
        return float(room[pulling].min(initial=np.inf)) / (
            limits.braking_time(limits.speed) / 2 + dt
        )

    def _relieve(self, pose: Floats, dt: float) -> None:
        """Stop pushing against whatever holds the arm back, but keep the grip."""
        limiter, pose = self.limiter, self._with_grip(pose)
        limiter.follow(pose, pose, dt)
        if np.abs(limiter.velocity / self.limits.speed).max() < _RESTING_SPEED_SHARE:
            self._relief = None

    def _pass_gate(self, dt: float) -> None:
        """Whatever went wrong before, a step beyond the limits becomes a stop."""
        limiter, gate = self.limiter, self._gate
        if not self.in_charge:
            gate.pause(dt)
        elif not gate.admit(limiter.position, limiter.velocity, dt):
            limiter.position, limiter.velocity = gate.position, gate.velocity
            limiter.brake(dt)
            gate.admit(limiter.position, limiter.velocity, dt)
            self._relief = None
            self.stop("a command would have passed the limits of speed or acceleration")

    def _watch_for_block(self, dt: float) -> bool:
        """Stop an arm that lags and gets nowhere, and return whether it lags.

        A gripper may: that is how it grips.
        """
        measured, lead = self.reading.positions, np.abs(self._lead())
        lagging = bool(lead.max() > 1) and not self._adrift
        moved = np.abs(self._in_lags(measured - self._stuck_at))[lead.argmax()]
        if not lagging or moved > 1:
            self._stuck_at, self._stuck_for = measured, 0.0
        self._stuck_for += dt
        if self._stuck_for > BLOCKED_SECONDS and self.owner is not None:
            self.stop(f"{self.limits.names[lead.argmax()]} was blocked for {BLOCKED_SECONDS:g} s")
        return lagging

    def _on_our_turn(self, horizon: TimedTargets, last: TimedTargets | None) -> TimedTargets:
        """A sender may count a continuous joint's turns from anywhere, or not at all."""
        limits, here = self.limits, self.reading.positions
        for joint in np.flatnonzero(limits.continuous):
            near = last.at(horizon.times[0], limits.names, here) if last else here
            horizon = horizon.unwrapped(limits.names[joint], near[joint], limits.speed[joint])
        return horizon

    def _with_grip(self, pose: Floats) -> Floats:
        return np.append(pose[self.limits.arm], self.limiter.position[self.limits.arm.stop :])

    def _name_sources(self) -> str:
        return f". {sources}" if (sources := self._sources()) else ""

    def _lead(self) -> Floats:
        return self._in_lags(self.limiter.position - self.reading.positions)

    def _in_lags(self, distances: Floats) -> Floats:
        return distances[self.limits.arm] / self.limits.chain.radian / self.limits.max_lag
