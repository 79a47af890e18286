"""The safety layer that every arm shares: who may move the arm, and when it must hold.

`now` is always the steady clock. Stamps, and the steps `dt`, are on the arm's own clock.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from arm_driver.safety.hand_over import HandOver
from arm_driver.safety.joint_filter import JointFilter
from arm_driver.safety.limiter import Limits
from arm_driver.safety.owner import Owner
from arm_driver.safety.readings import ClockWatch, Reading
from arm_driver.safety.reference import Reference
from arm_driver.safety.settings import TIMEOUTS
from arm_driver.safety.targets import TimedTargets
from ff_model.errors import InputError, listing

_JOINT_STATES = "the joint states"


class Mode(StrEnum):
    """The values of ArmState.mode."""

    HOLDING = "holding"
    APPROACHING = "approaching"
    FOLLOWING = "following"
    TEACHING = "teaching"
    STOPPED = "stopped"


class Silence(NamedTuple):
    """For how long the quietest input of a motion has been silent, and what it is."""

    seconds: float = 0.0
    source: str = ""


class SafetyLayer:
    """Takes readings and commands, and moves `reference` once a cycle, in `update`.

    `limiter` has the position and velocity to send to the servos while `reference.active`.
    `reading` has the newest stamp, and the last pose that was believed. `reason` says why the last
    lease ended, or why the arm is stopped.

    Args:
        limits: What the arm may do.
        reading: Its first measurement.
        sources: Returns a sentence that names the publishers of the joint states, or "".
    """

    def __init__(self, limits: Limits, reading: Reading, sources: Callable[[], str] = str) -> None:
        self.limits, self.reading = limits, reading
        self.joints = JointFilter(limits, reading)
        self.reference = Reference(limits, self.joints)
        self.limiter = self.reference.limiter
        self.owner: Owner | None = None
        self.ended_lease, self.reason = 0, ""
        self.stopped = self.teaching = False
        self._sources, self._clock = sources, ClockWatch(reading)
        self._heartbeats: dict[tuple[str, int], float] = {}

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
    def contradiction(self) -> str:
        """Why the joint states cannot be trusted, or "" if they can."""
        words = self.joints.contradiction
        return words and f"the joint states contradict each other: {words}{self._name_sources()}"

    def note_heartbeat(self, node: str, started: int, now: float) -> None:
        """Note that a node is alive. Its start time tells it from an earlier run of itself."""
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
        if self.reference.speed_scale == 0:
            raise InputError("The arm holds: its speed scaling is at 0.")
        if self.teaching:
            raise InputError("The arm is limp for teaching.")
        if self.owner is not None:
            raise InputError(f"{self.owner.name} owns the arm.")
        self._heartbeats = {k: t for k, t in self._heartbeats.items() if now - t < TIMEOUTS.lost}
        latest = {node: (node, started) for node, started in sorted(self._heartbeats)}
        joints = tuple(name for name in self.limits.names if name in channels)
        self.owner = Owner(sender, joints, peers=list(latest.values()), heard=now)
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
        self, lease: int, stamp: float, targets: TimedTargets, now: float, sender: str = ""
    ) -> None:
        """Take the owner's next targets. Raises InputError with the reason if it is refused.

        Another sender that has the lease takes the arm over with a later stamp.
        A gripper that a command leaves out keeps its grip.
        """
        owner = self.owner
        if owner is None or lease != owner.lease:
            raise InputError("its sender does not own the arm")
        needed = self.limits.names[self.limits.arm]
        expected = [name for name in owner.joints if name in needed or name in targets.names]
        if sorted(targets.names) != sorted(expected):
            raise InputError(f"it is for {listing(targets.names)}, not {listing(owner.joints)}")
        newcomer = sender not in ("", owner.name)
        if newcomer and stamp <= owner.stamp:
            return  # The last sender's final commands may still be on their way.
        if stamp < owner.stamp or abs(stamp - self.reading.stamp) > TIMEOUTS.lost:
            raise InputError("its stamp is out of order, or far from that of joint_states")
        if newcomer:
            owner.name, owner.hand_over = sender, HandOver(self.limiter) if owner.arrived else None
        owner.targets = self._unwrap(targets, owner.targets)
        owner.stamp, owner.heard = stamp, now

    def stop(self, reason: str) -> None:
        """Brake, and refuse every sender until `resume`."""
        self.revoke(reason)
        self.stopped, self.reason = True, reason

    def resume(self) -> None:
        """Release a stop. Nothing moves until the arm is claimed again."""
        self.stopped = False

    def set_teaching(self, teaching: bool) -> None:
        """Have the reference follow a limp arm, or no longer. Raises InputError if it is owned."""
        if teaching and self.owner is not None:
            raise InputError(f"{self.owner.name} owns the arm.")
        if teaching or self.teaching:
            self.reference.follow_limp_arm()
        self.teaching = teaching

    def observe(self, reading: Reading) -> None:
        """Take a measurement. It never moves the reference, but it may end the lease."""
        jumped = self.joints.update(reading)
        if self.owner is not None and self.joints.contradiction:
            self.revoke(self.contradiction)
        if reading.late:
            return
        if (seconds := self._clock.jump(reading)) is not None:
            self.revoke(f"the clock jumped by {seconds:+.2f} s")
        self.reading = replace(reading, positions=self.joints.positions)
        far_off = "" if self.teaching else self.reference.check_sync(jumped)
        if far_off and self.owner is not None and self.owner.targets:
            self.revoke(f"the state of {far_off} jumped")

    def longest_silence(self, now: float, due: float | None = None) -> Silence:
        """The silence of the joint states, the other nodes or the commands, whichever is longest.

        In lock step, `due` is when the next command became due, and joint states are never late.
        """
        heard = [(self.joints.received if due is None else now, _JOINT_STATES)]
        if (owner := self.owner) is not None:
            heard += [(self._heartbeats[peer], f"the node {peer[0]}") for peer in owner.peers]
            heard += [(owner.heard if due is None else due, f"the commands of {owner.name}")]
        last, name = min(heard)
        return Silence(now - last, name)

    def update(self, time: float, dt: float, silence: Silence) -> None:
        """Move the reference from `time` by `dt` seconds, given the `longest_silence`."""
        if silence.seconds > TIMEOUTS.lost:
            self.revoke(f"{silence.source} fell silent")
        if self.teaching:
            self.reference.follow_limp_arm()
            return
        owner, hold = self.owner, silence.seconds > TIMEOUTS.stale
        blind = hold and silence.source == _JOINT_STATES
        if not self.reference.advance(owner, time, dt, hold, blind):
            self.stop("a command would have passed the limits of speed or acceleration")
        elif owner and owner.unsettled > TIMEOUTS.blocked:
            self.revoke(f"the joint states do not come to rest{self._name_sources()}")
        elif owner and (joint := self.reference.blocked_joint):
            self.stop(f"{joint} was blocked for {TIMEOUTS.blocked:g} s")

    def _unwrap(self, targets: TimedTargets, last: TimedTargets | None) -> TimedTargets:
        """Count a continuous joint's turns as the driver does, however the sender counts them."""
        limits, here = self.limits, self.reading.positions
        for joint in np.flatnonzero(limits.continuous):
            near = last.at(targets.times[0], limits.names, here) if last else here
            targets = targets.unwrapped(limits.names[joint], near[joint], limits.speed[joint])
        return targets

    def _name_sources(self) -> str:
        return f". {sources}" if (sources := self._sources()) else ""
