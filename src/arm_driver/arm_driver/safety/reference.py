"""The reference: the pose that the servos are sent, and how it moves in each cycle."""

import numpy as np

from arm_driver.safety.gate import Gate
from arm_driver.safety.joint_filter import JointFilter
from arm_driver.safety.limiter import Limiter, Limits
from arm_driver.safety.owner import Owner
from arm_driver.safety.settings import REFERENCE, TIMEOUTS
from arm_driver.safety.targets import TimedTargets
from ff_model.arrays import Floats


class Reference:
    """Follows the owner's targets, and otherwise brakes. `limiter` has its position and velocity.

    It is *out of sync* while the arm is not known to be at it. Nothing is then sent, until the arm
    rests and the reference can start again from there.
    """

    def __init__(self, limits: Limits, joints: JointFilter) -> None:
        self.limiter = Limiter(limits, joints.positions)
        self.speed_scale = 1.0
        """The share of its speed that the arm's own controls allow."""
        self.lagging = False
        """Whether the arm is behind its targets."""
        self._limits, self._joints = limits, joints
        self._gate = Gate(limits, joints.positions)
        self._resting_for, self._out_of_sync = np.inf, True
        self._stuck_at, self._stuck_for = joints.positions, 0.0
        self._back_off_to: Floats | None = None
        self._backed_off = False

    @property
    def active(self) -> bool:
        """Whether the servos must be sent the reference. At rest they hold by themselves."""
        return self._resting_for <= REFERENCE.settle_seconds

    @property
    def blocked_joint(self) -> str:
        """The joint that has lagged for too long and got nowhere, or "". No gripper counts."""
        if self._stuck_for <= TIMEOUTS.blocked:
            return ""
        return self._limits.names[np.abs(self._lead()).argmax()]

    def follow_limp_arm(self) -> None:
        """Take the measured pose, so that the torque can return with no jolt."""
        self.limiter.reset(self._joints.positions)
        self._gate.reset(self.limiter.position)
        self._resting_for, self._back_off_to = 0.0, None
        self._out_of_sync = self._backed_off = self.lagging = False

    def lose_sync(self) -> None:
        """Send nothing more until a motion starts from where the arm then is."""
        self.limiter.reset(self.limiter.position)
        self._gate.reset(self.limiter.position)
        self._out_of_sync, self._resting_for, self._back_off_to = True, np.inf, None

    def check_sync(self, jumped: bool) -> str:
        """Notice that something else moved the arm, or that the servos missed the reference.

        `jumped` says whether the last reading did. Returns a joint that is far off, or "".
        """
        if self._out_of_sync or (self.active and not jumped):
            return ""
        lead = np.abs(self._lead())
        self._out_of_sync = bool(lead.max() > REFERENCE.sync_lead)
        return self._limits.names[lead.argmax()] if lead.max() > 2 * REFERENCE.longest_lead else ""

    def advance(self, owner: Owner | None, time: float, dt: float, hold: bool, blind: bool) -> bool:
        """Run one cycle. Returns False if the gate refused the step, and braked instead.

        Args:
            owner: Whose targets to follow, if anyone's.
            time: When the cycle begins, in seconds on the arm's clock.
            dt: Its length in seconds.
            hold: Whether to brake, because something that the motion needs is silent.
            blind: Whether that is the joint states.
        """
        limiter = self.limiter
        was_moving, targets = limiter.velocity.any(), owner.targets if owner else None
        if owner and targets and self._out_of_sync and not (hold or was_moving):
            self._resync(owner, dt)
        if targets or hold or self._out_of_sync or self._joints.contradiction:
            self._back_off_to = None
        slowed = False
        if owner and targets and not (hold or self._out_of_sync):
            slowed = self._follow(owner, targets, time, dt)
        elif self._back_off_to is not None:
            self._back_off(self._back_off_to, dt)
        else:
            limiter.brake(dt)

        if was_moving or limiter.velocity.any():
            self._resting_for = 0.0
        elif self._out_of_sync or blind:
            self._resting_for = np.inf
        else:
            self._resting_for = 0.0 if targets else self._resting_for + dt
        admitted = self._pass_gate(dt)
        pushing = self._watch_lag(dt, commanded=targets is not None)
        self.lagging = pushing or slowed or (self._out_of_sync and targets is not None)
        return admitted

    def _resync(self, owner: Owner, dt: float) -> None:
        """Start from where the arm is, once it is known to rest there. A grip is kept."""
        if (pose := self._joints.at_rest()) is None:
            owner.unsettled += dt
            return
        pose = self._with_grip(pose) if owner.arrived else pose
        if self._gate.restart(pose):
            self.limiter.reset(pose)
            self._out_of_sync, owner.unsettled = False, 0.0

    def _follow(self, owner: Owner, targets: TimedTargets, time: float, dt: float) -> bool:
        """Returns whether a lowered speed keeps the reference behind its target."""
        limits, limiter = self._limits, self.limiter
        target = targets.at(time, limits.names, limiter.position)
        upcoming = targets.at(time + dt, limits.names, limiter.position)
        if owner.hand_over is not None:
            target, upcoming = owner.hand_over.blend(target, upcoming, dt)
        allowed = self.speed_scale * (1.0 if owner.arrived else REFERENCE.approach_share)
        share = min(allowed, self._share_within_lead(upcoming, dt))
        if share < REFERENCE.least_share:
            limiter.brake(dt)
            return True
        limiter.follow(target, upcoming, dt, share)
        # A target beyond a limit is never reached, so coming to rest near it counts as arriving.
        resting = np.abs(limiter.velocity / limits.speed).max() < REFERENCE.resting_share * share
        away = upcoming - limiter.position
        near = owner.strays if resting else REFERENCE.arrived_seconds
        owner.arrived = bool(owner.arrived or np.abs(away / limits.speed).max() < near)
        return bool(self.speed_scale < 1 and not resting and np.abs(self._in_lags(away)).max() > 1)

    def _share_within_lead(self, target: Floats, dt: float) -> float:
        """The share of its speed from which the reference can stop before it leads too far."""
        limits, lead = self._limits, self._lead()
        pulling = lead * (target - self.limiter.position)[limits.arm] > 0
        room = (REFERENCE.longest_lead - np.abs(lead)) / self._in_lags(limits.speed)
        stopping = limits.braking_time(limits.speed) / 2 + dt
        return float(room[pulling].min(initial=np.inf)) / stopping

    def _back_off(self, pose: Floats, dt: float) -> None:
        """Stop pushing against whatever holds the arm back, but keep the grip."""
        limiter, pose = self.limiter, self._with_grip(pose)
        limiter.follow(pose, pose, dt)
        if np.abs(limiter.velocity / self._limits.speed).max() < REFERENCE.resting_share:
            self._back_off_to = None

    def _pass_gate(self, dt: float) -> bool:
        limiter, gate = self.limiter, self._gate
        if not self.active:
            gate.pause(dt)
        elif not gate.admit(limiter.position, limiter.velocity, dt):
            limiter.position, limiter.velocity = gate.position, gate.velocity
            limiter.brake(dt)
            gate.admit(limiter.position, limiter.velocity, dt)
            self._back_off_to = None
            return False
        return True

    def _watch_lag(self, dt: float, commanded: bool) -> bool:
        """Returns whether the arm lags. One that goes on lagging with no command backs off."""
        measured, lead = self._joints.positions, np.abs(self._lead())
        lags = bool(lead.max() > 1) and not self._out_of_sync
        moved = np.abs(self._in_lags(measured - self._stuck_at))[lead.argmax()]
        if not lags or moved > 1:
            self._stuck_at, self._stuck_for = measured, 0.0
        self._stuck_for += dt
        # It backs off only once, or false joint states could lead an arm about that has no owner.
        self._backed_off = self._backed_off and not commanded
        waited = self.active and self._resting_for > REFERENCE.back_off_seconds
        if lags and waited and not self._backed_off:
            self._back_off_to, self._backed_off = measured, True
        return lags

    def _with_grip(self, pose: Floats) -> Floats:
        """The arm's joints of `pose`, with the grippers where the reference has them."""
        arm = self._limits.arm
        return np.append(pose[arm], self.limiter.position[arm.stop :])

    def _lead(self) -> Floats:
        """How far the reference is ahead of each of the arm's joints, in units of `max_lag`."""
        return self._in_lags(self.limiter.position - self._joints.positions)

    def _in_lags(self, distances: Floats) -> Floats:
        limits = self._limits
        return distances[limits.arm] / limits.chain.radian / limits.max_lag
